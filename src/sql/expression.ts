import { BOOLEAN, INT, LONG, STRING, typeName } from '../protocol/types.js';
import type { DataType, Field } from '../protocol/types.js';
import type { Form } from './function.js';
import type { Plan } from './plan.js';
import type { Frame, LiteralValue } from './syntax.js';

/** A column of some plan. Its id is unique in the process, so names never clash or need quoting. */
export interface Attribute {
  readonly id: number;
  readonly name: string;
  readonly type: DataType;
  readonly isLambdaParameter?: boolean;
}

interface Node {
  readonly type: DataType;
  /** The text or call that the user wrote, where this expression only stands in for it. */
  readonly shown?: string | WrittenCall;
}

export interface Literal extends Node {
  readonly kind: 'literal';
  readonly value: LiteralValue;
}

export interface ColumnReference extends Node {
  readonly kind: 'column';
  readonly attribute: Attribute;
}

export interface Cast extends Node {
  readonly kind: 'cast';
  readonly operand: Expression;
  /** `implicit` is added by the analyzer, `store` assigns to a table's column, `try` gives NULL for bad input, and `json` takes a variant to or from its JSON text. */
  readonly mode: 'ansi' | 'try' | 'implicit' | 'store' | 'literal' | 'json';
}

export interface FieldAccess extends Node {
  readonly kind: 'field';
  readonly operand: Expression;
  readonly index: number;
  readonly name: string;
}

export interface SortKey {
  readonly expression: Expression;
  readonly descending: boolean;
  readonly nullsFirst: boolean;
}

export interface WindowSpecification {
  readonly partitionBy: readonly Expression[];
  readonly orderBy: readonly SortKey[];
  readonly frame?: Frame<Expression>;
}

export interface CallModifiers {
  readonly distinct?: boolean;
  readonly ignoreNulls?: boolean;
  readonly filter?: Expression;
  readonly withinGroup?: readonly SortKey[];
  readonly over?: WindowSpecification;
}

export interface WrittenCall extends CallModifiers {
  readonly name: string;
  /** The same for all of a function's synonyms. */
  readonly ownName?: string;
  /** The arguments as written, which name and identify the call. */
  readonly written: readonly Expression[];
  /** Prints the call from its printed arguments, where that is not `name(arguments)`. */
  readonly label?: (args: string[]) => string;
}

export interface Call extends Node, WrittenCall {
  readonly kind: 'call';
  /** A generator's value is its rows, as an array of structs. */
  readonly role: 'scalar' | 'aggregate' | 'window' | 'generator';
  /** What `form` receives. */
  readonly args: readonly Expression[];
  readonly form: Form;
  readonly volatile?: boolean;
}

export interface Lambda extends Node {
  readonly kind: 'lambda';
  readonly parameters: readonly Attribute[];
  readonly body: Expression;
}

export interface Subquery extends Node {
  readonly kind: 'subquery';
  readonly use: 'scalar' | 'exists' | 'in';
  readonly plan: Plan;
  readonly operands: readonly Expression[];
}

/** A resolved, typed expression. */
export type Expression = Literal | ColumnReference | Cast | FieldAccess | Call | Lambda | Subquery;

let lastAttributeId = 0;

export function newAttribute(name: string, type: DataType): Attribute {
  return { id: ++lastAttributeId, name, type };
}

export function attributesFor(fields: readonly Pick<Field, 'name' | 'type'>[]): Attribute[] {
  return fields.map(({ name, type }) => newAttribute(name, type));
}

/** A lambda whose body is built from its parameters. */
export function lambdaOf(
  parameters: readonly Pick<Field, 'name' | 'type'>[],
  bodyOf: (parameters: Attribute[]) => Expression,
): Lambda {
  const attributes = attributesFor(parameters).map((attribute) => ({
    ...attribute,
    isLambdaParameter: true,
  }));
  const body = bodyOf(attributes);
  return { kind: 'lambda', type: body.type, parameters: attributes, body };
}

export function column(attribute: Attribute): ColumnReference {
  return { kind: 'column', type: attribute.type, attribute };
}

export function literal(value: LiteralValue, type: DataType): Literal {
  return { kind: 'literal', type, value };
}

export const TRUE = literal(true, BOOLEAN);
export const FALSE = literal(false, BOOLEAN);
export const stringLiteral = (value: string): Literal => literal(value, STRING);
export const intLiteral = (value: number): Literal => literal(value, INT);
export const longLiteral = (value: number | bigint): Literal => literal(BigInt(value), LONG);

export function fieldOf(operand: Expression, index: number): FieldAccess {
  const member = operand.type.kind === 'struct' ? operand.type.fields[index] : undefined;
  if (!member) throw new RangeError(`${typeName(operand.type)} has no field ${index}`);
  return { kind: 'field', type: member.type, operand, index, name: member.name };
}

