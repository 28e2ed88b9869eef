import { BOOLEAN } from '../../protocol/types.js';
import { column, conjunctsOf, isConstant, isVolatile } from '../../sql/expression.js';
import type { Attribute, Expression } from '../../sql/expression.js';
import { liveColumns } from '../../sql/live-columns.js';
import type { LiveColumns } from '../../sql/live-columns.js';
import { passThrough } from '../../sql/plan.js';
import type {
  Aggregate,
  Filter,
  Generate,
  Join,
  NamedExpression,
  OpenedScan,
  Plan,
  Project,
  Recursion,
  Scan,
  Sort,
} from '../../sql/plan.js';
import { expressionSql } from './expressions.js';
import type { EmitContext } from './expressions.js';
import { sortKeysSql } from './ordering.js';
import { merged } from './projections.js';
import { aliased, columnName, nativeCast, quoteString, raise } from './quote.js';
import { valuesSql } from './values.js';
import { freshVariable, once } from './variables.js';

/** The clauses of a SELECT, in the order in which they take effect. */
const CLAUSES = ['from', 'where', 'select', 'orderBy', 'limit'] as const;
type Clause = (typeof CLAUSES)[number];

/**
 * A SELECT under construction. A plan node adds its clause to its input's block where it can, and
 * nests otherwise. The block has a column for each output attribute, named by `columnName`, and maybe more.
 */
interface Block {
  readonly last: Clause;
  readonly select?: string;
  /** Empty for a single row. */
  readonly from: string;
  readonly isJoin?: boolean;
  readonly tail: string;
}

interface PlanContext extends EmitContext {
  readonly scans: ReadonlyMap<Scan, OpenedScan>;
  readonly live: LiveColumns['positions'];
}

const NOTHING = 'NULL AS nothing';

function blockOver(query: string): Block {
  return { last: 'from', from: `(${query})`, tail: '' };
}

function render({ select, from, tail }: Block): string {
  return from
    ? `SELECT ${select ?? '*'} FROM ${from}${tail}`
    : `SELECT ${select ?? NOTHING}${tail}`;
}

/** A block for the plan to which `clause` can still be added. */
function openFor(clause: Clause, plan: Plan, context: PlanContext): Block {
  const block = blockOf(plan, context);
  return CLAUSES.indexOf(block.last) < CLAUSES.indexOf(clause) ? block : blockOver(render(block));
}

function append(block: Block, clause: Clause, sql: string): Block {
  return { ...block, last: clause, tail: block.tail + sql };
}

function selecting(block: Block, items: readonly string[]): Block {
  return { ...block, last: 'select', select: items.join(', ') || NOTHING };
}

function itemsSql(items: readonly NamedExpression[], context: EmitContext): string[] {
  return items.map(({ attribute, expression }) =>
    aliased(expressionSql(expression, context), attribute),
  );
}

/** Shows the engine each term on its own, so that it finds join keys and filters to push down. */
function conditionSql(terms: readonly Expression[], context: EmitContext): string {
  return terms.map((each) => expressionSql(each, context)).join(' AND ') || 'true';
}

/** A query with exactly the plan's columns, or `only` those at some positions, under the names of `output`. */
function exactSql(
  plan: Plan,
  output: readonly Attribute[],
  context: PlanContext,
  only?: ReadonlySet<number>,
): string {
  const chosen = plan.output
    .map((source, index) => ({ attribute: output[index]!, expression: column(source) }))
    .filter((_, index) => only?.has(index) ?? true);
  const { items, input } = merged({ items: chosen, input: plan }, context.scans);
  return render(selecting(openFor('select', input, context), itemsSql(items, context)));
}

function passesThrough({ attribute, expression }: NamedExpression): boolean {
  return expression.kind === 'column' && expression.attribute.id === attribute.id;
}

