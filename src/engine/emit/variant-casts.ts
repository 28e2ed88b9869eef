import type { DataType } from '../../protocol/types.js';
import type { Cast } from '../../sql/expression.js';
import { nativeCast, sqlType } from './quote.js';

export function castToVariant(sql: string): string {
  return nativeCast(sql, { kind: 'variant' });
}

export function castFromVariant(sql: string, to: DataType, mode: Cast['mode']): string {
  if (to.kind === 'string') return `CAST(CAST(${sql} AS JSON) AS VARCHAR)`;
  return `${mode === 'try' ? 'TRY_CAST' : 'CAST'}(${sql} AS ${sqlType(to)})`;
}
