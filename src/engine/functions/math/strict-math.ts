import { once, share } from '../../emit/variables.js';

// Spark takes exp and the logarithms from Java's StrictMath, whose last digit often differs from
// the C library's. These are its published approximations, with every rounding in the same place.

const LN2_HIGH = '6.93147180369123816490e-01';
const LN2_LOW = '1.90821492927058770002e-10';
const EXP_TERMS = ['1.66666666666666019037e-01', '-2.77777777770155933842e-03', '6.61375632143793436117e-05', '-1.65339022054652515390e-06', '4.13813679705723846039e-08'];
const LOG_ODD_TERMS = ['6.666666666666735130e-01', '2.857142874366239149e-01', '1.818357216161805012e-01', '1.479819860511658591e-01'];
const LOG_EVEN_TERMS = ['3.999999999940941908e-01', '2.222219843214978396e-01', '1.531383769920937332e-01'];

const polynomial = (x: string, terms: readonly string[]): string => terms.reduceRight((rest, term) => `(${term} + ${x} * ${rest})`);

/** The number between 1 and 2 whose mantissa starts with these 20 bits. */
const mantissa = (bits: number): string => `${1 + bits / 2 ** 20}e0`;

export function strictExp(sql: string): string {
  return once(sql, (x) => {
    const reduced = once(`round(${x} * 1.44269504088896338700e0)`, (k) =>
      share([`${x} - ${k} * ${LN2_HIGH}`, `${k} * ${LN2_LOW}`], (high, low) =>
        once(`${high} - ${low}`, (r) =>
          once(once(`${r} * ${r}`, (square) => `${r} - ${square} * ${polynomial(square, EXP_TERMS)}`), (c) => `(1 - ((${low} - ${r} * ${c} / (2 - ${c})) - ${high})) * pow(2, ${k})`))));
    return `CASE WHEN abs(${x}) BETWEEN 1e-8 AND 700 THEN ${reduced} ELSE exp(${x}) END`;
  });
}

/** `ln(2^k * (1 + f))`, for `1 + f` between the square roots of a half and of two. */
function reducedLog(k: string, f: string): string {
  const [high, low] = [`${k} * ${LN2_HIGH}`, `${k} * ${LN2_LOW}`];
  return once(`${f} / (2 + ${f})`, (s) => {
    const series = share([`${s} * ${s}`, `(${s} * ${s}) * (${s} * ${s})`], (z, w) => `${z} * ${polynomial(w, LOG_ODD_TERMS)} + ${w} * ${polynomial(w, LOG_EVEN_TERMS)}`);
    return share([series, `0.5e0 * ${f} * ${f}`], (rest, half) => {
      const isFar = `${f} + 1 >= ${mantissa(0x6147a)} OR 2 * (${f} + 1) < ${mantissa(0x6b852)}`;
      return `${high} - (CASE WHEN ${isFar} THEN ${half} - (${s} * (${half} + ${rest}) + ${low}) ELSE ${s} * (${f} - ${rest}) - ${low} END - ${f})`;
    });
  });
}

const isOrdinary = (x: string): string => `${x} BETWEEN 1e-307 AND 1e307`;

/** NULL for what is not positive, as in Spark. */
export function strictLog(sql: string): string {
  return once(sql, (x) => {
    const reduced = once(`floor(log2(${x} / ${mantissa(0x6a09c)})) + 1`, (k) => once(`${x} / pow(2, ${k}) - 1`, (f) => reducedLog(k, f)));
    return `CASE WHEN ${isOrdinary(x)} THEN ${reduced} WHEN ${x} > 0 THEN ln(${x}) END`;
  });
}

export function strictLog10(sql: string): string {
  return once(sql, (x) => {
    const reduced = once(`floor(log2(${x})) + if(${x} < 1, 1, 0)`, (k) =>
      `(${k} * 3.69423907715893078616e-13 + 4.34294481903251816668e-01 * ${strictLog(`${x} / pow(2, ${k})`)}) + ${k} * 3.01029995663611771306e-01`);
    return `CASE WHEN ${isOrdinary(x)} THEN ${reduced} WHEN ${x} > 0 THEN log10(${x}) END`;
  });
}