/** Leaves out what nothing reads, since the engine spends time on every column that it is shown. */
function projectBlock(plan: Project, context: PlanContext): Block {
  const live = plan.items.filter((_, index) => context.live.get(plan)!.has(index));
  const passed = new Set(plan.items.filter(passesThrough).map(({ attribute }) => attribute.id));
  const { input } = plan;
  if (input.output.length === 0 || !input.output.every(({ id }) => passed.has(id))) {
    const whole = merged({ items: live, input }, context.scans);
    return selecting(openFor('select', whole.input, context), itemsSql(whole.items, context));
  }
  const added = live.filter((item) => !passesThrough(item));
  return added.length === 0
    ? blockOf(input, context)
    : selecting(openFor('select', input, context), ['*', ...itemsSql(added, context)]);
}

/** The engine would test a random term early, even on deleted rows, unless it is a column first. */
function filterBlock({ input, condition }: Filter, context: PlanContext): Block {
  const terms = conjunctsOf(condition);
  const fixed = conditionSql(
    terms.filter((term) => !isVolatile(term)),
    context,
  );
  const block = append(openFor('where', input, context), 'where', ` WHERE ${fixed}`);
  const random = terms.filter(isVolatile);
  if (random.length === 0) return block;
  const drawn = freshVariable();
  const items = [...(block.from ? ['*'] : []), `${conditionSql(random, context)} AS ${drawn}`];
  return append(blockOver(render(selecting(block, items))), 'where', ` WHERE ${drawn}`);
}

function aggregateBlock({ input, keys, aggregates }: Aggregate, context: PlanContext): Block {
  const block = openFor('select', input, context);
  const items = itemsSql([...keys, ...aggregates], context);
  // The count makes it one row even if nothing else aggregates.
  if (keys.length === 0) return selecting(block, [...items, 'count(*) AS nothing']);
  return append(
    selecting(block, items),
    'select',
    ` GROUP BY ${keys.map((_, index) => index + 1).join(', ')}`,
  );
}

function generateBlock({ input, rows, element, outer }: Generate, context: PlanContext): Block {
  const block = openFor('select', input, context);
  const list = expressionSql(rows, context);
  const items = outer
    ? once(list, (value) => `CASE WHEN len(${value}) > 0 THEN ${value} ELSE [NULL] END`)
    : list;
  return selecting(block, [
    ...(block.from ? ['*'] : []),
    `unnest(${items}) AS ${columnName(element)}`,
  ]);
}

function sortBlock(plan: Sort, context: PlanContext): Block {
  // The engine would take a constant for a position.
  const keys = plan.keys.filter(({ expression }) => !isConstant(expression));
  if (keys.length === 0) return blockOf(plan.input, context);
  const sql = ` ORDER BY ${sortKeysSql(keys, context)}`;
  return append(
    openFor(sql.includes('(') ? 'select' : 'orderBy', plan.input, context),
    'orderBy',
    sql,
  );
}

function joinBlock({ type, left, right, condition, lateral }: Join, context: PlanContext): Block {
  const source = (plan: Plan, isInline: (block: Block) => boolean): string => {
    const block = blockOf(plan, context);
    return block.last === 'from' && block.from && isInline(block)
      ? block.from
      : `(${render(block)})`;
  };
  const on = conditionSql(condition ? conjunctsOf(condition) : [], context);
  const [leftSql, rightSql] = [source(left, () => true), source(right, ({ isJoin }) => !isJoin)];
  return {
    last: 'from',
    from: `${leftSql} ${type} JOIN ${lateral ? 'LATERAL ' : ''}${rightSql} ON ${on}`,
    isJoin: true,
    tail: '',
  };
}

function commonTableSql(id: number, from: readonly Attribute[], to: readonly Attribute[]): string {
  return `SELECT ${from.map((attribute, index) => `${columnName(attribute)} AS ${columnName(to[index]!)}`).join(', ') || NOTHING} FROM w${id}`;
}

