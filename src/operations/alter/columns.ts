import { call } from '../../engine/functions/registry.js';
import { SiltError } from '../../errors.js';
import type { Operation, Transaction } from '../../log/transaction.js';
import type { StringMap } from '../../protocol/actions.js';
import { clusteringColumns } from '../../protocol/clustering.js';
import { identityOf, typeAtPath, withIdentity } from '../../protocol/columns.js';
import { withoutKeys } from '../../protocol/property-changes.js';
import { typeToJson } from '../../protocol/schema.js';
import { parseColumnList } from '../../protocol/statistics.js';
import { field as newField, findField, sameName, structOf } from '../../protocol/types.js';
import type { Field, StructType } from '../../protocol/types.js';
import { describeName } from '../../sql/describe.js';
import { column } from '../../sql/expression.js';
import { aggregate, named } from '../../sql/plan.js';
import type {
  Alteration,
  ColumnAlteration,
  ColumnPath,
  ColumnPosition,
} from '../../sql/statements/alteration.js';
import { namesOf } from '../../table/cluster-by.js';
import { requireField, startsWithPath } from '../../table/columns.js';
import type { OperationContext } from '../../table/context.js';
import { declaredSchema } from '../../table/declared-types.js';
import { checkEnforceable } from '../../table/definition-checks.js';
import { redefineTable } from '../../table/evolution.js';
import { nullRules } from '../../table/not-null.js';
import { checkStoredRows, storedRows } from './constraints.js';
import {
  addColumn,
  alterColumn,
  dropColumn,
  renameColumn,
  replaceColumns,
} from './schema-edits.js';

type Of<A extends Alteration['action']> = Extract<Alteration, { action: A }>;

const STATISTICS_COLUMNS = 'delta.dataSkippingStatsColumns';

/** A column as Spark shows it in history. */
function logged(parent: ColumnPath, { name, type, nullable, metadata }: Field): object {
  const json = typeToJson(type);
  return {
    name: describeName([...parent, name]),
    type: typeof json === 'string' ? json : json.type,
    nullable,
    metadata: identityOf({ name, type, nullable, metadata }) ? {} : metadata,
  };
}

function loggedPosition(position: ColumnPosition | undefined): string | undefined {
  return typeof position === 'object' ? `AFTER ${position.after}` : position?.toUpperCase();
}

/** Keeps the list of columns with statistics in step with the schema. */
function withStatisticsColumns(
  configuration: StringMap,
  update: (paths: string[][]) => string[][],
): StringMap {
  const list = configuration[STATISTICS_COLUMNS];
  if (list === undefined) return configuration;
  const paths = update(parseColumnList(list));
  return paths.length === 0
    ? withoutKeys(configuration, [STATISTICS_COLUMNS])
    : { ...configuration, [STATISTICS_COLUMNS]: paths.map(describeName).join(',') };
}

/** Takes on a schema that may lack some of the old columns, or forbid NULL in more of them. */
async function changeSchema(
  context: OperationContext,
  transaction: Transaction,
  schema: StructType,
): Promise<void> {
  const { table: before, snapshot } = transaction;
  const partition = before.partitionFields.find(({ name }) => !findField(schema.fields, name));
  if (partition)
    throw new SiltError(
      'DELTA_UNSUPPORTED_DROP_PARTITION_COLUMN',
      `${partition.name} is a partition column, so it cannot be dropped.`,
    );
  const clustered = clusteringColumns(before, snapshot.state.domains)
    .map(namesOf)
    .find((path) => !typeAtPath(schema, path));
  if (clustered)
    throw new SiltError(
      'DELTA_UNSUPPORTED_DROP_CLUSTERING_COLUMN',
      `${describeName(clustered)} is a clustering column. Change CLUSTER BY before dropping it.`,
    );
  const configuration = withStatisticsColumns(before.metadata.configuration, (paths) =>
    paths.filter((path) => typeAtPath(schema, path)),
  );
  const table = await redefineTable(context, transaction, { schema, configuration });

  const rows = storedRows(context, transaction);
  const known = new Set(
    nullRules(before, storedRows(context, transaction, before).output).map(
      ({ offence }) => offence,
    ),
  );
  const added = nullRules(table, rows.output).filter(({ offence }) => !known.has(offence));
  if (added.length > 0) checkEnforceable(schema);
  for (const rule of added)
    await checkStoredRows(context, rows, rule, 'DELTA_NEW_NOT_NULL_VIOLATION');
}

export async function addColumns(
  context: OperationContext,
  transaction: Transaction,
  { columns }: Of<'addColumns'>,
): Promise<Operation> {
  await redefineTable(context, transaction, {
    schema: columns.reduce(addColumn, declaredSchema(transaction.table.schema)),
  });
  return {
    name: 'ADD COLUMNS',
    parameters: {
      columns: columns.map(({ parent, field, position }) => ({
        column: logged(parent, field),
        position: loggedPosition(position),
      })),
    },
  };
}

