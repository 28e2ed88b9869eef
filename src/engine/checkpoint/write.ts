import { randomUUID } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { serializeActions } from '../../protocol/actions.js';
import type { Action } from '../../protocol/actions.js';
import { property } from '../../protocol/properties.js';
import { hasBounds, indexedColumns } from '../../protocol/statistics.js';
import type { IndexedColumn } from '../../protocol/statistics.js';
import type { TableDefinition } from '../../protocol/table-definition.js';
import { BOOLEAN, field, fieldsOf, LONG, structOf } from '../../protocol/types.js';
import type { Field, StructType } from '../../protocol/types.js';
import { onDisk } from '../../storage/local.js';
import { quoteString, sqlType } from '../emit/quote.js';
import { exactJson, partitionValueSql } from '../file-filter.js';
import type { Job } from '../job.js';
import { readFooter, rowCountOf } from '../parquet/footer.js';
import type { Footer } from '../parquet/footer.js';
import { pathList } from '../parquet/scan.js';
import { assemble } from './assemble.js';
import { fileMembers, structSql } from './part.js';
import { slicesOf } from './read.js';
import type { Slice } from './read.js';
import { carriedSql, heldBy, reusableGroups } from './reuse.js';
import type { OlderCheckpoint } from './reuse.js';
import { ACTION_TYPES, FILE_ACTIONS } from './schema.js';
import type { ActionName } from './schema.js';

export interface CheckpointContent extends OlderCheckpoint {
  readonly table: TableDefinition;
  readonly columns: readonly ActionName[];
  readonly tableActions: readonly Action[];
  readonly fileActions: readonly Action[];
}

export interface CheckpointFile {
  readonly localPath: string;
  readonly rowCount: number;
}

const BLOCK_ACTIONS = 4096;
const GROUP_ROWS = { least: 4096, most: 32_768 };
/** Files times the columns that have statistics. */
const GROUP_CELLS = 2 ** 18;

/** Few enough that encoding a row group takes little memory, and fetching one file decodes little else. */
function groupRows(table: TableDefinition): number {
  const rows = Math.floor(GROUP_CELLS / indexedColumns(table).length);
  return Math.min(Math.max(rows, GROUP_ROWS.least), GROUP_ROWS.most);
}

/** Nests leaf columns back into the structs that they came from. */
function nested(leaves: readonly IndexedColumn[], depth = 0): Field[] {
  const groups = new Map<string, IndexedColumn[]>();
  for (const leaf of leaves) {
    const name = leaf.physicalPath[depth]!;
    if (!groups.get(name)?.push(leaf)) groups.set(name, [leaf]);
  }
  return Array.from(groups, ([name, group]) =>
    field(
      name,
      group[0]!.physicalPath.length === depth + 1
        ? group[0]!.type
        : structOf(nested(group, depth + 1)),
    ),
  );
}

function statisticsType(table: TableDefinition): StructType {
  const leaves = indexedColumns(table);
  const bounds = structOf(nested(leaves.filter(({ type }) => hasBounds(type))));
  const nullCount = structOf(nested(leaves.map((leaf) => ({ ...leaf, type: LONG }))));
  const members = fieldsOf({
    numRecords: LONG,
    minValues: bounds,
    maxValues: bounds,
    nullCount,
    tightBounds: BOOLEAN,
  });
  return structOf(members.filter(({ type }) => type.kind !== 'struct' || type.fields.length > 0));
}

/** The `add` column with its statistics in the forms that the table asks for. */
function addColumn(table: TableDefinition): string {
  const asJson = property(table.metadata, 'delta.checkpoint.writeStatsAsJson');
  const asStruct = property(table.metadata, 'delta.checkpoint.writeStatsAsStruct');
  if (asJson && !asStruct) return '"add"';
  const members = ACTION_TYPES.add.fields
    .filter(({ name }) => asJson || name !== 'stats')
    .map(({ name }): [string, string] => [name, `"add".${name}`]);
  const types = indexedColumns(table).map(({ type }) => type);
  if (asStruct)
    members.push([
      'stats_parsed',
      `try(from_json(${exactJson('"add".stats', types)}, ${quoteString(JSON.stringify(sqlType(statisticsType(table))))}))`,
    ]);
  if (asStruct && table.partitionFields.length > 0) {
    const values = table.partitionFields.map((column): [string, string] => {
      const name = table.physicalName(column);
      return [name, partitionValueSql(`"add".partitionValues[${quoteString(name)}]`, column.type)];
    });
    members.push(['partitionValues_parsed', structSql(values)]);
  }
  return `CASE WHEN "add" IS NOT NULL THEN ${structSql(members)} END`;
}

