import { mapFooters, rowCountOf } from '../engine/parquet/footer.js';
import { storedFields } from '../engine/parquet/stored-types.js';
import { SiltError } from '../errors.js';
import type { DeltaLog } from '../log/delta-log.js';
import type { Snapshot } from '../log/snapshot.js';
import { Transaction } from '../log/transaction.js';
import type { WriteResult } from '../log/transaction.js';
import { encodePath } from '../protocol/actions.js';
import type { Action, AddFile } from '../protocol/actions.js';
import { mapChildTypes } from '../protocol/columns.js';
import { indexedColumns, serializeStatistics } from '../protocol/statistics.js';
import {
  childTypes,
  findField,
  isNested,
  sameType,
  structOf,
  typeName,
} from '../protocol/types.js';
import type { DataType, Field, StructType } from '../protocol/types.js';
import { localPaths } from '../storage/local-copies.js';
import type { Entry } from '../storage/storage.js';
import type { OperationContext } from '../table/context.js';
import { redefineTable } from '../table/evolution.js';
import { measureFiles, pathKey } from '../table/measure-files.js';
import { partitionsOf } from './convert/partitions.js';
import { assertOutsideTables } from './create.js';

export interface ConvertRequest {
  /** The columns that the folders' names hold, outermost first. */
  readonly partitionBy?: readonly Field[];
  /** False to skip reading the files for their bounds. */
  readonly collectStats?: boolean;
}

/** Spark passes over such names, unless they are those of partitions. */
const HIDDEN = /(^|\/)(\.|_[^/=]*(\/|$))/;

async function listDataFiles(
  { environment: { storage } }: OperationContext,
  location: string,
): Promise<Entry[]> {
  await assertOutsideTables(storage, location);
  const entries = await storage.list(location, { recursive: true });
  const nested = entries.find(({ name }) => name.includes('/_delta_log/'));
  if (nested)
    throw new SiltError(
      'LOCATION_OVERLAP',
      `${location} holds the Delta table ${nested.name.split('/_delta_log/')[0]}. Convert a folder of plain Parquet files.`,
    );
  const files = entries.filter(({ name, size }) => size > 0 && !HIDDEN.test(name));
  if (files.length > 0) return files;
  throw new SiltError('DELTA_EMPTY_DIRECTORY', `There is no Parquet file in ${location}.`);
}

/** The type with the fields of both. Nothing else may differ, since Delta readers do not convert. */
function union(left: DataType, right: DataType, name: string, file: string): DataType {
  if (sameType(left, right)) return left;
  if (left.kind === 'struct' && right.kind === 'struct') {
    const shared = left.fields.map((field) => {
      const other = findField(right.fields, field.name);
      return other ? { ...field, type: union(field.type, other.type, field.name, file) } : field;
    });
    return structOf([
      ...shared,
      ...right.fields.filter((field) => !findField(left.fields, field.name)),
    ]);
  }
  if (left.kind === right.kind && isNested(left))
    return mapChildTypes(left, (child, index) =>
      union(child, childTypes(right)[index]!, name, file),
    );
  throw new SiltError(
    'DELTA_FAILED_TO_MERGE_FIELDS',
    `${name} is ${typeName(right)} in ${file}, but ${typeName(left)} in an earlier file. Copy the rows with CREATE TABLE AS SELECT instead.`,
  );
}

async function inspect(
  { job, environment }: OperationContext,
  files: readonly Entry[],
): Promise<{ schema: StructType; rowCounts: number[] }> {
  let schema: DataType = structOf([]);
  // With no column wanted, only the footers of remote files are fetched.
  const paths = await localPaths(environment.storage, job, files, () => false);
  const described = await mapFooters(paths, (footer, index) => {
    const { location } = files[index]!;
    if (footer)
      return {
        location,
        fields: storedFields(footer, location),
        rowCount: rowCountOf(footer.rowGroups),
      };
    throw new SiltError(
      'FAILED_READ_FILE.CANNOT_READ_FILE_FOOTER',
      `${location} is not a readable Parquet file. Move it out of the folder, then convert.`,
    );
  });
  for (const { location, fields } of described)
    schema = union(schema, structOf(fields), '', location);
  return { schema: schema as StructType, rowCounts: described.map(({ rowCount }) => rowCount) };
}

/** Defines the transaction's table from the files in its folder, and gives the actions that add them. */
async function adoptFiles(
  context: OperationContext,
  transaction: Transaction,
  { partitionBy = [], collectStats = true }: ConvertRequest,
): Promise<Action[]> {
  const { job } = context;
  const { snapshot, log } = transaction;
  const entries = await listDataFiles(context, log.location);
  const { schema, rowCounts } = await inspect(context, entries);

  const table = await redefineTable(context, transaction, {
    schema: structOf([
      ...schema.fields.filter(({ name }) => !findField(partitionBy, name)),
      ...partitionBy,
    ]),
    partitionColumns: partitionBy.map(({ name }) => name),
  });
  const partitions = await partitionsOf(job, entries, partitionBy);
  const files = entries.map(({ name, size, modificationTime }, index): AddFile => ({
    path: encodePath(name),
    partitionValues: partitions[index]!,
    size,
    modificationTime,
    dataChange: true,
  }));
  const columns = collectStats ? indexedColumns(table) : [];
  const measurements = collectStats ? await measureFiles(job, snapshot, table, files, columns) : [];
  return files.map((file, index) => {
    const summaries = measurements[index]?.summaries;
    return {
      add: {
        ...file,
        stats: serializeStatistics(columns, rowCounts[index]!, (path) =>
          summaries?.get(pathKey(path)),
        ),
      },
    };
  });
}

/** Makes a folder of Parquet files a Delta table, without rewriting them. A table is left as it is. */
export async function convertToDelta(
  context: OperationContext,
  log: DeltaLog,
  request: ConvertRequest = {},
): Promise<WriteResult> {
  const transaction = await context.begin(log);
  const { snapshot } = transaction;
  if (snapshot.exists) return { version: snapshot.version, metrics: { numConvertedFiles: 0 } };
  const actions = await adoptFiles(context, transaction, request);
  const parameters = {
    numFiles: actions.length,
    partitionedBy: transaction.table.metadata.partitionColumns,
    collectStats: request.collectStats ?? true,
    sourceFormat: 'parquet',
  };
  return transaction.commit(
    context.job,
    { name: 'CONVERT', parameters, metrics: { numConvertedFiles: actions.length } },
    actions,
  );
}

/** What converting a folder would give. Nothing is written to it. */
export async function parquetSnapshot(context: OperationContext, log: DeltaLog): Promise<Snapshot> {
  const empty = await log.latest(context.job);
  if (empty.exists)
    throw new SiltError(
      'DELTA_INVALID_FORMAT',
      `${log.location} is a Delta table. Name it as delta.\`path\`.`,
    );
  const transaction = new Transaction(log, empty);
  const actions = await adoptFiles(context, transaction, {});
  const { protocol, metadata } = transaction.table;
  return empty.advance([[{ protocol }, { metaData: metadata }, ...actions]], 0);
}
