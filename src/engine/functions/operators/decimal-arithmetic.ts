import { decimal, MAX_PRECISION } from '../../../protocol/types.js';
import type { DecimalType } from '../../../protocol/types.js';
import {
  asHuge,
  asLong,
  fromUnscaled,
  NARROW_DIGITS,
  roundedDiv,
  roundedTo,
  tenTo,
  unscaled,
} from '../../emit/numbers.js';
import { nativeCast } from '../../emit/quote.js';
import { foldList, once, share } from '../../emit/variables.js';

interface DecimalOperation {
  readonly type: DecimalType;
  sql(left: string, right: string): string;
}

type Rule = (left: DecimalType, right: DecimalType) => DecimalOperation;

const LEAST_ADJUSTED_SCALE = 6;
/** Two numbers of this many digits multiply within 128 bits. */
const HALF_WIDTH = 19;

const wholeDigits = ({ precision, scale }: DecimalType): number => precision - scale;

/** Past 38 digits Spark gives up fractional ones, down to six. */
function adjusted(precision: number, scale: number): DecimalType {
  if (precision <= MAX_PRECISION) return decimal(precision, scale);
  return decimal(
    MAX_PRECISION,
    Math.max(MAX_PRECISION - (precision - scale), Math.min(scale, LEAST_ADJUSTED_SCALE)),
  );
}

/** A decimal's digits down to `kept` places, and those from there to `scale` places. */
function splitDigits(digits: string, own: number, kept: number, scale: number): [string, string] {
  if (own <= kept) return [`${digits} * ${tenTo(kept - own)}`, '0'];
  const unit = tenTo(own - kept);
  return [`${digits} // ${unit}`, `${digits} % ${unit} * ${tenTo(scale - own)}`];
}

/** A sum that is rounded to fewer places, for when it would not fit with all of them. */
function roundedSum(
  digits: readonly string[],
  operands: readonly DecimalType[],
  kept: number,
): string {
  const scale = Math.max(...operands.map((operand) => operand.scale));
  const parts = digits.map((value, index) =>
    splitDigits(value, operands[index]!.scale, kept, scale),
  );
  const unit = tenTo(scale - kept);
  return once(parts.map(([high]) => high).join(' + '), (high) => {
    // The low parts come to less than two units, so two more settle which way is away from zero.
    const lent = `greatest(least(${high}, 2), -2)`;
    return `${high} - ${lent} + ${once(`${lent} * ${unit} + ${parts.map(([, low]) => low).join(' + ')}`, (low) => roundedDiv(low, unit))}`;
  });
}

function additive(operator: '+' | '-'): Rule {
  return (left, right) => {
    const scale = Math.max(left.scale, right.scale);
    const precision = Math.max(wholeDigits(left), wholeDigits(right)) + scale + 1;
    const type = adjusted(precision, scale);
    if (precision <= MAX_PRECISION) return { type, sql: (a, b) => `${a} ${operator} ${b}` };
    const wide = decimal(MAX_PRECISION, scale);
    const plain = (a: string, b: string): string =>
      `${nativeCast(a, wide)} ${operator} ${nativeCast(b, wide)}`;
    if (type.scale === scale) return { type, sql: plain };
    const exact = (a: string, b: string): string =>
      fromUnscaled(
        share([unscaled(a, left), `${operator} ${unscaled(b, right)}`], (...digits) =>
          roundedSum(digits, [left, right], type.scale),
        ),
        type,
      );
    return {
      type,
      sql: (...values) =>
        share(values, (a, b) => `coalesce(try(${roundedTo(plain(a, b), type)}), ${exact(a, b)})`),
    };
  };
}

/** `a * b / 10^dropped`, rounded half up, by halves so that nothing but the result can overflow. */
function roundedProduct(a: string, b: string, dropped: number): string {
  const base = tenTo(Math.min(dropped, HALF_WIDTH));
  return share(
    [`${a} // ${base}`, `${a} % ${base}`, `${b} // ${base}`, `${b} % ${base}`],
    (aHigh, aLow, bHigh, bLow) => {
      const shift = (value: string, digits: number): string =>
        once(value, (name) => roundedDiv(name, tenTo(digits)));
      if (dropped <= HALF_WIDTH)
        return `${aHigh} * ${b} + ${aLow} * ${bHigh} + ${shift(`${aLow} * ${bLow}`, dropped)}`;
      const middle = `${aHigh} * ${bLow} + ${aLow} * ${bHigh} + ${aLow} * ${bLow} // ${base}`;
      if (dropped > 2 * HALF_WIDTH)
        return shift(`${aHigh} * ${bHigh} + (${middle}) // ${base}`, dropped - 2 * HALF_WIDTH);
      return `${aHigh} * ${bHigh} * ${tenTo(2 * HALF_WIDTH - dropped)} + ${shift(middle, dropped - HALF_WIDTH)}`;
    },
  );
}

