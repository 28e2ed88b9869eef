// Spark stores CHAR(n) values as they were given and pads them as it reads, so files may hold either form.
import { call } from '../engine/functions/registry.js';
import type { Field } from '../protocol/types.js';
import { column, intLiteral, stringLiteral, substitute } from '../sql/expression.js';
import type { Attribute, Expression } from '../sql/expression.js';
import { asDeclared } from './declared-types.js';

/** A column as queries see it. A CHAR column keeps its length, so that comparisons pad to it. */
export function asQueried(field: Field): Field {
  const declared = field.type.kind === 'string' ? asDeclared(field) : field;
  return declared.type.kind === 'string' && declared.type.limit?.kind === 'char' ? declared : field;
}

/** A column's value as queries see it, from the value that is stored. */
export function padded(attribute: Attribute): Expression {
  const { type } = attribute;
  return type.kind === 'string' && type.limit?.kind === 'char'
    ? call('rpad', column(attribute), intLiteral(type.limit.length), stringLiteral(' '))
    : column(attribute);
}

/** A condition on columns as queries see them, as one on what is stored. */
export function onStoredValues(condition: Expression, columns: readonly Attribute[]): Expression {
  const values = columns
    .map((attribute) => [attribute.id, padded(attribute)] as const)
    .filter(([, { kind }]) => kind !== 'column');
  return values.length === 0 ? condition : substitute(condition, new Map(values));
}
