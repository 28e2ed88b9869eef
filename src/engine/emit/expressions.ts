import type { Call, Expression, Subquery } from '../../sql/expression.js';
import type { AggregateOptions, FormContext } from '../../sql/function.js';
import { LIMITS, tooComplex } from '../../sql/limits.js';
import { outerAttributes } from '../../sql/plan.js';
import type { Plan } from '../../sql/plan.js';
import { castSql } from './casts.js';
import { computedOuterKeys } from './correlation.js';
import { literalSql } from './literals.js';
import { windowSql } from './ordering.js';
import { columnName } from './quote.js';
import { freshVariable } from './variables.js';

export interface EmitContext {
  readonly timeZone: string;
  /** The SQL that stands for each lambda parameter in reach, by attribute id. */
  readonly parameters: ReadonlyMap<number, string>;
  /** The names of values that an enclosing query has already computed. */
  readonly computed?: ReadonlyMap<Expression, string>;
  /** A query with exactly the plan's columns. */
  planSql(plan: Plan, context: EmitContext): string;
}

function aggregateSql(
  call: Call,
  name: string,
  args: readonly string[],
  options: AggregateOptions,
  context: EmitContext,
): string {
  const distinct = (options.distinct ?? call.distinct) ? 'DISTINCT ' : '';
  const orderBy = options.orderBy ? ` ORDER BY ${options.orderBy}` : '';
  const conditions = [call.filter && expressionSql(call.filter, context), options.where].filter(
    Boolean,
  );
  const filter = conditions.length > 0 ? ` FILTER (WHERE ${conditions.join(' AND ')})` : '';
  const over = call.over ? ` OVER (${windowSql(call.over, context)})` : '';
  return `${name}(${distinct}${args.join(', ')}${orderBy}${options.ignoreNulls ? ' IGNORE NULLS' : ''})${filter}${over}`;
}

function callSql(call: Call, context: EmitContext): string {
  const form: FormContext = {
    timeZone: context.timeZone,
    cast: (sql, from, to, mode = 'ansi') => castSql(sql, from, to, mode, context.timeZone),
    aggregate: (name, args, options = {}) => aggregateSql(call, name, args, options, context),
    apply(index, ...values) {
      const lambda = call.args[index];
      if (lambda?.kind !== 'lambda')
        throw new TypeError(`Argument ${index} of ${call.name} is not a lambda.`);
      const bound = lambda.parameters.map(({ id }, position) => [id, values[position]!] as const);
      return expressionSql(lambda.body, {
        ...context,
        parameters: new Map([...context.parameters, ...bound]),
      });
    },
  };
  const sql = call.form(
    call.args.map((argument) => expressionSql(argument, context)),
    form,
  );
  if (sql.length > LIMITS.scriptLength) throw tooComplex(`nests calls of ${call.name} too deeply`);
  return `(${sql})`;
}

function subquerySql({ use, plan, operands }: Subquery, context: EmitContext): string {
  const rows = `(${context.planSql(plan, context)})`;
  if (use === 'scalar') return rows;
  if (use === 'exists') return `(EXISTS ${rows})`;
  const values = operands.map((operand) => expressionSql(operand, context));
  if (values.length === 1 || outerAttributes(plan).length === 0)
    return `((${values.join(', ')}) IN ${rows})`;
  // The engine has no correlated IN over several columns.
  const matches = values
    .map((value, index) => `${value} = ${columnName(plan.output[index]!)}`)
    .join(' AND ');
  return `(SELECT CASE WHEN bool_or(hit) THEN true WHEN bool_or(hit IS NULL) THEN NULL ELSE false END FROM (SELECT ${matches} AS hit FROM ${rows}))`;
}

function withKeysComputed(subquery: Subquery, context: EmitContext): string {
  const keys = computedOuterKeys(subquery.plan).map((key) => [key, freshVariable()] as const);
  if (keys.length === 0) return subquerySql(subquery, context);
  const computed = new Map([...(context.computed ?? []), ...keys]);
  const items = keys.map(([key, name]) => `${expressionSql(key, context)} AS ${name}`);
  return `(SELECT ${subquerySql(subquery, { ...context, computed })} FROM (SELECT ${items.join(', ')}))`;
}

/** The SQL for an expression, safe to use as an operand without more parentheses. */
export function expressionSql(expression: Expression, context: EmitContext): string {
  const name = context.computed?.get(expression);
  if (name) return name;
  switch (expression.kind) {
    case 'literal':
      return literalSql(expression);
    case 'column':
      return context.parameters.get(expression.attribute.id) ?? columnName(expression.attribute);
    case 'field':
      return `struct_extract_at(${expressionSql(expression.operand, context)}, ${expression.index + 1})`;
    case 'cast': {
      const { operand, type, mode } = expression;
      return castSql(expressionSql(operand, context), operand.type, type, mode, context.timeZone);
    }
    case 'call':
      return callSql(expression, context);
    case 'subquery':
      return withKeysComputed(expression, context);
    case 'lambda':
      // A form writes a lambda's body through `apply`.
      return '';
  }
}
