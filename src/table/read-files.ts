import { call } from '../engine/functions/registry.js';
import type { Job } from '../engine/job.js';
import { blameDamagedFiles } from '../engine/parquet/damage.js';
import { deletedBlocks, withoutDeletedRows } from '../engine/parquet/deleted-rows.js';
import { parquetScan } from '../engine/parquet/scan.js';
import type { PerFileColumn, StoredColumn } from '../engine/parquet/scan.js';
import type { Snapshot } from '../log/snapshot.js';
import type { AddFile } from '../protocol/actions.js';
import type { TableDefinition } from '../protocol/table-definition.js';
import { INT, LONG } from '../protocol/types.js';
import type { DataType, Field } from '../protocol/types.js';
import { column, intLiteral, literal, newAttribute, stringLiteral } from '../sql/expression.js';
import type { Attribute, Expression } from '../sql/expression.js';
import type { Parts } from '../sql/parts-read.js';
import { passThrough, project } from '../sql/plan.js';
import type { NamedExpression, Plan } from '../sql/plan.js';
import type { ColumnChoice } from '../storage/cache/parquet-ranges.js';
import { mapConcurrently, PARALLEL_REQUESTS } from '../storage/concurrency.js';
import { cacheSizedRuns, localPaths } from '../storage/local-copies.js';
import type { WantedFile } from '../storage/local-copies.js';
import { resolveLoggedPath } from '../storage/location.js';
import { asDeclared } from './declared-types.js';
import { readDeletionVector } from './deletion-vectors.js';
import { fileLayouts } from './file-layouts.js';
import { storeRunByRun } from './read-in-runs.js';
import { trackedReads } from './row-tracking.js';
import type { RowTracking, TrackedFile } from './row-tracking.js';

/** The attributes under which a table's rows are read. */
export interface RowAttributes {
  readonly table: TableDefinition;
  /** One for each field of the table's schema. */
  readonly columns: readonly Attribute[];
  /** The position of the row's file among those read. */
  readonly fileIndex: Attribute;
  /** The position of the row in its file, counting deleted rows too. */
  readonly rowIndex: Attribute;
}

/** A CHAR column keeps its length, since comparisons with it are padded. */
function queryType(field: Field): DataType {
  const declared = field.type.kind === 'string' ? asDeclared(field).type : field.type;
  return charLength(declared) === undefined ? field.type : declared;
}

function charLength(type: DataType): number | undefined {
  return type.kind === 'string' && type.limit?.kind === 'char' ? type.limit.length : undefined;
}

/** Not every writer pads what it stores in a CHAR column. */
export function padded(attribute: Attribute): NamedExpression {
  const length = charLength(attribute.type);
  if (length === undefined) return passThrough(attribute);
  const value = column(attribute);
  const width = call('greatest', call('length', value), intLiteral(length));
  return { attribute, expression: call('rpad', value, width, stringLiteral(' ')) };
}

export function rowAttributes(table: TableDefinition): RowAttributes {
  return {
    table,
    columns: table.schema.fields.map((field) => newAttribute(field.name, queryType(field))),
    fileIndex: newAttribute('file', INT),
    rowIndex: newAttribute('row', LONG),
  };
}

export type DataFile = Pick<
  AddFile,
  'path' | 'size' | 'partitionValues' | 'deletionVector' | 'stats'
> &
  Partial<Pick<AddFile, 'modificationTime'>> &
  TrackedFile;

export interface ReadOptions {
  /** The ids of the attributes that matter. The others come back NULL. */
  readonly needed?: ReadonlySet<number>;
  /** By attribute id, the parts that matter of nested columns. The other members may come back NULL. */
  readonly parts?: ReadonlyMap<number, Parts>;
  /** Conditions that will be put on the rows. None of them gets to fail on a deleted row. */
  readonly conditions?: readonly Expression[];
  /** More columns that the files may store, by their stored names. They follow the others. */
  readonly stored?: readonly StoredColumn[];
  /** More columns that have one value for each file. */
  readonly perFile?: readonly PerFileColumn[];
  /** Adds the row id and the commit version, as the last two columns. */
  readonly tracking?: RowTracking;
}

type TableFolder = Pick<Snapshot, 'storage' | 'location'>;

function storedFiles({ location }: TableFolder, files: readonly DataFile[]): WantedFile[] {
  return files.map(({ path, size, modificationTime }) => ({
    location: resolveLoggedPath(location, path),
    size,
    modificationTime,
  }));
}

/** Picks the columns of a file that may hold these fields. */
export function columnChoice(table: TableDefinition, fields: readonly Field[]): ColumnChoice {
  const names = new Set(fields.map((field) => table.physicalName(field).toLowerCase()));
  const ids = new Set(fields.flatMap((field) => table.fieldId(field) ?? []));
  return (name, id) => names.has(name.toLowerCase()) || (id !== undefined && ids.has(id));
}