export function ascending(expression: Expression): SortKey {
  return { expression, descending: false, nullsFirst: true };
}

/** Rebuilds an expression with `map` applied to each direct child. Subquery plans stay as they are. */
export function mapChildren(
  expression: Expression,
  map: (child: Expression) => Expression,
): Expression {
  const mapKeys = (keys: readonly SortKey[]): SortKey[] =>
    keys.map((key) => ({ ...key, expression: map(key.expression) }));
  switch (expression.kind) {
    case 'literal':
    case 'column':
      return expression;
    case 'cast':
    case 'field':
      return { ...expression, operand: map(expression.operand) };
    case 'lambda':
      return { ...expression, body: map(expression.body) };
    case 'subquery':
      return { ...expression, operands: expression.operands.map((operand) => map(operand)) };
    case 'call': {
      const { args, filter, withinGroup, over } = expression;
      return {
        ...expression,
        args: args.map((argument) => map(argument)),
        filter: filter && map(filter),
        withinGroup: withinGroup && mapKeys(withinGroup),
        over: over && {
          ...over,
          partitionBy: over.partitionBy.map((key) => map(key)),
          orderBy: mapKeys(over.orderBy),
        },
      };
    }
  }
}

/** The expressions in a call's FILTER, WITHIN GROUP and OVER. */
export function modifierExpressions({
  filter,
  withinGroup = [],
  over,
}: CallModifiers): Expression[] {
  const keys = [...withinGroup, ...(over?.orderBy ?? [])].map(({ expression }) => expression);
  return [...(filter ? [filter] : []), ...(over?.partitionBy ?? []), ...keys];
}

export function childrenOf(expression: Expression): readonly Expression[] {
  switch (expression.kind) {
    case 'literal':
    case 'column':
      return [];
    case 'cast':
    case 'field':
      return [expression.operand];
    case 'lambda':
      return [expression.body];
    case 'subquery':
      return expression.operands;
    case 'call':
      return expression.role === 'scalar'
        ? expression.args
        : [...expression.args, ...modifierExpressions(expression)];
  }
}

/** Replaces the outermost subexpressions for which `replace` gives a result. */
export function rewrite(
  expression: Expression,
  replace: (node: Expression) => Expression | undefined,
): Expression {
  return replace(expression) ?? mapChildren(expression, (child) => rewrite(child, replace));
}

/** Replaces columns, by attribute id. */
export function substitute(
  expression: Expression,
  replacements: ReadonlyMap<number, Expression>,
): Expression {
  return rewrite(expression, (node) =>
    node.kind === 'column' ? replacements.get(node.attribute.id) : undefined,
  );
}

export function someNode(expression: Expression, test: (node: Expression) => boolean): boolean {
  return test(expression) || childrenOf(expression).some((child) => someNode(child, test));
}

/** The columns that an expression reads, outside subqueries and apart from lambda parameters. */
export function columnsIn(expression: Expression): ColumnReference[] {
  const found: ColumnReference[] = [];
  const visit = (node: Expression, bound: readonly Attribute[]): void => {
    if (node.kind === 'column' && !bound.includes(node.attribute)) found.push(node);
    const inner = node.kind === 'lambda' ? [...bound, ...node.parameters] : bound;
    for (const child of childrenOf(node)) visit(child, inner);
  };
  if (expression.kind === 'column') return [expression];
  visit(expression, []);
  return found;
}

export function attributesIn(expression: Expression): Attribute[] {
  return columnsIn(expression).map(({ attribute }) => attribute);
}

export function isAggregate(node: Expression): boolean {
  return node.kind === 'call' && node.role === 'aggregate' && !node.over;
}

export function isWindowCall(node: Expression): boolean {
  return node.kind === 'call' && node.over !== undefined;
}

/** Whether evaluating it again may give another value. */
export function isVolatile(expression: Expression): boolean {
  return someNode(expression, (node) => node.kind === 'call' && node.volatile === true);
}

/** Whether the value depends on nothing but the current row, and is the same each time. */
export function isRowFunction(expression: Expression): boolean {
  return !someNode(
    expression,
    (node) =>
      node.kind === 'subquery' ||
      (node.kind === 'call' && (node.volatile === true || node.role !== 'scalar')),
  );
}

export function isConstant(expression: Expression): boolean {
  return isRowFunction(expression) && attributesIn(expression).length === 0;
}

/** The terms of a chain of ANDs. */
export function conjunctsOf(expression: Expression): Expression[] {
  return expression.kind === 'call' && expression.name === 'and'
    ? expression.args.flatMap(conjunctsOf)
    : [expression];
}
