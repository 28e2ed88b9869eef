import type { Attribute } from '../../sql/expression.js';
import type { Join, NamedExpression, OpenedScan, Plan, Scan, Values } from '../../sql/plan.js';
import { expressionSql, sortKeysSql } from './expressions.js';
import type { EmitContext } from './expressions.js';
import { columnName, nativeCast } from './quote.js';

/** SQL needs at least one column where a plan may have none. */
function selectList(items: readonly string[]): string {
  return items.join(', ') || 'NULL AS nothing';
}

function itemsSql(items: readonly NamedExpression[], context: EmitContext): string[] {
  return items.map(
    ({ attribute, expression }) =>
      `${expressionSql(expression, context)} AS ${columnName(attribute)}`,
  );
}

/** Selects columns by position under other names. */
function renamed(from: readonly Attribute[], to: readonly Attribute[]): string {
  return selectList(
    from.map((attribute, index) => `${columnName(attribute)} AS ${columnName(to[index]!)}`),
  );
}

function valuesSql({ rows, output }: Values, context: EmitContext): string {
  if (rows.length === 0)
    return `SELECT ${selectList(output.map((attribute) => `${nativeCast('NULL', attribute.type)} AS ${columnName(attribute)}`))} LIMIT 0`;
  const tuples = rows.map(
    (row) => `(${row.map((value) => expressionSql(value, context)).join(', ') || 'NULL'})`,
  );
  return `SELECT * FROM (VALUES ${tuples.join(', ')}) AS rows_${output[0]?.id ?? 0}(${output.map(columnName).join(', ') || 'nothing'})`;
}

function joinSql({ type, left, right, condition, lateral }: Join, context: EmitContext): string {
  const on = condition ? expressionSql(condition, context) : 'true';
  return `SELECT * FROM (${context.planSql(left, context)}) ${type} JOIN ${lateral ? 'LATERAL ' : ''}(${context.planSql(right, context)}) ON ${on}`;
}

/** A query with a column for each attribute of the plan's output, named by `columnName`. */
function nodeSql(plan: Exclude<Plan, Scan>, context: EmitContext): string {
  const from = (input: Plan): string => `FROM (${context.planSql(input, context)})`;
  switch (plan.kind) {
    case 'native':
      return plan.sql;
    case 'values':
      return valuesSql(plan, context);
    case 'range':
      return `SELECT "range" AS ${columnName(plan.output[0]!)} FROM range(${[plan.start, plan.end, plan.step].map((bound) => expressionSql(bound, context)).join(', ')})`;
    case 'project':
      return `SELECT ${selectList(itemsSql(plan.items, context))} ${from(plan.input)}`;
    case 'filter':
      return `SELECT * ${from(plan.input)} WHERE ${expressionSql(plan.condition, context)}`;
    case 'aggregate': {
      const items = itemsSql([...plan.keys, ...plan.aggregates], context).join(', ') || 'count(*)';
      return `SELECT ${items} ${from(plan.input)} GROUP BY ${plan.keys.map((_, index) => index + 1).join(', ') || '()'}`;
    }
    case 'distinct':
      return `SELECT DISTINCT ${selectList(plan.output.map(columnName))} ${from(plan.input)}`;
    case 'sort':
      return `SELECT * ${from(plan.input)} ORDER BY ${sortKeysSql(plan.keys, context)}`;
    case 'limit': {
      const count = plan.count ? ` LIMIT ${expressionSql(plan.count, context)}` : '';
      return `SELECT * ${from(plan.input)}${count}${plan.offset ? ` OFFSET ${expressionSql(plan.offset, context)}` : ''}`;
    }
    case 'join':
      return joinSql(plan, context);
    case 'setOperation':
      return plan.inputs
        .map((input) => `SELECT ${renamed(input.output, plan.output)} ${from(input)}`)
        .join(` ${plan.operator}${plan.all ? ' ALL' : ''} `);
    case 'with':
      return `WITH ${plan.tables.map((table) => `w${table.id} AS (${context.planSql(table.plan, context)})`).join(', ')} SELECT * ${from(plan.input)}`;
    case 'commonTable':
      return `SELECT ${renamed(plan.table.plan.output, plan.output)} FROM w${plan.table.id}`;
  }
}

export function emitPlan(
  root: Plan,
  scans: ReadonlyMap<Scan, OpenedScan>,
  timeZone: string,
): string {
  const planSql = (plan: Plan, context: EmitContext): string =>
    plan.kind === 'scan' ? planSql(scans.get(plan)!.plan, context) : nodeSql(plan, context);
  return planSql(root, { timeZone, parameters: new Map(), planSql });
}