/** Every stored row of the files, deleted or not. */
async function scanFiles(
  job: Job,
  folder: TableFolder,
  files: readonly DataFile[],
  { table, fileIndex, rowIndex }: RowAttributes,
  columns: readonly StoredColumn[],
  perFile: readonly PerFileColumn[],
): Promise<Plan> {
  const wanted = storedFiles(folder, files);
  const fields = columns.map(({ field }) => field);
  const paths = await localPaths(folder.storage, job, wanted, columnChoice(table, fields));
  blameDamagedFiles(
    job,
    paths,
    wanted.map(({ location }) => location),
    fields.map((field) => table.physicalName(field).toLowerCase()),
  );
  const layouts = await fileLayouts(job, table, columns, files, paths);
  if (layouts.length === 1)
    return parquetScan({ ...layouts[0]!, columns, perFile, fileIndex, rowIndex });
  const inputs = layouts.map((layout) => {
    const constants = perFile.map(({ attribute, values }) => ({
      attribute,
      values: layout.indexes.map((index) => values[index] ?? null),
    }));
    constants.push({ attribute: fileIndex, values: layout.indexes.map(String) });
    return parquetScan({ ...layout, columns, perFile: constants, rowIndex });
  });
  return { kind: 'setOperation', operator: 'union', all: true, inputs, output: inputs[0]!.output };
}

async function liveRows(
  job: Job,
  { storage, location }: TableFolder,
  files: readonly DataFile[],
  rows: Plan,
  attributes: RowAttributes,
  conditions: readonly Expression[] = [],
): Promise<Plan> {
  if (!files.some(({ deletionVector }) => deletionVector)) return rows;
  const deleted = await mapConcurrently(files, PARALLEL_REQUESTS, async ({ deletionVector }) =>
    deletedBlocks(
      deletionVector
        ? await readDeletionVector(storage, location, deletionVector)
        : new Float64Array(),
    ),
  );
  return withoutDeletedRows(job, rows, attributes, deleted, conditions);
}

async function readAtOnce(
  job: Job,
  folder: TableFolder,
  files: readonly DataFile[],
  attributes: RowAttributes,
  options: ReadOptions,
): Promise<Plan> {
  const { table, columns, fileIndex, rowIndex } = attributes;
  const { needed, parts, stored = [], perFile = [], tracking } = options;
  const tracked = tracking ? trackedReads(tracking, files, rowIndex) : [];
  const output = [
    ...columns,
    fileIndex,
    rowIndex,
    ...[...stored, ...perFile, ...tracked].map(({ attribute }) => attribute),
  ];
  if (files.length === 0) return { kind: 'values', output, rows: [] };

  const wanted = table.schema.fields
    .map((field, index) => ({
      field,
      attribute: columns[index]!,
      parts: parts?.get(columns[index]!.id),
    }))
    .filter(({ attribute }) => needed?.has(attribute.id) ?? true);
  const isPartition = ({ field }: StoredColumn): boolean => table.partitionFields.includes(field);
  const inFiles = wanted.filter((each) => !isPartition(each));
  const partitions = wanted.filter(isPartition).map(({ field, attribute }) => ({
    attribute,
    values: files.map((file) => table.partitionValue(file, field)),
  }));
  const rows = await scanFiles(
    job,
    folder,
    files,
    attributes,
    [...inFiles, ...stored, ...tracked.flatMap((each) => each.stored)],
    [...partitions, ...perFile, ...tracked.map(({ logged }) => logged)],
  );
  const items = new Map(
    [
      ...rows.output.map(passThrough),
      ...wanted.map(({ attribute }) => padded(attribute)),
      ...tracked,
    ].map((item) => [item.attribute, item]),
  );
  return project(
    await liveRows(job, folder, files, rows, attributes, options.conditions),
    output.map(
      (attribute) =>
        items.get(attribute) ?? { attribute, expression: literal(null, attribute.type) },
    ),
  );
}

/** The live rows of some data files: the table's columns, then the file and row index. */
export async function readDataFiles(
  job: Job,
  folder: TableFolder,
  files: readonly DataFile[],
  attributes: RowAttributes,
  options: ReadOptions = {},
): Promise<Plan> {
  const runs = cacheSizedRuns(folder.storage, storedFiles(folder, files));
  if (runs.length === 1) return readAtOnce(job, folder, files, attributes, options);
  return storeRunByRun(
    job,
    runs,
    attributes.fileIndex,
    options.conditions ?? [],
    (runJob, start, end) => {
      const perFile = options.perFile?.map(({ attribute, values }) => ({
        attribute,
        values: values.slice(start, end),
      }));
      return readAtOnce(runJob, folder, files.slice(start, end), attributes, {
        ...options,
        perFile,
      });
    },
  );
}
