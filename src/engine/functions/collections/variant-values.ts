import type { DataType } from '../../../protocol/types.js';
import type { FormContext } from '../../../sql/function.js';
import { sqlType } from '../../emit/quote.js';

export type ValueContext = Pick<FormContext, 'once' | 'cast' | 'timeZone'>;

/** Spark's cast of a variant. */
export function castFromVariant(sql: string, to: DataType, mode: 'ansi' | 'try', context: ValueContext): string {
  if (to.kind === 'string') return context.once(sql, (value) => `json_extract_string(CAST(${value} AS JSON), '$')`);
  return `${mode === 'try' ? 'TRY_CAST' : 'CAST'}(${sql} AS ${sqlType(to)})`;
}
