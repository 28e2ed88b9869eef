import { allOf, call } from '../../engine/functions/registry.js';
import type { Job } from '../../engine/job.js';
import { loadColumns } from '../../engine/values/load.js';
import { SiltError } from '../../errors.js';
import type { CommitTime } from '../../log/history.js';
import type { Snapshot } from '../../log/snapshot.js';
import { decodePath } from '../../protocol/actions.js';
import type { Action, RemoveFile } from '../../protocol/actions.js';
import type { RowPositions } from '../../protocol/deletion-vector.js';
import type { TableDefinition } from '../../protocol/table-definition.js';
import { field, INT, LONG, STRING, TIMESTAMP } from '../../protocol/types.js';
import { collatedColumns } from '../../sql/collations.js';
import type { CollatedSource } from '../../sql/collations.js';
import { attributesFor, column, newAttribute } from '../../sql/expression.js';
import { join, select, unionAll } from '../../sql/plan.js';
import type { Plan } from '../../sql/plan.js';
import { mapConcurrently, PARALLEL_REQUESTS } from '../../storage/concurrency.js';
import { readDeletionVector } from '../deletion-vectors.js';
import { readDataFiles, rowAttributes } from '../read-files.js';
import type { DataFile } from '../read-files.js';

type TableFolder = Pick<Snapshot, 'storage' | 'location'>;

export const CHANGE_TYPE = field('_change_type', STRING);

interface TimedCommit extends CommitTime {
  readonly actions: readonly Action[];
}

/** A file that holds some of a commit's changes. */
export interface FeedFile {
  readonly commit: CommitTime;
  readonly file: DataFile;
  /** Absent for change data, which stores a type with each row. */
  readonly type?: 'insert' | 'delete';
  /** The file on the other side of the commit, if it stays and only its deletion vector changes. */
  readonly counterpart?: DataFile;
}

/** Some writers rewrite files in a MERGE that changes no row, and record no change data. */
function isIdleMerge({ commitInfo }: Action): boolean {
  const counts = ['Inserted', 'Updated', 'Deleted'].map(
    (what) => commitInfo?.operationMetrics?.[`numTargetRows${what}`],
  );
  return commitInfo?.operation === 'MERGE' && counts.every((count) => count === '0');
}

function asDataFile(removed: RemoveFile): DataFile {
  const { partitionValues, size } = removed;
  if (partitionValues && size !== undefined) return { ...removed, partitionValues, size };
  throw new SiltError(
    'DELTA_REMOVE_FILE_CDC_MISSING_EXTENDED_METADATA',
    `The log removes ${removed.path} without its size and partition values, so its rows cannot be read as changes.`,
  );
}

export function feedFiles(commit: TimedCommit): FeedFile[] {
  const { actions } = commit;
  const recorded = actions.flatMap(({ cdc }) => (cdc ? { commit, file: cdc } : []));
  if (recorded.length > 0 || actions.some(isIdleMerge)) return recorded;
  const byPath = (files: DataFile[]): Map<string, DataFile> =>
    new Map(files.map((file) => [decodePath(file.path), file]));
  const added = byPath(actions.flatMap(({ add }) => (add?.dataChange ? add : [])));
  const removed = byPath(
    actions.flatMap(({ remove }) => (remove?.dataChange ? asDataFile(remove) : [])),
  );
  return [
    ...Array.from(removed, ([path, file]): FeedFile => ({
      commit,
      file,
      type: 'delete',
      counterpart: added.get(path),
    })),
    ...Array.from(added, ([path, file]): FeedFile => ({
      commit,
      file,
      type: 'insert',
      counterpart: removed.get(path),
    })),
  ];
}

