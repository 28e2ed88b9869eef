import { SiltError } from '../../errors.js';
import {
  interval,
  INTERVAL_UNIT_SIZE,
  INTERVAL_UNITS,
  intervalUnits,
} from '../../protocol/types.js';
import type { IntervalUnit } from '../../protocol/types.js';
import { INTERVAL_SEPARATORS } from '../describe.js';
import type { ExpressionSyntax } from '../syntax.js';
import { literalSyntax } from './literals.js';
import { parseWhole } from './parser.js';
import type { Parser } from './parser.js';
import { parseIntervalUnits } from './types.js';

/** Each unit's field, and its size in months or microseconds. */
const UNITS: Readonly<Record<string, readonly [IntervalUnit, bigint]>> = {
  ...Object.fromEntries(
    INTERVAL_UNITS.map((unit) => [unit.toUpperCase(), [unit, INTERVAL_UNIT_SIZE[unit]]]),
  ),
  WEEK: ['day', 7n * INTERVAL_UNIT_SIZE.day],
  MILLISECOND: ['second', 1000n],
  MICROSECOND: ['second', 1n],
};

function unitAt(parser: Parser, ahead: number): readonly [IntervalUnit, bigint] | undefined {
  return UNITS[parser.peek(ahead).key.replace(/S$/, '')];
}

function scaled(amount: string, [unit, size]: readonly [IntervalUnit, bigint], at: number): bigint {
  const [, sign, whole, fraction = ''] =
    /^([+-]?)\s*(\d+)(?:\.(\d{0,9}))?$/.exec(amount.trim()) ?? [];
  if (!whole || (fraction && size !== UNITS.SECOND![1])) {
    throw new SiltError(
      whole ? 'INVALID_INTERVAL_FORMAT.INVALID_FRACTION' : 'INVALID_INTERVAL_FORMAT.INVALID_VALUE',
      `'${amount}' is not a count of ${unit}s.`,
      { at },
    );
  }
  const total = BigInt(whole) * size + BigInt(fraction.padEnd(6, '0').slice(0, 6));
  return sign === '-' ? -total : total;
}

function intervalLiteral(
  amount: bigint,
  fields: readonly IntervalUnit[],
  at: number,
): ExpressionSyntax {
  const ordered = INTERVAL_UNITS.filter((unit) => fields.includes(unit));
  const type = interval(ordered[0]!, ordered.at(-1));
  if (interval(type.to).kind !== type.kind) {
    throw new SiltError(
      'INVALID_INTERVAL_FORMAT',
      'An interval cannot mix years or months with days or less. Add two intervals in turn.',
      { at },
    );
  }
  if (BigInt.asIntN(type.kind === 'yearMonthInterval' ? 32 : 64, amount) !== amount)
    throw new SiltError(
      'INVALID_INTERVAL_FORMAT.ARITHMETIC_EXCEPTION',
      'The interval is longer than its type can hold.',
      { at },
    );
  return literalSyntax(type.kind === 'yearMonthInterval' ? Number(amount) : amount, type, at);
}

function amountLength(parser: Parser, ahead = 0): number {
  const signs = ['+', '-'].includes(parser.peek(ahead).key) ? 1 : 0;
  return ['number', 'string'].includes(parser.peek(ahead + signs).kind) ? signs + 1 : 0;
}

/** `1 DAY 2 HOURS`. */
function parseAmounts(parser: Parser, at: number): ExpressionSyntax {
  let total = 0n;
  const fields: IntervalUnit[] = [];
  while (amountLength(parser) > 0 && unitAt(parser, amountLength(parser))) {
    const negative = parser.acceptOneOf('+', '-') === '-';
    const amount = parser.next().text;
    const unit = unitAt(parser, 0)!;
    parser.next();
    total += scaled(amount, unit, at) * (negative ? -1n : 1n);
    fields.push(unit[0]);
  }
  return fields.length > 0
    ? intervalLiteral(total, fields, at)
    : parser.fail('an amount and a unit');
}

/** `'1 02:03:04' DAY TO SECOND`. */
function parseRange(parser: Parser, at: number): ExpressionSyntax {
  const flipped = parser.acceptOneOf('+', '-') === '-';
  const text = parser.string().trim();
  const type = parseIntervalUnits(parser);
  const { from, to } = type;
  const fields = intervalUnits(type);
  const pattern = fields.map(
    (unit, index) => `${index > 0 ? INTERVAL_SEPARATORS[unit] : ''}([\\d.]+)`,
  );
  const amounts = new RegExp(`^[+-]?${pattern.join('')}$`).exec(text)?.slice(1);
  if (!amounts)
    throw new SiltError(
      `INVALID_INTERVAL_FORMAT.UNMATCHED_FORMAT_STRING${type.kind === 'dayTimeInterval' ? '_WITH_NOTICE' : ''}` as const,
      `'${text}' is not an interval of ${from} to ${to}. Write it as in '1-2' YEAR TO MONTH or '1 02:03:04' DAY TO SECOND.`,
      { at },
    );
  const overflows = (unit: IntervalUnit, index: number): boolean =>
    index > 0 &&
    Number(amounts[index]) >= INTERVAL_UNIT_SIZE[fields[index - 1]!] / INTERVAL_UNIT_SIZE[unit];
  if (fields.some(overflows))
    throw new SiltError(
      'INVALID_INTERVAL_FORMAT.INTERVAL_PARSING',
      `A field of the interval '${text}' is too large. Carry it into the field before.`,
      { at },
    );
  const total = fields.reduce(
    (sum, unit, index) => sum + scaled(amounts[index]!, UNITS[unit.toUpperCase()]!, at),
    0n,
  );
  return intervalLiteral(flipped === text.startsWith('-') ? total : -total, fields, at);
}

export function parseIntervalLiteral(parser: Parser): ExpressionSyntax | undefined {
  const length = parser.sees('INTERVAL') ? amountLength(parser, 1) : 0;
  if (length === 0 || (!unitAt(parser, length + 1) && parser.peek(1).kind !== 'string'))
    return undefined;
  const { at } = parser.next();
  if (parser.peek(length + 1).key === 'TO') return parseRange(parser, at);
  if (unitAt(parser, length)) return parseAmounts(parser, at);
  return parseWhole(parser.string().replace(/^\s*interval\b/i, ''), (inner) =>
    parseAmounts(inner, at),
  );
}
