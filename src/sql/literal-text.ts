import { INTERVAL_UNIT_SIZE, intervalUnits, isInterval, typeName } from '../protocol/types.js';
import type { IntervalType } from '../protocol/types.js';
import type { Literal } from './expression.js';

function floatingText(value: number, isFloat: boolean): string {
  if (!Number.isFinite(value)) return String(value);
  if (value === 0) return Object.is(value, -0) ? '-0.0' : '0.0';
  let digits = 1;
  while (isFloat && Math.fround(Number(value.toPrecision(digits))) !== value && digits < 9)
    digits++;
  const shortest = isFloat ? Number(value.toPrecision(digits)) : value;
  const isPlain = Math.abs(shortest) >= 1e-3 && Math.abs(shortest) < 1e7;
  const text = isPlain ? String(shortest) : shortest.toExponential().replace(/e\+?/, 'E');
  return text.includes('.') ? text : text.replace(/E|$/, '.0$&');
}

function intervalText(amount: bigint, type: IntervalType): string {
  let rest = amount < 0n ? -amount : amount;
  let text = '';
  for (const unit of intervalUnits(type)) {
    const size = INTERVAL_UNIT_SIZE[unit];
    const separator = text === '' ? '' : unit === 'month' ? '-' : unit === 'hour' ? ' ' : ':';
    text +=
      separator +
      String(rest / size).padStart(['year', 'month', 'day'].includes(unit) ? 1 : 2, '0');
    rest %= size;
  }
  if (type.to === 'second') text += `.${String(rest).padStart(6, '0')}`.replace(/\.?0*$/, '');
  return `INTERVAL '${amount < 0n ? '-' : ''}${text}'${typeName(type).slice('interval'.length).toUpperCase()}`;
}

/** A literal as Spark prints it in a column's name. */
export function literalText({ value, type }: Literal): string {
  if (value === null) return 'NULL';
  if (value instanceof Uint8Array) return `X'${Buffer.from(value).toString('hex').toUpperCase()}'`;
  if (isInterval(type)) return intervalText(BigInt(value), type);
  if (type.kind === 'double' || type.kind === 'float')
    return floatingText(Number(value), type.kind === 'float');
  return String(value);
}
