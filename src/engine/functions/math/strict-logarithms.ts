import { once, share } from '../../emit/variables.js';
import { isOrdinary, mantissa, polynomial, staged } from './approximation.js';

const LN2_HIGH = '6.93147180369123816490e-01';
const LN2_LOW = '1.90821492927058770002e-10';
export const EXP_TERMS = [
  '1.66666666666666019037e-01',
  '-2.77777777770155933842e-03',
  '6.61375632143793436117e-05',
  '-1.65339022054652515390e-06',
  '4.13813679705723846039e-08',
];
const LOG_ODD_TERMS = [
  '6.666666666666735130e-01',
  '2.857142874366239149e-01',
  '1.818357216161805012e-01',
  '1.479819860511658591e-01',
];
const LOG_EVEN_TERMS = [
  '3.999999999940941908e-01',
  '2.222219843214978396e-01',
  '1.531383769920937332e-01',
];

export function strictExp(sql: string): string {
  return once(sql, (x) => {
    const reduced = once(`round(${x} * 1.44269504088896338700e0)`, (k) =>
      share([`${x} - ${k} * ${LN2_HIGH}`, `${k} * ${LN2_LOW}`], (high, low) =>
        once(`${high} - ${low}`, (r) =>
          once(
            once(`${r} * ${r}`, (square) => `${r} - ${square} * ${polynomial(square, EXP_TERMS)}`),
            (c) => `(1 - ((${low} - ${r} * ${c} / (2 - ${c})) - ${high})) * pow(2, ${k})`,
          ),
        ),
      ),
    );
    return `CASE WHEN abs(${x}) BETWEEN 1e-8 AND 700 THEN ${reduced} ELSE exp(${x}) END`;
  });
}

/** `ln(2^k * (1 + f))`, for `1 + f` between the square roots of a half and of two. */
function reducedLog(k: string, f: string): string {
  const [high, low] = [`${k} * ${LN2_HIGH}`, `${k} * ${LN2_LOW}`];
  return once(`${f} / (2 + ${f})`, (s) => {
    const series = share(
      [`${s} * ${s}`, `(${s} * ${s}) * (${s} * ${s})`],
      (z, w) => `${z} * ${polynomial(w, LOG_ODD_TERMS)} + ${w} * ${polynomial(w, LOG_EVEN_TERMS)}`,
    );
    return share([series, `0.5e0 * ${f} * ${f}`], (rest, half) => {
      const isFar = `${f} + 1 >= ${mantissa(0x6147a)} OR 2 * (${f} + 1) < ${mantissa(0x6b852)}`;
      return `${high} - (CASE WHEN ${isFar} THEN ${half} - (${s} * (${half} + ${rest}) + ${low}) ELSE ${s} * (${f} - ${rest}) - ${low} END - ${f})`;
    });
  });
}

/** NULL for what is not positive, as in Spark. */
export function strictLog(sql: string): string {
  return once(sql, (x) => {
    const reduced = once(`floor(log2(${x} / ${mantissa(0x6a09c)})) + 1`, (k) =>
      once(`${x} / pow(2, ${k}) - 1`, (f) => reducedLog(k, f)),
    );
    return `CASE WHEN ${isOrdinary(x)} THEN ${reduced} WHEN ${x} > 0 THEN ln(${x}) END`;
  });
}

export function strictLog10(sql: string): string {
  return once(sql, (x) => {
    const reduced = once(
      `floor(log2(${x})) + if(${x} < 1, 1, 0)`,
      (k) =>
        `(${k} * 3.69423907715893078616e-13 + 4.34294481903251816668e-01 * ${strictLog(`${x} / pow(2, ${k})`)}) + ${k} * 3.01029995663611771306e-01`,
    );
    return `CASE WHEN ${isOrdinary(x)} THEN ${reduced} WHEN ${x} > 0 THEN log10(${x}) END`;
  });
}

const LOG_TERMS = LOG_ODD_TERMS.flatMap((term, index) => [
  term,
  ...LOG_EVEN_TERMS.slice(index, index + 1),
]);
const EXPM1_TERMS = [
  '1',
  '-3.33333333333331316428e-02',
  '1.58730158725481460165e-03',
  '-7.93650757867487942473e-05',
  '4.00821782732936239552e-06',
  '-2.01099218183624371326e-07',
];

/** `x` is repeated, here and below. */
export function strictLog1p(x: string): string {
  const reduced = staged(
    `{'x': ${x}, 'u': 1 + ${x}}`,
    [
      { k: `floor(log2(#u / ${mantissa(0x6a09e)})) + 1` },
      {
        f: 'if(#k = 0, #x, #u / pow(2, #k) - 1)',
        lost: 'if(#k = 0, 0, if(#u >= 2, 1 - (#u - #x), #x - (#u - 1)) / #u)',
      },
      { s: '#f / (2 + #f)', half: '0.5e0 * #f * #f' },
    ],
    `#k * ${LN2_HIGH} - ((#half - (#s * (#half + (#s * #s) * ${polynomial('(#s * #s)', LOG_TERMS)}) + (#k * ${LN2_LOW} + #lost))) - #f)`,
  );
  return `CASE WHEN abs(${x}) < 1.8e-9 THEN ${x} - ${x} * ${x} / 2 WHEN ${x} > 1e15 THEN ${strictLog(x)} WHEN ${x} > -1 THEN ${reduced} END`;
}

export function strictExpm1(x: string): string {
  const scaled = `CASE WHEN #k = 0 THEN #r - (#r * #e - #square) WHEN #k = -1 THEN (#r - #rest) / 2 - 0.5e0
    WHEN #k = 1 THEN if(#r < -0.25, -2 * (#rest - (#r + 0.5e0)), 1 + 2 * (#r - #rest))
    WHEN #k < 0 OR #k > 56 THEN (1 - (#rest - #r)) * pow(2, #k) - 1
    WHEN #k < 20 THEN ((1 - pow(2, -#k)) - (#rest - #r)) * pow(2, #k)
    ELSE ((#r - (#rest + pow(2, -#k))) + 1) * pow(2, #k) END`;
  const reduced = staged(
    `{'x': ${x}, 'k': round(${x} * 1.44269504088896338700e0)}`,
    [
      { high: `#x - #k * ${LN2_HIGH}`, low: `#k * ${LN2_LOW}` },
      { r: '#high - #low', lost: '(#high - (#high - #low)) - #low' },
      { square: '#r * (#r / 2)' },
      { series: polynomial('#square', EXPM1_TERMS) },
      { t: '3 - #series * (#r / 2)' },
      { e: '#square * ((#series - #t) / (6 - #r * #t))' },
      { rest: '(#r * (#e - #lost) - #lost) - #square' },
    ],
    scaled,
  );
  return `CASE WHEN abs(${x}) < 1e-17 THEN ${x} WHEN abs(${x}) < 700 THEN ${reduced} ELSE exp(${x}) - 1 END`;
}