/** A query for actions that are in memory. They go through a file, as they may be too many for a string. */
async function listed(
  columns: readonly ActionName[],
  actions: readonly Action[],
  path: string,
): Promise<string> {
  let longest = 0;
  function* blocks(): Generator<Buffer> {
    for (let start = 0; start < actions.length; start += BLOCK_ACTIONS) {
      const some = actions.slice(start, start + BLOCK_ACTIONS).map(withoutDataChange);
      const block = Buffer.from(serializeActions(some));
      longest = Math.max(longest, block.length);
      yield block;
    }
  }
  await onDisk('write', path, () => writeFile(path, blocks()));
  const types = structSql(columns.map((name) => [name, quoteString(sqlType(ACTION_TYPES[name]))]));
  return `FROM read_json(${pathList([path])}, columns = ${types}, format = 'newline_delimited', hive_partitioning = false, maximum_object_size = ${longest + 1})`;
}

function withoutDataChange(action: Action): Action {
  const { add, remove } = action;
  if (add) return { add: { ...add, dataChange: false } };
  return remove ? { remove: { ...remove, dataChange: false } } : action;
}

/** One Parquet file on the way to a checkpoint. */
interface Piece {
  readonly columns: readonly ActionName[];
  readonly actions: readonly Action[];
  /** The rows of the older checkpoint whose actions it carries over. */
  readonly slices: readonly (Slice | undefined)[];
  /** Without an order, the slices are encoded side by side. */
  readonly ordered?: boolean;
}

async function writePiece(
  job: Job,
  content: CheckpointContent,
  folder: string,
  { columns, actions, slices, ordered }: Piece,
): Promise<Footer> {
  const path = `${folder}/${randomUUID()}.parquet`;
  const carried = heldBy(content, columns).flatMap((action) =>
    slices.map((slice) =>
      carriedSql(
        content,
        action,
        slice,
        (part) => `${structSql(fileMembers(part, action))} AS "${action}"`,
      ),
    ),
  );
  const all = [...carried, await listed(columns, actions, `${path}.json`)].map(
    (query) => `(${query})`,
  );
  const shown = columns.map(
    (name) => `${name === 'add' ? addColumn(content.table) : `"${name}"`} AS "${name}"`,
  );
  const rows = `SELECT ${shown.join(', ')} FROM (${all.join(' UNION ALL BY NAME ')})`;
  // No dictionaries: Fabric has refused checkpoints that were not plainly encoded.
  const options = `FORMAT parquet, COMPRESSION snappy, DICTIONARY_SIZE_LIMIT 0, ROW_GROUP_SIZE ${groupRows(content.table)}`;
  await job.query(`COPY (${rows}) TO ${quoteString(path)} (${options})`, [], { ordered });
  return readFooter(path)!;
}

/** Writes a checkpoint or a sidecar into a staging folder. */
export async function writeCheckpointFile(
  job: Job,
  content: CheckpointContent,
  folder: string,
): Promise<CheckpointFile> {
  const { columns, tableActions, fileActions, previous } = content;
  const write = (piece: Piece): Promise<Footer> => writePiece(job, content, folder, piece);
  // The table's actions get a row group to themselves, since each checkpoint replaces them.
  const head = await write({ columns, actions: tableActions, slices: [] });
  const { intact, others } = await reusableGroups(job, content, head, groupRows(content.table));
  const slices = others ?? slicesOf(job, previous);
  const pieces: [Footer, ...Footer[]] = [head, { ...head, rowGroups: intact }];
  for (const name of FILE_ACTIONS) {
    const actions = fileActions.filter((action) => action[name]);
    if (actions.length + heldBy(content, [name]).length === 0) continue;
    const ordered = others !== undefined || slices.length === 1;
    pieces.push(await write({ columns: [name], actions, slices, ordered }));
  }
  const localPath = `${folder}/checkpoint.parquet`;
  await assemble(localPath, pieces);
  return { localPath, rowCount: rowCountOf(pieces.flatMap(({ rowGroups }) => rowGroups)) };
}
