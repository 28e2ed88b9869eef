import { counted, SiltError } from '../errors.js';
import type { Transaction } from '../log/transaction.js';
import type { Action } from '../protocol/actions.js';
import { clusteringColumns, clusteringDomain } from '../protocol/clustering.js';
import { mapChildTypes, plainType } from '../protocol/columns.js';
import type { TableDefinition } from '../protocol/table-definition.js';
import { childTypes, field, findField, structOf } from '../protocol/types.js';
import type { DataType, Field } from '../protocol/types.js';
import { castTo } from '../sql/coercion.js';
import { column } from '../sql/expression.js';
import type { Expression } from '../sql/expression.js';
import { named, passThrough, project } from '../sql/plan.js';
import type { Plan } from '../sql/plan.js';
import type { PartitionValueSyntax } from '../sql/statements/insert.js';
import type { QuerySyntax } from '../sql/syntax.js';
import { completeRows } from '../table/assignment.js';
import { namesOf, resolveClustering } from '../table/cluster-by.js';
import { requireField } from '../table/columns.js';
import type { OperationContext } from '../table/context.js';
import { autoMergesSchema, evolveSchema, redefineTable } from '../table/evolution.js';
import { storeAs } from '../table/store-assignment.js';
import type { Matching } from '../table/store-assignment.js';
import { queryRows } from './insert-query.js';
import type { QueryRows } from './insert-query.js';

export interface InsertSource {
  /**
   * Where the rows' columns go: to all by position, to those of their own names, or to these.
   * `frame` is by name too, but refuses a conversion that could lose anything, as for a data frame.
   */
  readonly columns: 'position' | 'name' | 'frame' | readonly string[];
  readonly rows: QuerySyntax | ((table: TableDefinition) => Promise<Plan>);
  /** A PARTITION clause. */
  readonly partition?: readonly PartitionValueSyntax[];
  /** Adds the rows' new columns and struct fields to the table. By default, as the session says. */
  readonly mergeSchema?: boolean;
  /** Gives the table the rows' schema. */
  readonly overwriteSchema?: boolean;
  /** With `overwriteSchema`. By default, those partition columns that remain. */
  readonly partitionBy?: readonly string[];
}

export interface IncomingRows {
  /** With exactly the table's columns. */
  readonly rows: Plan;
  /** The constants of the PARTITION clause. */
  readonly fixed: ReadonlyMap<string, Expression>;
  readonly actions: readonly Action[];
}

async function fixedValues(
  context: OperationContext,
  table: TableDefinition,
  partition: readonly PartitionValueSyntax[],
): Promise<Map<string, Expression>> {
  const fixed = new Map<string, Expression>();
  for (const { name, value } of partition) {
    const target = findField(table.partitionFields, name);
    if (!target)
      throw new SiltError(
        'NON_PARTITION_COLUMN',
        `${name} is not a partition column, so it cannot be in a PARTITION clause.`,
      );
    if (fixed.has(target.name))
      throw new SiltError('DUPLICATE_KEY', `${name} is in the PARTITION clause twice.`);
    if (value)
      fixed.set(
        target.name,
        storeAs(await context.analyzer.expression(value, 'PARTITION'), target),
      );
  }
  return fixed;
}

function checkArity(given: number, names: readonly string[], allowsMore: boolean): void {
  if (given === names.length || (given > names.length && allowsMore)) return;
  throw new SiltError(
    given < names.length
      ? 'INSERT_COLUMN_ARITY_MISMATCH.NOT_ENOUGH_DATA_COLUMNS'
      : 'INSERT_COLUMN_ARITY_MISMATCH.TOO_MANY_DATA_COLUMNS',
    `Each row has ${counted(given, 'value')} for ${counted(names.length, 'column')}: ${names.join(', ')}.`,
  );
}

