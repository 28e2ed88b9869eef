import { call } from '../../engine/functions/registry.js';
import { SiltError } from '../../errors.js';
import type { Transaction } from '../../log/transaction.js';
import { GENERATION_KEY, identityOf } from '../../protocol/columns.js';
import type { TableDefinition } from '../../protocol/table-definition.js';
import { findField, sameName } from '../../protocol/types.js';
import { Scope } from '../../sql/analyzer/scope.js';
import type { Relation } from '../../sql/analyzer/scope.js';
import { column, isVolatile, TRUE } from '../../sql/expression.js';
import type { Expression } from '../../sql/expression.js';
import { named, project } from '../../sql/plan.js';
import type { MergeClauseKind, MergeClauseSyntax } from '../../sql/statements/row-changes.js';
import type { ExpressionSyntax } from '../../sql/syntax.js';
import type { Assignment } from '../../table/assignment.js';
import type { Branch } from '../../table/changes/decision.js';
import { ChangeTarget } from '../../table/changes/target.js';
import { requireField } from '../../table/columns.js';
import type { OperationContext } from '../../table/context.js';
import { autoMergesSchema } from '../../table/evolution.js';
import { storeAs } from '../../table/store-assignment.js';
import type { Matching } from '../../table/store-assignment.js';
import { resolveAssignments } from '../row-changes.js';
import { evolveForMerge } from './evolve.js';

export interface MergeSource extends Relation {
  /** Whether the engine holds the rows already. */
  readonly isStored?: boolean;
  /** By column name, the test for a row that leaves the column out. `UPDATE SET *` then keeps the target's value. */
  readonly omissions?: ReadonlyMap<string, Expression>;
}

export interface MergeRequest {
  /** The names that qualify the target's columns: its alias, or its name. */
  readonly qualifier: readonly string[];
  /** Called once for each attempt. */
  source(): Promise<MergeSource>;
  readonly on: ExpressionSyntax;
  readonly clauses: readonly MergeClauseSyntax[];
  readonly evolveSchema?: boolean;
  /** Lets `*` stand for just the columns that the source has, as in delta-rs. */
  readonly allowsPartialSource?: boolean;
}

export interface MergeClause extends Branch {
  /** The condition, if the statement gave one. */
  readonly written?: Expression;
}

export interface ResolvedMerge {
  readonly target: ChangeTarget;
  readonly source: MergeSource;
  readonly on: Expression;
  readonly clauses: Readonly<Record<MergeClauseKind, readonly MergeClause[]>>;
}

const CLAUSE_NAMES = {
  matched: 'MATCHED',
  notMatched: 'NOT MATCHED',
  notMatchedBySource: 'NOT MATCHED BY SOURCE',
} as const;
const UNREACHABLE_CODES = {
  matched: 'NON_LAST_MATCHED_CLAUSE_OMIT_CONDITION',
  notMatched: 'NON_LAST_NOT_MATCHED_BY_TARGET_CLAUSE_OMIT_CONDITION',
  notMatchedBySource: 'NON_LAST_NOT_MATCHED_BY_SOURCE_CLAUSE_OMIT_CONDITION',
} as const;

function checkClauses(clauses: readonly MergeClauseSyntax[]): void {
  if (clauses.length === 0)
    throw new SiltError('MERGE_WITHOUT_WHEN', 'A MERGE needs at least one WHEN clause.');
  const closed = new Set<MergeClauseKind>();
  for (const { when, condition } of clauses) {
    if (closed.has(when))
      throw new SiltError(
        UNREACHABLE_CODES[when],
        `Only the last WHEN ${CLAUSE_NAMES[when]} clause may have no condition, since no row would reach those after it.`,
      );
    if (!condition) closed.add(when);
  }
}

/** The same relation, with each column an attribute that bears the name by which the statement knows it. */
function withPlainColumns({
  plan,
  columns,
  isStored,
  omissions = new Map(),
}: MergeSource): MergeSource {
  const items = columns.map(({ name, value }) => named(name, value));
  const tests = Array.from(omissions, ([name, test]) => named(name, test));
  return {
    plan: project(plan, [...items, ...tests]),
    columns: columns.map((each, index) => ({ ...each, value: column(items[index]!.attribute) })),
    isStored,
    omissions: new Map(
      tests.map(({ attribute }) => [attribute.name.toLowerCase(), column(attribute)]),
    ),
  };
}

