import {
  bitsOf,
  fromBits,
  head,
  isOrdinary,
  mantissa,
  polynomial,
  staged,
} from './approximation.js';
import type { Stages } from './approximation.js';
import { EXP_TERMS } from './strict-logarithms.js';

const POWER_TERMS = [
  '5.99999999999994648725e-01',
  '4.28571428578550184252e-01',
  '3.33333329818377432918e-01',
  '2.72728123808534006489e-01',
  '2.30660745775561754067e-01',
  '2.06975017800338417784e-01',
];

/** `log2(x)` as `logHead + logTail`, from `x = 2^n * m` and a series around `m = 1 + far / 2`. */
const PRECISE_LOG2: Stages = [
  { n: `((${bitsOf('#x')} + ${2n ** 52n - (0xbb67an << 32n)}) >> 52) - 1023` },
  { m: '#x / pow(2, #n)' },
  { far: `if(#m >= ${mantissa(0x3988f)}, 1e0, 0e0)` },
  {
    u: '#m - (1 + #far / 2)',
    v: '1 / (#m + (1 + #far / 2))',
    sumHead: fromBits(
      `((((${bitsOf('#m')} >> 33) | ${0x20000000}) + ${0x80000} + CAST(#far AS BIGINT) * ${0x40000}) << 32)`,
    ),
  },
  { s: '#u * #v', sHead: head('#u * #v') },
  {
    sTail: '#v * ((#u - #sHead * #sumHead) - #sHead * (#m - (#sumHead - (1 + #far / 2))))',
    square: '#s * #s',
  },
  { rest: `#square * #square * ${polynomial('#square', POWER_TERMS)} + #sTail * (#sHead + #s)` },
  { tHead: head('3 + #sHead * #sHead + #rest') },
  {
    large: '#sHead * #tHead',
    small: '#sTail * #tHead + (#rest - ((#tHead - 3) - #sHead * #sHead)) * #s',
  },
  { pHead: head('#large + #small') },
  {
    zHead: '9.61796700954437255859e-01 * #pHead',
    zTail:
      '-7.02846165095275826516e-09 * #pHead + (#small - (#pHead - #large)) * 9.61796693925975554329e-01 + #far * 1.35003920212974897128e-08',
    shift: '#far * 5.84962487220764160156e-01',
  },
  { logHead: head('((#zHead + #zTail) + #shift) + #n') },
  { logTail: '#zTail - (((#logHead - #n) - #shift) - #zHead)', yHead: head('#y') },
];

/** `2^(y * log2(x))` as `2^k * exp(z + w)`. */
const PRECISE_EXP2: Stages = [
  { low: '(#y - #yHead) * #logHead + #y * #logTail', high: '#yHead * #logHead' },
  { k: `if(abs(#low + #high) >= ${mantissa(1)} / 2, round(#low + #high), 0)` },
  { t: head('#low + (#high - #k)') },
  {
    a: '#t * 6.93147182464599609375e-01',
    b: '(#low - (#t - (#high - #k))) * 6.93147180559945286227e-01 + #t * -1.90465429995776804525e-09',
  },
  { z: '#a + #b', w: '#b - ((#a + #b) - #a)' },
  { c: `#z - (#z * #z) * ${polynomial('(#z * #z)', EXP_TERMS)}` },
];

/** The arguments are repeated, here and below. */
export function strictPow(x: string, y: string): string {
  const size = staged(
    `{'x': abs(${x}), 'y': ${y}}`,
    [...PRECISE_LOG2, ...PRECISE_EXP2],
    '(1 - ((#z * #c / (#c - 2) - (#w + #z * #w)) - #z)) * pow(2, #k)',
  );
  const usual = `pow(${x}, ${y})`;
  const isInRange = `${isOrdinary(`abs(${x})`)} AND ${isOrdinary(`abs(${usual})`)} AND abs(${y}) < 2e9`;
  return `CASE WHEN ${y} = 2 THEN ${x} * ${x} WHEN ${y} NOT IN (1, -1, 0.5) AND ${isInRange} THEN sign(${usual}) * ${size} ELSE ${usual} END`;
}

export function strictCbrt(x: string): string {
  const root = staged(
    `{'x': abs(${x})}`,
    [
      { guess: fromBits(`((${bitsOf('#x')} >> 32) // 3 + 715094163) << 32`) },
      { s: '19e0 / 35 + #guess * #guess / #x * #guess' },
      {
        t: fromBits(
          `((${bitsOf('#guess * (5e0 / 14 + (45e0 / 28) / (#s + 99e0 / 70 + (-864e0 / 1225) / #s))')} >> 32) + 1) << 32`,
        ),
      },
      { r: '#x / (#t * #t)' },
    ],
    '#t + #t * ((#r - #t) / (2 * #t + #r))',
  );
  return `CASE WHEN ${isOrdinary(`abs(${x})`)} THEN sign(${x}) * ${root} ELSE cbrt(${x}) END`;
}

/** For numbers whose squares neither overflow nor vanish. */
export function strictHypot(x: string, y: string): string {
  return staged(
    `{'a': greatest(abs(${x}), abs(${y})), 'b': least(abs(${x}), abs(${y}))}`,
    [{ aHead: head('#a'), bHead: head('#b'), gap: '#a - #b' }],
    'sqrt(if(#gap > #b, #aHead * #aHead + (#b * #b + (#a - #aHead) * (#a + #aHead)), 2 * #aHead * #bHead + (#gap * #gap + (2 * #aHead * (#b - #bHead) + 2 * (#a - #aHead) * #b))))',
  );
}
