import { SiltError } from '../errors.js';
import type { TableDefinition } from '../protocol/table-definition.js';
import { findField, sameName, typeName } from '../protocol/types.js';
import type { Field } from '../protocol/types.js';
import { canStore, castTo } from '../sql/coercion.js';
import { column, literal } from '../sql/expression.js';
import type { Expression } from '../sql/expression.js';
import { named, project } from '../sql/plan.js';
import type { Plan } from '../sql/plan.js';
import { suggestion } from '../sql/suggest.js';

export function requireField(fields: readonly Field[], name: string): Field {
  const found = findField(fields, name);
  if (found) return found;
  const names = fields.map((field) => field.name);
  throw new SiltError(
    'UNRESOLVED_COLUMN.WITH_SUGGESTION',
    `The table has no column named ${name}.${suggestion(name, names) || ` It has ${names.join(', ')}.`}`,
  );
}

/** A value cast to a column's type, by Spark's rules for storing it. */
export function storeAs(value: Expression, field: Field): Expression {
  if (canStore(value.type, field.type) || value.type.kind === 'string')
    return castTo(value, field.type, 'store');
  throw new SiltError(
    'INCOMPATIBLE_DATA_FOR_TABLE.CANNOT_SAFELY_CAST',
    `The column ${field.name} is ${typeName(field.type)}, and cannot store a ${typeName(value.type)}. Cast the value.`,
  );
}

/** Rows with exactly the table's columns. `names` are those that the input's columns go to. */
export function alignToTable(table: TableDefinition, input: Plan, names: readonly string[]): Plan {
  const { fields } = table.schema;
  if (names.length !== input.output.length) {
    const code =
      names.length > input.output.length
        ? 'INSERT_COLUMN_ARITY_MISMATCH.NOT_ENOUGH_DATA_COLUMNS'
        : 'INSERT_COLUMN_ARITY_MISMATCH.TOO_MANY_DATA_COLUMNS';
    throw new SiltError(
      code,
      `${input.output.length} values are given for the ${names.length} columns ${names.join(', ')}.`,
    );
  }
  for (const name of names) requireField(fields, name);
  return project(
    input,
    fields.map((field) => {
      const source = input.output[names.findIndex((name) => sameName(name, field.name))];
      return named(field.name, source ? storeAs(column(source), field) : literal(null, field.type));
    }),
  );
}
