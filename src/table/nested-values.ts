import { call, FUNCTIONS } from '../engine/functions/registry.js';
import { VOID } from '../protocol/types.js';
import type { ArrayType, Field } from '../protocol/types.js';
import { column, literal, newAttribute, stringLiteral } from '../sql/expression.js';
import type { Expression, Lambda } from '../sql/expression.js';

/** Calls a function such as `transform` or `exists` with a lambda over an array's elements. */
export function overElements(
  name: 'transform' | 'exists',
  array: Expression,
  apply: (element: Expression) => Expression,
): Expression {
  const element = newAttribute('element', (array.type as ArrayType).element);
  const body = apply(column(element));
  const lambda: Lambda = { kind: 'lambda', type: body.type, parameters: [element], body };
  const session = { timeZone: 'UTC', now: 0, catalog: '', schema: '' };
  return FUNCTIONS.bind({
    name,
    args: [array, literal(null, VOID)],
    session,
    lambda: () => lambda,
    lambdaArity: () => 1,
  });
}

export function structFrom(
  fields: readonly Pick<Field, 'name'>[],
  values: readonly Expression[],
): Expression {
  return call(
    'named_struct',
    ...fields.flatMap(({ name }, index) => [stringLiteral(name), values[index]!]),
  );
}

export function nullWhere(condition: Expression, value: Expression): Expression {
  return call('if', condition, literal(null, value.type), value);
}