const multiply: Rule = (left, right) => {
  const scale = left.scale + right.scale;
  const digits = left.precision + right.precision;
  const type = adjusted(digits + 1, scale);
  if (type.scale < scale)
    return {
      type,
      sql: (a, b) =>
        fromUnscaled(
          share([unscaled(a, left), unscaled(b, right)], (x, y) =>
            roundedProduct(x, y, scale - type.scale),
          ),
          type,
        ),
    };
  if (digits <= NARROW_DIGITS) return { type, sql: (a, b) => nativeCast(`${a} * ${b}`, type) };
  // The engine's wide product has the right scale, and a cast of its precision would only cost time.
  const isWide = Math.max(left.precision, right.precision) > NARROW_DIGITS;
  return {
    type,
    sql: (a, b) => `${isWide ? a : nativeCast(a, decimal(NARROW_DIGITS + 1, left.scale))} * ${b}`,
  };
};

/**
 * Finds a digit at a time. The state is the quotient so far and its remainder. Ten times that could
 * overflow, so a low guess at the digit is taken off first.
 */
function longDivision(a: string, b: string, places: number): string {
  const [dividend, divisor] = [`abs(${a})`, `abs(${b})`];
  const step = (state: string): string => {
    const guess = `(${state}[2] // (${divisor} // 10 + 1))`;
    return once(
      `(${state}[2] - ${guess} * (${divisor} // 10)) * 10 - ${guess} * (${divisor} % 10)`,
      (rest) => `[${state}[1] * 10 + ${guess} + ${rest} // ${divisor}, ${rest} % ${divisor}]`,
    );
  };
  const steps = foldList(
    `list_resize([[${a}]], ${places})`,
    `[${dividend} // ${divisor}, ${dividend} % ${divisor}]`,
    step,
  );
  return once(
    steps,
    (last) => `(${last}[1] + ${roundedDiv(`${last}[2]`, divisor)}) * sign(${a}) * sign(${b})`,
  );
}

/** `a * 10^shift / b`, rounded half up, for an `a` of at most `precision` digits. */
function roundedQuotient(a: string, b: string, shift: number, precision: number): string {
  if (shift < 0) return once(`${a} // ${b}`, (whole) => roundedDiv(whole, tenTo(-shift)));
  if (shift > MAX_PRECISION) return longDivision(a, b, shift);
  const direct = once(`${a} * ${tenTo(shift)}`, (scaled) => roundedDiv(scaled, b));
  if (precision + shift <= MAX_PRECISION) return direct;
  return `CASE WHEN abs(${a}) >= ${tenTo(MAX_PRECISION - shift)} THEN ${longDivision(a, b, shift)} ELSE ${direct} END`;
}

const divide: Rule = (left, right) => {
  const scale = Math.max(LEAST_ADJUSTED_SCALE, left.scale + right.precision + 1);
  const type = adjusted(wholeDigits(left) + right.scale + scale, scale);
  const shift = type.scale - left.scale + right.scale;
  const isNarrow = Math.max(left.precision + Math.abs(shift), right.precision) <= NARROW_DIGITS;
  const asInteger = isNarrow ? asLong : asHuge;
  return {
    type,
    sql: (a, b) =>
      fromUnscaled(
        share([unscaled(a, left, asInteger), unscaled(b, right, asInteger)], (x, y) =>
          roundedQuotient(x, y, shift, left.precision),
        ),
        type,
      ),
  };
};

/** The type in which both operands have one scale. */
export function alignedType(left: DecimalType, right: DecimalType): DecimalType {
  const scale = Math.max(left.scale, right.scale);
  return decimal(
    Math.min(Math.max(wholeDigits(left), wholeDigits(right)) + scale, MAX_PRECISION),
    scale,
  );
}

const remainder: Rule = (left, right) => {
  const aligned = alignedType(left, right);
  const type = adjusted(
    Math.min(wholeDigits(left), wholeDigits(right)) + aligned.scale,
    aligned.scale,
  );
  return {
    type,
    sql: (a, b) => nativeCast(`${nativeCast(a, aligned)} % ${nativeCast(b, aligned)}`, type),
  };
};

/** Spark's result type and exact value for each operator on two decimals. */
export const DECIMAL_RULES = {
  '+': additive('+'),
  '-': additive('-'),
  '*': multiply,
  '/': divide,
  '%': remainder,
};
