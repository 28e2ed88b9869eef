// The arguments of all these functions are repeated.
import { head, isOrdinary, mantissa, polynomial, staged } from './approximation.js';

const HALF_PI = '1.57079632679489655800e0';
const HALF_PI_LOW = '6.12323399573676603587e-17';
const ATAN_EVEN_TERMS = [
  '3.33333333333329318027e-01',
  '1.42857142725034663711e-01',
  '9.09088713343650656196e-02',
  '6.66107313738753120669e-02',
  '4.97687799461593236017e-02',
  '1.62858201153657823623e-02',
];
const ATAN_ODD_TERMS = [
  '-1.99999999998764832476e-01',
  '-1.11111104054623557880e-01',
  '-7.69187620504482999495e-02',
  '-5.83357013379057348645e-02',
  '-3.65315727442169155270e-02',
];
const ASIN_NUMERATOR = [
  '1.66666666666666657415e-01',
  '-3.25565818622400915405e-01',
  '2.01212532134862925881e-01',
  '-4.00555345006794114027e-02',
  '7.91534994289814532176e-04',
  '3.47933107596021167570e-05',
];
const ASIN_DENOMINATOR = [
  '1',
  '-2.40339491173441421878e0',
  '2.02094576023350569471e0',
  '-6.88283971605453293030e-01',
  '7.70381505559019352791e-02',
];

/** Below each bound, the arctangent is a known angle, in two parts, plus the arctangent of `rest`. */
const ATAN_RANGES = [
  { below: '0.4375e0', rest: '#x', high: '0e0', low: '0e0' },
  {
    below: '0.6875e0',
    rest: '(2 * #x - 1) / (2 + #x)',
    high: '4.63647609000806093515e-01',
    low: '2.26987774529616870924e-17',
  },
  {
    below: '1.1875e0',
    rest: '(#x - 1) / (#x + 1)',
    high: '7.85398163397448278999e-01',
    low: '3.06161699786838301793e-17',
  },
  {
    below: '2.4375e0',
    rest: '(#x - 1.5e0) / (1 + 1.5e0 * #x)',
    high: '9.82793723247329054082e-01',
    low: '1.39033110312309984516e-17',
  },
  { below: '1e308', rest: '-1 / #x', high: HALF_PI, low: HALF_PI_LOW },
];

function positiveAtan(size: string): string {
  const pick = (part: 'rest' | 'high' | 'low'): string =>
    `CASE ${ATAN_RANGES.map((range) => `WHEN #x < ${range.below} THEN ${range[part]}`).join(' ')} END`;
  return staged(
    `{'x': ${size}}`,
    [
      { r: pick('rest'), high: pick('high'), low: pick('low') },
      { z: '#r * #r', w: '(#r * #r) * (#r * #r)' },
    ],
    `#high - ((#r * (#z * ${polynomial('#w', ATAN_EVEN_TERMS)} + #w * ${polynomial('#w', ATAN_ODD_TERMS)}) - #low) - #r)`,
  );
}

export function strictAtan(x: string): string {
  return `CASE WHEN ${isOrdinary(`abs(${x})`)} THEN sign(${x}) * ${positiveAtan(`abs(${x})`)} ELSE atan(${x}) END`;
}

export function strictAtan2(y: string, x: string): string {
  const ratio = `abs(${y} / ${x})`;
  const angle = staged(
    `{'z': ${positiveAtan(ratio)}, 'x': ${x}}`,
    [],
    `if(#x > 0, #z, pi() - (#z - 2 * ${HALF_PI_LOW}))`,
  );
  return `CASE WHEN ${ratio} BETWEEN 1e-17 AND 1e17 THEN sign(${y}) * ${angle} ELSE atan2(${y} + 0, ${x} + 0) END`;
}

/** Inside (-1, 1), `result` reads `r`, the ratio that both inverses share, and a square root `s = sHead + sTail`. */
function inverse(name: 'asin' | 'acos', x: string, result: string): string {
  const inside = staged(
    `{'x': ${x}, 't': if(abs(${x}) < 0.5, ${x} * ${x}, (1 - abs(${x})) / 2)}`,
    [
      {
        r: `#t * ${polynomial('#t', ASIN_NUMERATOR)} / ${polynomial('#t', ASIN_DENOMINATOR)}`,
        s: 'sqrt(#t)',
        sHead: head('sqrt(#t)'),
      },
      { sTail: '(#t - #sHead * #sHead) / (#s + #sHead)' },
    ],
    result,
  );
  return `CASE WHEN abs(${x}) < 1 THEN ${inside} ELSE ${name}(${x}) END`;
}

export function strictAsin(x: string): string {
  const nearOne = `${HALF_PI} - (2 * (#s + #s * #r) - ${HALF_PI_LOW})`;
  const middle = `${HALF_PI} / 2 - ((2 * #s * #r - (${HALF_PI_LOW} - 2 * #sTail)) - (${HALF_PI} / 2 - 2 * #sHead))`;
  return inverse(
    'asin',
    x,
    `if(abs(#x) < 0.5, #x + #x * #r, sign(#x) * if(2 * abs(#x) >= ${mantissa(0xf3333)}, ${nearOne}, ${middle}))`,
  );
}

export function strictAcos(x: string): string {
  return inverse(
    'acos',
    x,
    `CASE WHEN abs(#x) < 0.5 THEN ${HALF_PI} - (#x - (${HALF_PI_LOW} - #x * #r))
    WHEN #x < 0 THEN pi() - 2 * (#s + (#r * #s - ${HALF_PI_LOW})) ELSE 2 * (#sHead + (#r * #s + #sTail)) END`,
  );
}
