import type { TableDefinition } from '../../protocol/table-definition.js';
import type { Field } from '../../protocol/types.js';
import { literal } from '../../sql/expression.js';
import type { Expression } from '../../sql/expression.js';
import { requireField, storeAs } from '../assignment.js';
import type { OperationContext } from '../context.js';
export interface Assignment {
  readonly path: readonly string[];
  readonly value: Expression | 'default';
}
export async function updatedRow(
  _context: OperationContext,
  table: TableDefinition,
  old: readonly Expression[],
  assignments: readonly Assignment[],
): Promise<Expression[]> {
  const row = [...old];
  for (const { path, value } of assignments) {
    const field = requireField(table.schema.fields, path.join('.'));
    row[table.schema.fields.indexOf(field)] =
      value === 'default' ? literal(null, field.type) : storeAs(value, field);
  }
  return row;
}
export async function ruleGuard(
  _context: OperationContext,
  _table: TableDefinition,
  _row: readonly Expression[],
  _changed: readonly Field[],
): Promise<(value: Expression) => Expression> {
  return (value) => value;
}
