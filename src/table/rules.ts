import { call, guard } from '../engine/functions/registry.js';
import { SiltError } from '../errors.js';
import { property } from '../protocol/properties.js';
import type { TableDefinition } from '../protocol/table-definition.js';
import { column, stringLiteral } from '../sql/expression.js';
import { named, project } from '../sql/plan.js';
import type { Plan } from '../sql/plan.js';
import type { OperationContext } from './context.js';

/**
 * Makes a row that breaks a rule fail the query. `rows` has the table's columns first; any after
 * them pass through. The checks are projections, as a filter could move below a join.
 */
export async function enforceRules(
  _context: OperationContext,
  table: TableDefinition,
  rows: Plan,
): Promise<Plan> {
  return project(
    rows,
    rows.output.map((attribute, index) => {
      const value = column(attribute);
      if (table.schema.fields[index]?.nullable ?? true) return named(attribute.name, value);
      return named(
        attribute.name,
        guard(
          value,
          call('isnull', value),
          'DELTA_NOT_NULL_CONSTRAINT_VIOLATED',
          stringLiteral(`The column ${attribute.name} is NOT NULL, but a row has NULL in it.`),
        ),
      );
    }),
  );
}

export function assertRemovable(table: TableDefinition): void {
  if (!property(table.metadata, 'delta.appendOnly')) return;
  throw new SiltError(
    'DELTA_CANNOT_MODIFY_APPEND_ONLY',
    "The table is append-only. Set 'delta.appendOnly' to false to change or remove rows.",
  );
}
