import fc from 'fast-check';

const decimalType = fc
  .tuple(fc.constantFrom(1, 4, 9, 10, 18, 19, 25, 37, 38, 38), fc.nat(38))
  .map(([precision, scale]) => [precision, scale % (precision + 1)]);

const decimal = fc
  .tuple(decimalType, fc.bigInt(0n, 10n ** 38n), fc.nat(38), fc.constantFrom('', '-'))
  .map(([[precision, scale], digits, length, sign]) => {
    const padded = String(digits % 10n ** BigInt(Math.min(length + 1, precision))).padStart(
      scale + 1,
      '0',
    );
    const point = padded.length - scale;
    return `‹CAST('${sign}${padded.slice(0, point)}.${padded.slice(point)}' AS DECIMAL(${precision},${scale}))›`;
  });

const double = fc
  .tuple(
    fc.bigInt(-(10n ** 17n), 10n ** 17n),
    fc.nat(16),
    fc.integer({ min: -12, max: 3 }),
    fc.constantFrom('', '5'),
  )
  .map(
    ([digits, dropped, exponent, tie]) =>
      `‹${digits / 10n ** BigInt(dropped)}${tie}e${exponent - (16 - dropped > 8 ? 8 : 0)}›`,
  );

const places = fc.integer({ min: -3, max: 12 });
const call = (name, ...args) =>
  fc.tuple(name, ...args).map(([called, ...values]) => `${called}(${values.join(', ')})`);
const cast = (value, type) =>
  fc.tuple(value, type).map(([from, to]) => `try_cast(${from} AS ${to})`);
const number = fc.oneof(decimal, double);

/** Decimals of every width and doubles near ties, under arithmetic, rounding and casts. */
export function randomNumberExpressions(seed, count): string[] {
  const any = fc.oneof(
    {
      weight: 3,
      arbitrary: call(
        fc.constantFrom('try_add', 'try_subtract', 'try_multiply', 'try_divide'),
        decimal,
        decimal,
      ),
    },
    call(fc.constantFrom('round', 'bround'), number, places),
    call(fc.constant('format_number'), double, fc.nat(6)),
    cast(
      number,
      decimalType.map((type) => `DECIMAL(${type})`),
    ),
    cast(number, fc.constantFrom('STRING', 'DOUBLE', 'FLOAT', 'BIGINT', 'INT')),
  );
  return [...new Set<string>(fc.sample(any, { seed, numRuns: count, unbiased: true }))];
}
