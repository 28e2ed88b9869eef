import { writeFile } from 'node:fs/promises';
import { serializeActions } from '../../protocol/actions.js';
import type { Action } from '../../protocol/actions.js';
import { property } from '../../protocol/properties.js';
import { hasBounds, indexedColumns } from '../../protocol/statistics.js';
import type { IndexedColumn } from '../../protocol/statistics.js';
import type { TableDefinition } from '../../protocol/table-definition.js';
import { BOOLEAN, field, fieldsOf, LONG, structOf } from '../../protocol/types.js';
import type { Field, StructType } from '../../protocol/types.js';
import { quoteString, sqlType } from '../emit/quote.js';
import { partitionValueSql, withNumbersQuoted } from '../file-filter.js';
import type { Job } from '../job.js';
import { pathList } from '../parquet/scan.js';
import { fileMembers, structSql } from './part.js';
import type { CheckpointPart } from './part.js';
import { selectFiles, slicesOf } from './read.js';
import { ACTION_TYPES, FILE_ACTIONS } from './schema.js';
import type { ActionName } from './schema.js';

export interface CheckpointContent {
  readonly table: TableDefinition;
  readonly columns: readonly ActionName[];
  readonly actions: readonly Action[];
  /** An older checkpoint, whose file actions are carried over unless superseded or expired. */
  readonly previous: readonly CheckpointPart[];
  readonly superseded: readonly string[];
  readonly tombstonesAfter: number;
}

/** Small enough that fetching one file's row decodes little else. */
const ROW_GROUP_ROWS = 32_768;
const BLOCK_ACTIONS = 4096;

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
  if (asStruct)
    members.push([
      'stats_parsed',
      `try(from_json(${withNumbersQuoted('"add".stats')}, ${quoteString(JSON.stringify(sqlType(statisticsType(table))))}))`,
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

function carriedOver(
  job: Job,
  { previous, superseded, tombstonesAfter }: CheckpointContent,
): string[] {
  return FILE_ACTIONS.filter((action) =>
    previous.some((part) => part.actions.includes(action)),
  ).flatMap((action) =>
    slicesOf(job, previous).map((slice) => {
      const files = selectFiles(
        previous,
        { action, superseded, slice },
        (part) => `${structSql(fileMembers(part, action))} AS "${action}"`,
      );
      return `FROM (${files})${action === 'remove' ? ` WHERE remove.deletionTimestamp > ${tombstonesAfter}` : ''}`;
    }),
  );
}

/** A query for the actions that are in memory. They go through a file, as they may be too many for a string. */
async function listed({ columns, actions }: CheckpointContent, path: string): Promise<string> {
  let longest = 0;
  function* blocks(): Generator<Buffer> {
    for (let start = 0; start < actions.length; start += BLOCK_ACTIONS) {
      const block = Buffer.from(serializeActions(actions.slice(start, start + BLOCK_ACTIONS)));
      longest = Math.max(longest, block.length);
      yield block;
    }
  }
  await writeFile(path, blocks());
  const types = structSql(columns.map((name) => [name, quoteString(sqlType(ACTION_TYPES[name]))]));
  return `FROM read_json(${pathList([path])}, columns = ${types}, format = 'newline_delimited', hive_partitioning = false, maximum_object_size = ${longest + 1})`;
}

/** Writes a checkpoint or a sidecar into a staging folder, and gives its number of actions. */
export async function writeCheckpointFile(
  job: Job,
  content: CheckpointContent,
  path: string,
): Promise<number> {
  const queries = [await listed(content, `${path}.json`), ...carriedOver(job, content)].map(
    (query) => `(${query})`,
  );
  const rows = `SELECT * REPLACE (${addColumn(content.table)} AS "add") FROM (${queries.join(' UNION ALL BY NAME ')})`;
  const keepsOrder = slicesOf(job, content.previous).length === 1;
  // No dictionaries: Fabric has refused checkpoints that were not plainly encoded.
  const options = `FORMAT parquet, COMPRESSION snappy, DICTIONARY_SIZE_LIMIT 0, ROW_GROUP_SIZE ${ROW_GROUP_ROWS}, PRESERVE_ORDER ${keepsOrder}`;
  const [[count]] = (await job.query(`COPY (${rows}) TO ${quoteString(path)} (${options})`, [
    LONG,
  ])) as [[bigint]];
  return Number(count);
}