/** The rows that are live in a file, but hidden in its counterpart. */
async function differingRows(
  { storage, location }: TableFolder,
  { file, counterpart }: FeedFile,
): Promise<RowPositions> {
  if (!counterpart?.deletionVector) return new Float64Array();
  const hidden = await readDeletionVector(storage, location, counterpart.deletionVector);
  if (!file.deletionVector) return hidden;
  const own = await readDeletionVector(storage, location, file.deletionVector);
  let next = 0;
  return hidden.filter((position) => {
    while (own[next]! < position) next++;
    return own[next] !== position;
  });
}

/** The changes in some files: the table's columns, the feed's three, then each row's place among `files` and in its file. */
export function feedRows(
  job: Job,
  folder: TableFolder,
  table: TableDefinition,
  all: readonly FeedFile[],
): Plan {
  const attributes = rowAttributes(table);
  const type = newAttribute(CHANGE_TYPE.name, CHANGE_TYPE.type);
  const version = newAttribute('_commit_version', LONG);
  const timestamp = newAttribute('_commit_timestamp', TIMESTAMP);
  const place = newAttribute('place', INT);
  const output = [...attributes.columns, type, version, timestamp, place, attributes.rowIndex];
  const placed = all.map((file, index) => ({ ...file, index }));

  const read = (files: typeof placed, needed: ReadonlySet<number>): Promise<Plan> => {
    const isStored = files[0]?.type === undefined;
    return readDataFiles(
      job,
      folder,
      files.map(({ file }) => file),
      attributes,
      {
        needed,
        stored: isStored ? [{ attribute: type, field: CHANGE_TYPE }] : [],
        perFile: [
          ...(isStored ? [] : [{ attribute: type, values: files.map((file) => file.type!) }]),
          { attribute: version, values: files.map(({ commit }) => String(commit.version)) },
          {
            attribute: timestamp,
            values: files.map(({ commit }) => new Date(commit.timestamp).toISOString()),
          },
          { attribute: place, values: files.map(({ index }) => String(index)) },
        ],
      },
    );
  };
  const readDifferences = async (needed: ReadonlySet<number>): Promise<Plan[]> => {
    const staying = placed.filter(({ counterpart }) => counterpart);
    const found = await mapConcurrently(staying, PARALLEL_REQUESTS, async (each) => ({
      each,
      rows: await differingRows(folder, each),
    }));
    const differing = found.filter(({ rows }) => rows.length > 0);
    if (differing.length === 0) return [];
    const locator = [attributes.fileIndex, attributes.rowIndex];
    const batches = differing.map(({ rows }, index) => [
      new Int32Array(rows.length).fill(index),
      BigInt64Array.from(rows, BigInt),
    ]);
    const wanted = (await loadColumns(job, attributesFor(locator), batches)).plan();
    const files = differing.map(({ each }) => ({
      ...each,
      file: { ...each.file, deletionVector: undefined },
    }));
    const same = locator.map((attribute, index) =>
      call('=', column(attribute), column(wanted.output[index]!)),
    );
    return [
      join(
        'semi',
        await read(files, new Set([...needed, ...locator.map(({ id }) => id)])),
        wanted,
        allOf(same),
      ),
    ];
  };
  const source: CollatedSource = {
    collated: collatedColumns(table.schema.fields, attributes.columns),
    label: `changes of ${folder.location}`,
    async open({ needed }) {
      const parts = [
        await read(
          placed.filter((file) => !file.type),
          needed,
        ),
        await read(
          placed.filter((file) => file.type && !file.counterpart),
          needed,
        ),
        ...(await readDifferences(needed)),
      ];
      return { plan: { ...unionAll(parts.map((part) => select(part, output))), output } };
    },
  };
  return { kind: 'scan', source, output };
}

/** The changes that some commits made, read under one definition of the table. */
export function changedRows(
  job: Job,
  folder: TableFolder,
  table: TableDefinition,
  commits: readonly TimedCommit[],
): Plan {
  const rows = feedRows(job, folder, table, commits.flatMap(feedFiles));
  return select(rows, rows.output.slice(0, -2));
}