/** `type`, with its struct fields named as those in the same places of `model`. */
function namedLike(type: DataType, model: DataType | undefined): DataType {
  if (type.kind !== model?.kind) return type;
  const inner = mapChildTypes(type, (child, index) => namedLike(child, childTypes(model)[index]));
  if (inner.kind !== 'struct' || model.kind !== 'struct') return inner;
  return structOf(
    inner.fields.map((member, index) => ({
      ...member,
      name: model.fields[index]?.name ?? member.name,
    })),
  );
}

async function replaceSchema(
  context: OperationContext,
  transaction: Transaction,
  rows: Plan,
  partitionBy: readonly string[] | undefined,
): Promise<Action[]> {
  const before = transaction.table;
  const clusterBy = clusteringColumns(before, transaction.snapshot.state.domains).map(namesOf);
  const fields = rows.output.map(({ name, type }) => field(name, plainType(type)));
  const partitionColumns =
    partitionBy ?? before.metadata.partitionColumns.filter((name) => findField(fields, name));
  const table = await redefineTable(context, transaction, {
    schema: structOf(fields),
    partitionColumns,
    replacesData: true,
  });
  return clusterBy.length > 0
    ? [{ domainMetadata: clusteringDomain(table, resolveClustering(table, clusterBy)) }]
    : [];
}

function checkKnownColumns({ schema }: TableDefinition, rows: Plan): void {
  const unknown = rows.output.find(({ name }) => !findField(schema.fields, name));
  if (!unknown) return;
  throw new SiltError(
    'DELTA_METADATA_MISMATCH',
    `The rows have the column ${unknown.name}, but the table has only ${schema.fields.map(({ name }) => name).join(', ')}. To add it, write with mergeSchema or INSERT WITH SCHEMA EVOLUTION.`,
  );
}

/** The source's rows under the names of the columns that they go to. */
async function namedRows(
  context: OperationContext,
  table: TableDefinition,
  source: InsertSource,
  fixed: ReadonlyMap<string, Expression>,
  evolves: boolean,
): Promise<{ rows: Plan; defaulted: readonly Field[] }> {
  const { columns, rows } = source;
  const { fields } = table.schema;
  const isByName = columns === 'name' || columns === 'frame';
  let targets: Field[] = [];
  if (columns === 'position') targets = fields.filter(({ name }) => !fixed.has(name));
  else if (!isByName) targets = columns.map((name) => requireField(fields, name));

  const {
    plan,
    omitted,
    defaulted = [],
  }: QueryRows = typeof rows === 'function'
    ? { plan: await rows(table), omitted: new Set() }
    : await queryRows(context, rows, targets, evolves);
  if (!isByName)
    checkArity(
      plan.output.length,
      targets.map(({ name }) => name),
      evolves && columns === 'position',
    );
  const items = plan.output.map((attribute, index) => {
    const target = targets[index];
    return target
      ? named(target.name, castTo(column(attribute), namedLike(attribute.type, target.type)))
      : passThrough(attribute);
  });
  const given = [
    ...items.filter((_, index) => !omitted.has(index)),
    ...[...fixed].map(([name, value]) => named(name, value)),
  ];
  return { rows: project(plan, given), defaulted };
}

/** The rows of an insert, fitted to the table, which first takes their new columns if it is to evolve. */
export async function incomingRows(
  context: OperationContext,
  transaction: Transaction,
  source: InsertSource,
): Promise<IncomingRows> {
  const evolves = source.mergeSchema ?? autoMergesSchema(context);
  const fixed = await fixedValues(context, transaction.table, source.partition ?? []);
  const { rows, defaulted } = await namedRows(context, transaction.table, source, fixed, evolves);
  const actions = source.overwriteSchema
    ? await replaceSchema(context, transaction, rows, source.partitionBy)
    : [];
  if (evolves) await evolveSchema(context, transaction, rows.output);
  checkKnownColumns(transaction.table, rows);
  const sqlMatching: Matching = evolves || source.columns === 'name' ? 'partial' : 'position';
  const names = rows.output.map(({ name }) => name);
  return {
    rows: await completeRows(
      context,
      transaction.table,
      rows,
      names,
      source.columns === 'frame' ? 'lossless' : sqlMatching,
      defaulted,
    ),
    fixed,
    actions,
  };
}