/** What `*` stands for. */
function assignAll(
  { schema }: TableDefinition,
  source: Relation,
  mayLackColumns: boolean,
  except: readonly string[] = [],
): Assignment[] {
  const scope = new Scope(source.columns.filter(({ hidden }) => !hidden));
  for (const name of except) if (!scope.find([name])) requireField(schema.fields, name);
  return schema.fields.flatMap((field) => {
    const { name } = field;
    if (except.some((other) => sameName(other, name))) return [];
    const value = scope.find([name])?.value;
    if (value) return [{ path: [name], value }];
    if (mayLackColumns || GENERATION_KEY in field.metadata || identityOf(field)) return [];
    throw new SiltError(
      'DELTA_MERGE_UNRESOLVED_EXPRESSION',
      `* needs every column of the target in the source, which has no ${name}: it has ${scope.columns.map((each) => each.name).join(', ')}. Name the columns to set, or merge WITH SCHEMA EVOLUTION.`,
    );
  });
}

/** The assignments of `UPDATE SET *`, with the target's own value for a row that leaves a column out. */
function keepingOmitted(
  { attributes: { table, columns } }: ChangeTarget,
  { omissions }: MergeSource,
  assignments: readonly Assignment[],
  matching: Matching,
): Assignment[] {
  const { fields } = table.schema;
  return assignments.map(({ path, value }) => {
    const isOmitted = omissions?.get(path[0]!.toLowerCase());
    if (!isOmitted || value === 'default') return { path, value };
    const field = requireField(fields, path[0]!);
    const old = column(columns[fields.indexOf(field)]!);
    return { path, value: call('if', isOmitted, old, storeAs(value, field, matching, old)) };
  });
}

async function resolveOn(
  { analyzer }: OperationContext,
  syntax: ExpressionSyntax,
  scope: Scope,
): Promise<Expression> {
  const on = await analyzer.condition(syntax, 'ON', scope);
  if (!isVolatile(on)) return on;
  throw new SiltError(
    'DELTA_NON_DETERMINISTIC_FUNCTION_NOT_SUPPORTED',
    'The ON condition of a MERGE must give the same answer each time. Compute random values in the source.',
    { at: syntax.at },
  );
}

/** Resolves every name, after evolving the table's schema if that was asked for. */
export async function resolveMerge(
  context: OperationContext,
  transaction: Transaction,
  request: MergeRequest,
): Promise<ResolvedMerge> {
  const { qualifier } = request;
  checkClauses(request.clauses);
  const before = transaction.table;
  const source = withPlainColumns(await request.source());
  const evolves = request.evolveSchema === true || autoMergesSchema(context);
  if (evolves) await evolveForMerge(context, transaction, request, source);
  const target = new ChangeTarget(context, transaction);
  // Columns that this statement adds can be assigned, but not read.
  const targetColumns = target
    .scopeColumns(qualifier)
    .filter(({ name, hidden }) => hidden === true || findField(before.schema.fields, name));
  const scopes = {
    matched: new Scope([...targetColumns, ...source.columns]),
    notMatched: new Scope(source.columns),
    notMatchedBySource: new Scope(targetColumns),
  };
  const on = await resolveOn(context, request.on, scopes.matched);

  const matching = evolves ? 'partial' : 'name';
  const mayLackColumns = evolves || request.allowsPartialSource === true;
  const clauses: Record<MergeClauseKind, MergeClause[]> = {
    matched: [],
    notMatched: [],
    notMatchedBySource: [],
  };
  for (const { when, condition, action, except } of request.clauses) {
    const written =
      condition &&
      (await context.analyzer.condition(condition, `WHEN ${CLAUSE_NAMES[when]}`, scopes[when]));
    let assignments: Assignment[] | undefined;
    if (action === 'all') {
      const all = assignAll(transaction.table, source, mayLackColumns, except);
      assignments = when === 'matched' ? keepingOmitted(target, source, all, matching) : all;
    } else if (action !== 'delete')
      assignments = await resolveAssignments(context, action, qualifier, scopes[when]);
    clauses[when].push({ condition: written ?? TRUE, written, assignments, matching });
  }
  return { target, source, on, clauses };
}
