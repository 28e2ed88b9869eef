import { SiltError } from '../../errors.js';
import type { ErrorCode } from '../../errors.js';
import { DOUBLE, isNumeric, LONG } from '../../protocol/types.js';
import { castTo } from '../coercion.js';
import { describe } from '../describe.js';
import { attributesFor, literal, longLiteral, newAttribute } from '../expression.js';
import { filter, limit, ONE_ROW } from '../plan.js';
import type { Plan } from '../plan.js';
import { callSyntax } from '../syntax.js';
import type {
  AliasSyntax,
  RelationSyntax,
  SampleSyntax,
  TableFunctionSyntax,
  TableSyntax,
} from '../syntax.js';
import { bindCall, located } from './context.js';
import type { AnalysisContext } from './context.js';
import { resolveRowValue } from './expressions.js';
import { resolveLateralView } from './generators.js';
import { resolveJoin } from './joins.js';
import { resolvePipeStep } from './pipes.js';
import { resolvePivot, resolveUnpivot } from './pivot.js';
import { resolveQuery, resolveRowCount } from './queries.js';
import { columnsOf, Scope, visibleColumns } from './scope.js';
import type { Relation } from './scope.js';

export const NO_TABLE: Relation = { plan: ONE_ROW, columns: [] };

export function relationOf(plan: Plan, qualifier: readonly string[] = []): Relation {
  return { plan, columns: columnsOf(plan.output, qualifier) };
}

export function checkColumnAliases(
  names: readonly string[] | undefined,
  count: number,
  code: ErrorCode = 'ASSIGNMENT_ARITY_MISMATCH',
): void {
  if (names && names.length !== count)
    throw new SiltError(code, `${names.length} column names are given for ${count} columns.`);
}

export function aliased(
  { plan, columns }: Relation,
  { name, columns: names }: Pick<AliasSyntax, 'name' | 'columns'>,
  mismatch?: ErrorCode,
): Relation {
  checkColumnAliases(names, visibleColumns(columns).length, mismatch);
  let position = 0;
  const renamed = columns
    .filter(({ inQualifiedStar }) => !inQualifiedStar)
    .map((each) => ({
      ...each,
      qualifier: [name],
      name: (each.hidden ? undefined : names?.[position++]) ?? each.name,
    }));
  return { plan, columns: renamed };
}

function resolveAlias(
  context: AnalysisContext,
  syntax: AliasSyntax,
  outer: Scope | undefined,
): Relation {
  const { relation } = syntax;
  const isValues = relation.kind === 'derived' && relation.query.kind === 'values';
  const mismatch = isValues
    ? 'INVALID_INLINE_TABLE.NUM_COLUMNS_MISMATCH'
    : relation.kind === 'tableFunction'
      ? 'NUM_TABLE_VALUE_ALIASES_MISMATCH'
      : undefined;
  return aliased(resolveRelation(context, relation, outer), syntax, mismatch);
}

function resolveTable(context: AnalysisContext, syntax: TableSyntax): Relation {
  const stored = context.relations.get(syntax);
  if (stored) return stored;
  if (syntax.asOf)
    throw new SiltError(
      'UNSUPPORTED_FEATURE.TIME_TRAVEL',
      `${syntax.parts[0]} is a WITH query. Only a Delta table has past versions.`,
    );
  const table = context.commonTables.get(syntax.parts[0]!.toLowerCase())!;
  return relationOf({ kind: 'commonTable', table, output: attributesFor(table.plan.output) }, [
    table.name,
  ]);
}

/** A generator in FROM, applied to each row of `input`. Undefined if `syntax` is anything else. */
export function resolveGeneratorTable(
  context: AnalysisContext,
  syntax: RelationSyntax,
  input: Relation,
  outer: Scope | undefined,
): Relation | undefined {
  const [call, alias] = syntax.kind === 'alias' ? [syntax.relation, syntax] : [syntax];
  if (call.kind !== 'tableFunction' || context.functions.roleOf(call.name) !== 'generator')
    return undefined;
  const generator = callSyntax(
    call.name,
    [...call.args, ...call.options.map(([, value]) => value)],
    call.at,
  );
  const view = { generator, outer: false, name: alias?.name, columns: alias?.columns, at: call.at };
  return resolveLateralView(context, view, input, outer, 'NUM_TABLE_VALUE_ALIASES_MISMATCH');
}