export async function dropColumns(
  context: OperationContext,
  transaction: Transaction,
  { paths, ifExists }: Of<'dropColumns'>,
): Promise<Operation> {
  const { table } = transaction;
  const dropped = paths.filter((path) => !ifExists || typeAtPath(table.schema, path));
  if (dropped.length > 0)
    await changeSchema(
      context,
      transaction,
      dropped.reduce(
        (schema, path) => dropColumn(table, schema, path),
        declaredSchema(table.schema),
      ),
    );
  return { name: 'DROP COLUMNS', parameters: { columns: dropped.map(describeName) } };
}

export async function rename(
  context: OperationContext,
  transaction: Transaction,
  { path, name }: Of<'renameColumn'>,
): Promise<Operation> {
  const { table } = transaction;
  const newPath = path.with(-1, name);
  const moved = (other: string[]): string[] =>
    startsWithPath(other, path) ? other.with(path.length - 1, name) : other;
  await redefineTable(context, transaction, {
    schema: renameColumn(table, declaredSchema(table.schema), path, name),
    partitionColumns: table.metadata.partitionColumns.flatMap((partition) => moved([partition])),
    configuration: withStatisticsColumns(table.metadata.configuration, (paths) => paths.map(moved)),
  });
  return {
    name: 'RENAME COLUMN',
    parameters: { oldColumnPath: describeName(path), newColumnPath: describeName(newPath) },
  };
}

/** Moves an identity column's high-water mark past every stored value, and never back. */
async function syncIdentity(
  context: OperationContext,
  transaction: Transaction,
  schema: StructType,
  path: ColumnPath,
): Promise<StructType> {
  const field = requireField(schema.fields, path[0]!);
  const identity = identityOf(field);
  if (!identity)
    throw new SiltError(
      'DELTA_IDENTITY_COLUMNS_ALTER_NON_IDENTITY_COLUMN',
      `${describeName(path)} is not an identity column, so it has nothing to sync.`,
    );
  const { start, step, highWaterMark = start - step } = identity;
  const rows = storedRows(context, transaction);
  const values = column(rows.output.find(({ name }) => sameName(name, field.name))!);
  const [[furthest]] = (await context.job.rows(
    aggregate(rows, [], [named('furthest', call(step > 0n ? 'max' : 'min', values))]),
  )) as [[bigint | null]];
  if (furthest === null || (furthest - highWaterMark) * step <= 0n) return schema;
  const steps = (furthest - start) / step;
  const mark = start + step * (start + step * steps === furthest ? steps : steps + 1n);
  if (mark !== BigInt.asIntN(64, mark))
    throw new SiltError(
      'ARITHMETIC_OVERFLOW',
      `The identity column ${field.name} has no values left after ${furthest}.`,
    );
  return structOf(
    schema.fields.with(schema.fields.indexOf(field), withIdentity(field, { highWaterMark: mark })),
  );
}

function loggedAlteration(schema: StructType, { path }: ColumnAlteration): object {
  const parent = typeAtPath(schema, path.slice(0, -1));
  const name = path.at(-1)!;
  return logged(
    path.slice(0, -1),
    parent?.kind === 'struct'
      ? requireField(parent.fields, name)
      : newField(name, typeAtPath(schema, path)!),
  );
}

export async function alterColumns(
  context: OperationContext,
  transaction: Transaction,
  { columns }: Of<'alterColumns'>,
): Promise<Operation> {
  const { table } = transaction;
  let schema = declaredSchema(table.schema);
  for (const alteration of columns) {
    schema = alterColumn(table, schema, alteration);
    if (alteration.syncIdentity)
      schema = await syncIdentity(context, transaction, schema, alteration.path);
  }
  await changeSchema(context, transaction, schema);
  const changes = columns.map((alteration) => ({
    column: loggedAlteration(schema, alteration),
    position: loggedPosition(alteration.position),
  }));
  return changes.length === 1
    ? { name: 'CHANGE COLUMN', parameters: changes[0] }
    : {
        name: 'CHANGE COLUMNS',
        parameters: {
          columns: changes.map((change) => ({ ...change.column, position: change.position })),
        },
      };
}

export async function replaceAllColumns(
  context: OperationContext,
  transaction: Transaction,
  { columns }: Of<'replaceColumns'>,
): Promise<Operation> {
  const { table } = transaction;
  if (table.schema.fields.some(identityOf))
    throw new SiltError(
      'DELTA_IDENTITY_COLUMNS_REPLACE_COLUMN_NOT_SUPPORTED',
      'REPLACE COLUMNS cannot be used on a table with an identity column. Alter its columns one by one.',
    );
  await changeSchema(
    context,
    transaction,
    replaceColumns(table, declaredSchema(table.schema), structOf(columns)),
  );
  return {
    name: 'REPLACE COLUMNS',
    parameters: { columns: columns.map((field) => logged([], field)) },
  };
}
