import { typeName } from '../protocol/types.js';
import type { Attribute, Call, Expression, Literal, SortKey } from './expression.js';

const INFIX = new Set([
  '+',
  '-',
  '*',
  '/',
  '%',
  'div',
  '=',
  '<=>',
  '<',
  '<=',
  '>',
  '>=',
  '&',
  '|',
  '^',
  'and',
  'or',
]);

interface Style {
  /** Whether to show what the user did not write: attribute ids, literal types and implicit casts. */
  readonly exact: boolean;
}

function describeLiteral({ value, type }: Literal, style: Style): string {
  if (style.exact)
    return `${typeName(type)}:${JSON.stringify(value instanceof Uint8Array ? [...value] : value?.toString())}`;
  if (value === null) return 'NULL';
  if (value instanceof Uint8Array) return `X'${Buffer.from(value).toString('hex').toUpperCase()}'`;
  const isWholeFloat =
    (type.kind === 'double' || type.kind === 'float') && /^-?\d+$/.test(String(value));
  return isWholeFloat ? `${value}.0` : String(value);
}

function describeKeys(keys: readonly SortKey[], style: Style): string {
  return keys
    .map(
      (key) =>
        `${describeIn(key.expression, style)} ${key.descending ? 'DESC' : 'ASC'} NULLS ${key.nullsFirst ? 'FIRST' : 'LAST'}`,
    )
    .join(', ');
}

function describeOperator(name: string, args: string[]): string | undefined {
  const [first, second] = args;
  if (INFIX.has(name))
    return args.reduce(
      (left, right) => `(${left} ${name === 'div' ? name : name.toUpperCase()} ${right})`,
    );
  switch (name) {
    case '!=':
      return `(NOT (${first} = ${second}))`;
    case 'not':
      return `(NOT ${first})`;
    case 'negative':
      return `(- ${first})`;
    case 'isnull':
      return `(${first} IS NULL)`;
    case 'isnotnull':
      return `(${first} IS NOT NULL)`;
    case 'in':
      return `(${first} IN (${args.slice(1).join(', ')}))`;
    case 'like':
      return `${first} LIKE ${args.slice(1).join(' ESCAPE ')}`;
    case '[]':
      return `${first}[${second}]`;
    case 'case':
      return `CASE ${args.map((text, index) => `${index % 2 ? 'THEN' : index === args.length - 1 ? 'ELSE' : 'WHEN'} ${text}`).join(' ')} END`;
    default:
      return undefined;
  }
}

function describeCall(call: Call, style: Style): string {
  const list = (items: readonly Expression[]): string[] =>
    items.map((item) => describeIn(item, style));
  const args = list(call.written);
  let text =
    describeOperator(call.name, args) ??
    `${call.name}(${call.distinct ? 'DISTINCT ' : ''}${args.join(', ')})`;
  if (call.withinGroup) text += ` WITHIN GROUP (ORDER BY ${describeKeys(call.withinGroup, style)})`;
  if (call.filter) text += ` FILTER (WHERE ${describeIn(call.filter, style)})`;
  if (call.ignoreNulls && style.exact) text += ' IGNORE NULLS';
  if (!call.over) return text;
  const { partitionBy, orderBy, frame } = call.over;
  const bounds = [frame?.start, frame?.end].map((bound) =>
    bound?.direction === 'current'
      ? 'CURRENT ROW'
      : `${bound?.offset ? describeIn(bound.offset, style) : 'UNBOUNDED'} ${bound?.direction.toUpperCase()}`,
  );
  const clauses = [
    partitionBy.length > 0 && `PARTITION BY ${list(partitionBy).join(', ')}`,
    orderBy.length > 0 && `ORDER BY ${describeKeys(orderBy, style)}`,
    frame && `${frame.unit.toUpperCase()} BETWEEN ${bounds.join(' AND ')}`,
  ];
  return `${text} OVER (${clauses.filter(Boolean).join(' ')})`;
}

function describeAttribute(attribute: Attribute, style: Style): string {
  return style.exact ? `#${attribute.id}` : attribute.name;
}

function describeIn(expression: Expression, style: Style): string {
  switch (expression.kind) {
    case 'literal':
      return describeLiteral(expression, style);
    case 'column':
      return describeAttribute(expression.attribute, style);
    case 'field':
      return `${describeIn(expression.operand, style)}.${expression.name}`;
    case 'call':
      return describeCall(expression, style);
    case 'lambda':
      return `lambdafunction(${[describeIn(expression.body, style), ...expression.parameters.map((parameter) => describeAttribute(parameter, style))].join(', ')})`;
    case 'subquery':
      return `${expression.use}subquery(${style.exact ? expression.plan.output.map(({ id }) => id).join() : ''})`;
    case 'cast': {
      const operand = describeIn(expression.operand, style);
      const type = typeName(expression.type).toUpperCase();
      if (expression.mode === 'literal') return `${type} '${operand}'`;
      if (expression.mode === 'implicit' && !style.exact) return operand;
      return `${expression.mode === 'try' ? 'TRY_CAST' : 'CAST'}(${operand} AS ${type})`;
    }
  }
}

/** An expression as Spark prints it in a column's name. */
export function describe(expression: Expression): string {
  return describeIn(expression, { exact: false });
}

/** Equal for two expressions that compute the same thing in the same way. */
export function identityOf(expression: Expression): string {
  return describeIn(expression, { exact: true });
}

export function quoteName(name: string): string {
  return /^[a-z_]\w*$/i.test(name) ? name : `\`${name.replaceAll('`', '``')}\``;
}

export function describeName(parts: readonly string[]): string {
  return parts.map(quoteName).join('.');
}
