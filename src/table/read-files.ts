import { allOf, call } from '../engine/functions/registry.js';
import type { Job } from '../engine/job.js';
import { parquetScan } from '../engine/parquet/scan.js';
import { loadColumns } from '../engine/values/load.js';
import type { Snapshot } from '../log/snapshot.js';
import type { AddFile } from '../protocol/actions.js';
import type { TableDefinition } from '../protocol/table-definition.js';
import { INT, LONG } from '../protocol/types.js';
import type { Field } from '../protocol/types.js';
import { attributesFor, column, literal, newAttribute } from '../sql/expression.js';
import type { Attribute } from '../sql/expression.js';
import { join, passThrough, project } from '../sql/plan.js';
import type { Plan } from '../sql/plan.js';
import { mapConcurrently, PARALLEL_REQUESTS } from '../storage/concurrency.js';
import { localPaths } from '../storage/local-copies.js';
import { resolveLoggedPath } from '../storage/location.js';
import { readDeletionVector } from './deletion-vectors.js';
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

export function rowAttributes(table: TableDefinition): RowAttributes {
  return {
    table,
    columns: attributesFor(table.schema.fields),
    fileIndex: newAttribute('file', INT),
    rowIndex: newAttribute('row', LONG),
  };
}

export type DataFile = Pick<AddFile, 'path' | 'size' | 'partitionValues' | 'deletionVector'> &
  TrackedFile;

export interface ReadOptions {
  /** The ids of the attributes that matter. The others come back NULL. */
  readonly needed?: ReadonlySet<number>;
  /** More columns that the files may store, by their stored names. They follow the others. */
  readonly stored?: readonly { readonly attribute: Attribute; readonly field: Field }[];
  /** More columns that have one value for each file, given as partition value text. */
  readonly perFile?: readonly {
    readonly attribute: Attribute;
    readonly values: readonly (string | null)[];
  }[];
  /** Adds the row id and the commit version, as the last two columns. */
  readonly tracking?: RowTracking;
}

type TableFolder = Pick<Snapshot, 'storage' | 'location'>;

async function withoutDeletedRows(
  job: Job,
  { storage, location }: TableFolder,
  files: readonly DataFile[],
  rows: Plan,
  { fileIndex, rowIndex }: RowAttributes,
): Promise<Plan> {
  if (!files.some(({ deletionVector }) => deletionVector)) return rows;
  const batches = await mapConcurrently(
    files,
    PARALLEL_REQUESTS,
    async ({ deletionVector }, index) => {
      const positions = deletionVector
        ? await readDeletionVector(storage, location, deletionVector)
        : new Float64Array();
      return [new Int32Array(positions.length).fill(index), BigInt64Array.from(positions, BigInt)];
    },
  );
  const keys = [fileIndex, rowIndex];
  const deleted = (await loadColumns(job, attributesFor(keys), batches)).plan();
  return join(
    'anti',
    rows,
    deleted,
    allOf(keys.map((key, index) => call('=', column(key), column(deleted.output[index]!)))),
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
  const { table, columns, fileIndex, rowIndex } = attributes;
  const { needed, stored = [], perFile = [], tracking } = options;
  const tracked = tracking ? trackedReads(tracking, files, rowIndex) : [];
  const output = [
    ...columns,
    fileIndex,
    rowIndex,
    ...[...stored, ...perFile, ...tracked].map(({ attribute }) => attribute),
  ];
  if (files.length === 0) return { kind: 'values', output, rows: [] };

  const wanted = table.schema.fields
    .map((field, index) => ({ field, attribute: columns[index]! }))
    .filter(({ attribute }) => needed?.has(attribute.id) ?? true);
  const partitions = wanted
    .filter(({ field }) => table.partitionFields.includes(field))
    .map(({ field, attribute }) => ({
      attribute,
      values: files.map((file) => file.partitionValues[table.physicalName(field)] || null),
    }));
  const locations = files.map(({ path, size }) => ({
    location: resolveLoggedPath(folder.location, path),
    size,
  }));
  const scan = parquetScan({
    paths: await localPaths(folder.storage, job, locations),
    columns: [
      ...wanted.filter(({ field }) => !table.partitionFields.includes(field)),
      ...stored,
      ...tracked.flatMap((each) => each.stored),
    ],
    storedName: (field) => table.physicalName(field),
    perFile: [...partitions, ...perFile, ...tracked.map(({ logged }) => logged)],
    fileIndex,
    rowIndex,
  });
  const live = await withoutDeletedRows(job, folder, files, scan, attributes);
  const read = new Set(scan.output);
  return project(
    live,
    output.map((attribute) =>
      read.has(attribute)
        ? passThrough(attribute)
        : {
            attribute,
            expression:
              tracked.find((each) => each.attribute === attribute)?.expression ??
              literal(null, attribute.type),
          },
    ),
  );
}
