import type { Literal } from '../../sql/expression.js';
import { nativeCast, quoteString } from './quote.js';

export function literalSql({ value, type }: Literal): string {
  if (value === null) return type.kind === 'void' ? 'NULL' : nativeCast('NULL', type);
  if (value instanceof Uint8Array) return `unhex('${Buffer.from(value).toString('hex')}')`;
  if (type.kind === 'string') return quoteString(String(value));
  if (type.kind === 'boolean' || (type.kind === 'integer' && Number(value) >= 0))
    return String(value);
  return nativeCast(quoteString(Object.is(value, -0) ? '-0.0' : String(value)), type);
}

/** Drops the cast from an exact literal whose width does not matter, which parses much faster. */
export function bareNumber(sql: string): string {
  return (
    /^CAST\('(-?[\d.]{1,18})' AS (?:[A-Z]*INT(?:EGER)?|DECIMAL\(\d+,\d+\))\)$/.exec(sql)?.[1] ?? sql
  );
}