function recursionSql({ anchor, step, maxLevel, output }: Recursion, context: PlanContext): string {
  const columns = anchor.plan.output;
  const message = `${anchor.name} recursed more than ${maxLevel} levels. Add a stopping condition, or raise its MAX RECURSION LEVEL.`;
  const failure = raise('RECURSION_LEVEL_LIMIT_EXCEEDED', quoteString(message), BOOLEAN);
  // Reading `found` keeps the check from running in the last round, which has no rows.
  const check = `CASE WHEN found > 0 AND previous >= ${maxLevel} THEN ${failure} ELSE true END`;
  const first = `SELECT *, 1 AS level FROM (${exactSql(anchor.plan, columns, context)})`;
  const rows = `(SELECT *, count(*) OVER () AS found FROM (${exactSql(step, columns, context)}))`;
  const next = `SELECT * EXCLUDE (found, previous), previous + 1 FROM ${rows}, (SELECT max(level) AS previous FROM w${anchor.id}) WHERE ${check}`;
  return `WITH RECURSIVE w${anchor.id} AS (${first} UNION ALL ${next}) ${commonTableSql(anchor.id, columns, output)}`;
}

function blockOf(plan: Plan, context: PlanContext): Block {
  switch (plan.kind) {
    case 'scan':
      return blockOf(context.scans.get(plan)!.plan, context);
    case 'native':
      return blockOver(plan.sql);
    case 'values':
      return plan.output.length === 0 && plan.rows.length === 1
        ? { last: 'from', from: '', tail: '' }
        : blockOver(valuesSql(plan, context));
    case 'range': {
      const bounds = [plan.start, plan.end, plan.step].map((bound) =>
        expressionSql(bound, context),
      );
      return blockOver(
        `SELECT "range" AS ${columnName(plan.output[0]!)} FROM range(${bounds.join(', ')})`,
      );
    }
    case 'project':
      return projectBlock(plan, context);
    case 'filter':
      return filterBlock(plan, context);
    case 'aggregate':
      return aggregateBlock(plan, context);
    case 'generate':
      return generateBlock(plan, context);
    case 'distinct':
      return selecting(openFor('select', plan.input, context), [
        `DISTINCT ${plan.output.map(columnName).join(', ') || NOTHING}`,
      ]);
    case 'sort':
      return sortBlock(plan, context);
    case 'limit': {
      const count = plan.count ? ` LIMIT ${expressionSql(plan.count, context)}` : '';
      const offset = plan.offset ? ` OFFSET ${expressionSql(plan.offset, context)}` : '';
      return append(openFor('limit', plan.input, context), 'limit', count + offset);
    }
    case 'join':
      return joinBlock(plan, context);
    case 'setOperation':
      return blockOver(
        plan.inputs
          .map((input) => exactSql(input, plan.output, context, context.live.get(plan)))
          .join(` ${plan.operator}${plan.all ? ' ALL' : ''} `),
      );
    case 'with': {
      const tables = plan.tables.map(
        (table) => `w${table.id} AS (${exactSql(table.plan, table.plan.output, context)})`,
      );
      return blockOver(`WITH ${tables.join(', ')} ${render(blockOf(plan.input, context))}`);
    }
    case 'recursion':
      return blockOver(recursionSql(plan, context));
    case 'commonTable':
      return blockOver(commonTableSql(plan.table.id, plan.table.plan.output, plan.output));
  }
}

function contextFor(
  root: Plan,
  scans: ReadonlyMap<Scan, OpenedScan>,
  timeZone: string,
): PlanContext {
  const live = liveColumns(root, scans).positions;
  const planSql = (plan: Plan, context: EmitContext): string =>
    exactSql(plan, plan.output, { ...context, scans, live });
  return { timeZone, parameters: new Map(), planSql, scans, live };
}

/** A query with a column for each attribute of the plan's output, named by `columnName`, and maybe more. */
export function emitPlan(
  root: Plan,
  scans: ReadonlyMap<Scan, OpenedScan>,
  timeZone: string,
): string {
  return render(blockOf(root, contextFor(root, scans, timeZone)));
}

/** A query with exactly the plan's columns and types, under these names. */
export function emitResult(
  root: Plan,
  scans: ReadonlyMap<Scan, OpenedScan>,
  timeZone: string,
  names: readonly string[],
): string {
  const context = contextFor(root, scans, timeZone);
  const { items, input } = merged({ items: root.output.map(passThrough), input: root }, scans);
  const columns = items.map(
    ({ attribute, expression }, index) =>
      `${nativeCast(expressionSql(expression, context), attribute.type)} AS ${names[index]}`,
  );
  return render(selecting(openFor('select', input, context), columns));
}
