import { createHash } from 'node:crypto';
import { typeName } from '../protocol/types.js';
import { modifierExpressions } from './expression.js';
import type { Expression, SortKey, WrittenCall } from './expression.js';

const MAX_LENGTH = 200;
const COMMUTATIVE = new Set(['+', '*', '=', '<=>']);
const identities = new WeakMap<Expression, string>();
let lastVolatileCall = 0;

function directions(keys: readonly SortKey[] | undefined): unknown {
  return keys?.map(({ descending, nullsFirst }) => [descending, nullsFirst]);
}

function callIdentity(call: WrittenCall): string {
  const {
    name,
    ownName = name,
    written,
    distinct = false,
    ignoreNulls,
    filter,
    withinGroup,
    over,
  } = call;
  const operands = [...written, ...modifierExpressions(call)].map(identityOf);
  const text = `${ownName}(${(COMMUTATIVE.has(name) ? operands.sort() : operands).join()})`;
  if (!distinct && !filter && !withinGroup && !over && ignoreNulls === undefined) return text;
  const bounds = [over?.frame?.start, over?.frame?.end].map((bound) => [
    bound?.direction,
    bound?.offset && identityOf(bound.offset),
  ]);
  const window = over && [
    over.partitionBy.length,
    directions(over.orderBy),
    over.frame?.unit,
    bounds,
  ];
  return (
    text + JSON.stringify([distinct, ignoreNulls, Boolean(filter), directions(withinGroup), window])
  );
}

function spelledOut(expression: Expression): string {
  const { shown, type } = expression;
  if (expression.kind === 'call' && expression.volatile) return `?${++lastVolatileCall}`;
  if (typeof shown === 'object' && expression.kind !== 'column')
    return `${typeName(type)}:${callIdentity(shown)}`;
  switch (expression.kind) {
    case 'literal':
      return `${typeName(type)}:${JSON.stringify(expression.value?.toString())}`;
    case 'column': {
      const { id, name, isLambdaParameter } = expression.attribute;
      return isLambdaParameter ? JSON.stringify(name) : `#${id}`;
    }
    case 'field':
      return `${identityOf(expression.operand)}.${expression.index}`;
    case 'cast':
      return `${expression.mode === 'try' ? 'try' : 'cast'}(${identityOf(expression.operand)},${typeName(type)})`;
    case 'lambda':
      return `${JSON.stringify(expression.parameters.map(({ name }) => name))}->${identityOf(expression.body)}`;
    case 'subquery':
      return `${expression.use}(${expression.plan.output.map(({ id }) => id).join()})`;
    case 'call':
      return callIdentity(expression);
  }
}

/** Equal for two expressions that compute the same thing in the same way. Short, however large they are. */
export function identityOf(expression: Expression): string {
  let identity = identities.get(expression);
  if (identity === undefined) {
    identity = spelledOut(expression);
    if (identity.length > MAX_LENGTH)
      identity = createHash('sha256').update(identity).digest('base64');
    identities.set(expression, identity);
  }
  return identity;
}