function resolveRange(
  context: AnalysisContext,
  { args, options }: TableFunctionSyntax,
  outer: Scope | undefined,
): Plan {
  if (args.length === 0 || args.length > 4 || options.length > 0)
    throw new SiltError(
      'WRONG_NUM_ARGS.WITHOUT_SUGGESTION',
      'range takes (end) or (start, end[, step[, partitions]]).',
    );
  const bounds = args.map((argument) => {
    const bound = resolveRowValue(context, argument, new Scope([], outer), 'range');
    if (isNumeric(bound.type) || bound.type.kind === 'string') return castTo(bound, LONG);
    throw new SiltError(
      'UNEXPECTED_INPUT_TYPE',
      `range takes whole numbers, not ${describe(bound)}.`,
      { at: argument.at },
    );
  });
  const [start, end, step = longLiteral(1)] =
    bounds.length === 1 ? [longLiteral(0), ...bounds] : bounds;
  return { kind: 'range', start: start!, end: end!, step, output: [newAttribute('id', LONG)] };
}

function resolveTableFunction(
  context: AnalysisContext,
  syntax: TableFunctionSyntax,
  outer: Scope | undefined,
): Relation {
  if (syntax.name === 'range') return relationOf(resolveRange(context, syntax, outer));
  const relation =
    context.relations.get(syntax) ?? resolveGeneratorTable(context, syntax, NO_TABLE, outer);
  if (relation) return relation;
  throw new SiltError(
    'UNRESOLVABLE_TABLE_VALUED_FUNCTION',
    `There is no table function named ${syntax.name}. Use range, read_files, table_changes or a generator such as explode.`,
  );
}

function resolveSample(
  context: AnalysisContext,
  { size, seed }: SampleSyntax,
  { plan, columns }: Relation,
): Relation {
  if ('rows' in size)
    return { plan: limit(plan, resolveRowCount(context, size.rows, 'TABLESAMPLE')), columns };
  if (seed !== undefined)
    throw new SiltError(
      'UNSUPPORTED_FEATURE.TABLESAMPLE_REPEATABLE',
      'A seed would not pick the rows that Spark picks. For a repeatable sample, filter on a hash, as in pmod(hash(id), 100) < 10.',
    );
  const draw = bindCall(context, 'rand');
  return {
    plan: filter(plan, bindCall(context, '<', draw, literal(size.fraction, DOUBLE))),
    columns,
  };
}

export function resolveRelation(
  context: AnalysisContext,
  syntax: RelationSyntax,
  outer: Scope | undefined,
): Relation {
  if (syntax.kind === 'derived') return relationOf(resolveQuery(context, syntax.query, outer));
  const input = (relation: RelationSyntax): Relation => resolveRelation(context, relation, outer);
  return located(syntax.at, () => {
    switch (syntax.kind) {
      case 'table':
        return resolveTable(context, syntax);
      case 'tableFunction':
        return resolveTableFunction(context, syntax, outer);
      case 'alias':
        return resolveAlias(context, syntax, outer);
      case 'join':
        return resolveJoin(context, syntax, outer);
      case 'lateralView':
        return resolveLateralView(context, syntax, input(syntax.relation), outer);
      case 'pivot':
        return resolvePivot(context, syntax, input(syntax.relation));
      case 'unpivot':
        return resolveUnpivot(context, syntax, input(syntax.relation));
      case 'pipe':
        return resolvePipeStep(context, syntax, input(syntax.relation), outer);
      case 'sample':
        return resolveSample(context, syntax, input(syntax.relation));
    }
  });
}
