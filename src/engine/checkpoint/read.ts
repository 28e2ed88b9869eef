import { parseAction } from '../../protocol/actions.js';
import type { Action } from '../../protocol/actions.js';
import { DOUBLE, isIntegral, isNested, LONG, mapOf, STRING } from '../../protocol/types.js';
import type { DataType } from '../../protocol/types.js';
import { nativeCast, quoteString, stringList } from '../emit/quote.js';
import { figuresOf } from '../figures.js';
import { factsSql } from '../file-filter.js';
import type { FileFact } from '../file-filter.js';
import type { Job } from '../job.js';
import { decodeChunk } from '../values/decode.js';
import type { Value } from '../values/decode.js';
import {
  digestSql,
  fileMembers,
  hasMember,
  memberSql,
  partRows,
  STRUCT_STATISTICS,
  structSql,
} from './part.js';
import type { CheckpointPart } from './part.js';
import { ACTION_TYPES } from './schema.js';
import type { FileActionName } from './schema.js';

/** A row's position is its part's index times this, plus its number in the part. */
const PART_STRIDE = 2 ** 32;
const MIN_SLICE_ROWS = 50_000;
const MAX_SLICES = 4;

/** Rows by position: a list, or a query that gives them. */
export type Positions = readonly number[] | { readonly sql: string };

/** The rows to read of a part. The end is exclusive. */
export type Slice = (part: CheckpointPart) => readonly [start: number, end: number];

interface FileSelection {
  readonly slice?: Slice;
  readonly action: FileActionName;
  readonly positions?: Positions;
  /** The `fileKey`s to leave out. */
  readonly superseded?: readonly string[];
  /** Leaves out the tombstones up to this time. */
  readonly removedAfter?: number;
}

export interface FileTotals {
  readonly count: number;
  readonly bytes: number;
  /** Live rows. Undefined unless every file's statistics say. */
  readonly rows: number | undefined;
}

function fileKeySql(part: CheckpointPart, action: FileActionName): string {
  const text = (...path: string[]): string => memberSql(part, [action, ...path], STRING);
  const path = text('path');
  const vector = `chr(10) || nullif(${text('deletionVector', 'storageType')}, '') || ${text('deletionVector', 'pathOrInlineDv')} || coalesce('@' || ${text('deletionVector', 'offset')}, '')`;
  return `concat(CASE WHEN contains(${path}, '%') THEN coalesce(try(url_decode(${path})), ${path}) ELSE ${path} END, ${vector})`;
}

/** The engine gives each row group to one thread, so a part with huge groups is read as several ranges. */
export function slicesOf(job: Job, parts: readonly CheckpointPart[]): (Slice | undefined)[] {
  const largest = parts.reduce(
    (most, part) => Math.max(most, part.rowCount / (part.rowGroupCount || 1)),
    0,
  );
  const count = Math.min(job.engine.threads, MAX_SLICES, Math.ceil(largest / MIN_SLICE_ROWS));
  if (count <= 1) return [undefined];
  return Array.from({ length: count }, (_, index): Slice => ({ rowCount }) => [
    Math.floor((rowCount * index) / count),
    Math.floor((rowCount * (index + 1)) / count),
  ]);
}

function rowConditions(
  part: CheckpointPart,
  firstPosition: number,
  { action, positions, slice, removedAfter }: FileSelection,
): string[] {
  if (!part.actions.includes(action)) return ['false'];
  if (positions && !('sql' in positions)) {
    const rows = positions
      .map((position) => position - firstPosition)
      .filter((row) => row >= 0 && row < PART_STRIDE);
    return [rows.length > 0 ? `file_row_number IN (${rows.join(', ')})` : 'false'];
  }
  // Any member tells the kinds of row apart, and an add's size is far quicker to read than its path.
  const conditions = [
    `${action === 'add' ? memberSql(part, ['add', 'size'], LONG) : memberSql(part, ['remove', 'path'], STRING)} IS NOT NULL`,
  ];
  if (positions) conditions.push(`file_row_number + ${firstPosition} IN (${positions.sql})`);
  if (removedAfter !== undefined)
    conditions.push(`${memberSql(part, ['remove', 'deletionTimestamp'], LONG)} > ${removedAfter}`);
  if (slice) {
    const [start, end] = slice(part);
    conditions.push(`file_row_number >= ${start} AND file_row_number < ${end}`);
  }
  return conditions;
}

/** A query over the chosen file actions of all parts. `columns` is also given the row's position. */
export function selectFiles(
  parts: readonly CheckpointPart[],
  selection: FileSelection,
  columns: (part: CheckpointPart, position: string) => string,
): string {
  const { action, superseded = [] } = selection;
  const chosen = parts.map((part, index) => ({
    part,
    first: index * PART_STRIDE,
    conditions: rowConditions(part, index * PART_STRIDE, selection),
  }));
  const useful = chosen.filter(({ conditions }) => conditions[0] !== 'false');
  const selects = (useful.length > 0 ? useful : chosen.slice(0, 1)).map(
    ({ part, first, conditions }) => {
      if (superseded.length > 0)
        conditions.push(`${fileKeySql(part, action)} NOT IN (FROM superseded)`);
      return `SELECT ${columns(part, `(file_row_number + ${first})`)} FROM ${partRows(part)} WHERE ${conditions.join(' AND ')}`;
    },
  );
  const keys =
    superseded.length > 0 ? `WITH superseded AS (SELECT unnest(${stringList(superseded)})) ` : '';
  return keys + selects.join(' UNION ALL ');
}

/** Everything in a part but its files. */
export async function readTableActions(job: Job, part: CheckpointPart): Promise<Action[]> {
  const names = part.actions.filter((name) => name !== 'add' && name !== 'remove');
  const found = await Promise.all(
    names.map((name) => {
      const type = ACTION_TYPES[name];
      const key = type.fields[0]!;
      // There is one protocol and one metaData, and writers put them first.
      const limit = name === 'protocol' || name === 'metaData' ? ' LIMIT 1' : '';
      const sql = `SELECT to_json(${structSql([[name, memberSql(part, [name], type)]])}) FROM ${partRows(part)} WHERE ${memberSql(part, [name, key.name], key.type)} IS NOT NULL${limit}`;
      return job.query(sql, [STRING]);
    }),
  );
  return found.flat().map(([line]) => parseAction(line as string));
}

/** Numbers cross as doubles and nested values as JSON, which are the quickest to decode. */
function transferType(type: DataType): DataType {
  return isNested(type) ? STRING : isIntegral(type) ? DOUBLE : type;
}

/** Neighbouring files tend to share partition values and tags, so they share the objects too. */
function nestedParser(name: string): (json: Value) => unknown {
  const dropNulls =
    name === 'deletionVector'
      ? (_: string, value: unknown): unknown => value ?? undefined
      : undefined;
  let lastJson: Value = null;
  let last: unknown;
  return (json) =>
    json === lastJson ? last : (last = JSON.parse((lastJson = json) as string, dropNulls));
}

export async function visitFiles<A extends FileActionName>(
  job: Job,
  parts: readonly CheckpointPart[],
  selection: FileSelection & { readonly action: A },
  visit: (file: NonNullable<Action[A]>, position: number) => void,
): Promise<void> {
  const { action } = selection;
  // Each column takes time to plan, and most checkpoints have no value in many of them.
  const fields = ACTION_TYPES[action].fields.filter(
    ({ name }) =>
      name === 'dataChange' ||
      name === 'stats' ||
      parts.some((part) => hasMember(part, [action, name])),
  );
  const sql = selectFiles(parts, selection, (part, position) => {
    const members = new Map(fileMembers(part, action));
    const values = fields.map(({ name, type }) =>
      isNested(type)
        ? `CASE WHEN ${members.get(name)} IS NOT NULL THEN to_json(${members.get(name)}) END`
        : nativeCast(members.get(name)!, transferType(type)),
    );
    return [...values, nativeCast(position, DOUBLE)].join(', ');
  });
  const types = [...fields.map(({ type }) => transferType(type)), DOUBLE];
  const parsers = fields.map(({ name, type }) => (isNested(type) ? nestedParser(name) : undefined));
  for await (const chunk of job.chunks(sql)) {
    const columns = decodeChunk(chunk, types);
    columns.at(-1)!.forEach((position, row) => {
      const file: Record<string, unknown> = {};
      for (let index = 0; index < fields.length; index++) {
        const value = columns[index]![row]!;
        if (value !== null)
          file[fields[index]!.name] = parsers[index] ? parsers[index]!(value) : value;
      }
      if (action === 'add') file.partitionValues ??= {};
      visit(file as unknown as NonNullable<Action[A]>, position as number);
    });
  }
}

/** A file's statistics as JSON, or NULL if they need no parsing because the facts are there as a struct. */
function neededJson(part: CheckpointPart, facts: readonly FileFact[]): string {
  const json = memberSql(part, ['add', 'stats'], STRING);
  const areTyped = facts.every(
    (fact) => fact.kind === 'partition' || hasMember(part, [...STRUCT_STATISTICS, ...fact.path]),
  );
  if (!areTyped) return json;
  return `CASE WHEN ${memberSql(part, [...STRUCT_STATISTICS, 'numRecords'], LONG)} IS NULL THEN ${json} END`;
}

/** A query for each live file's `position`, and a column for each fact. */
export function checkpointFactsSql(
  job: Job,
  parts: readonly CheckpointPart[],
  facts: readonly FileFact[],
): string {
  const columns = (part: CheckpointPart, position: string): string => {
    const given = facts.map((fact, index) => {
      const value =
        fact.kind === 'partition'
          ? `map_extract_value(${memberSql(part, ['add', 'partitionValues'], mapOf(STRING, STRING))}, ${quoteString(fact.name)})`
          : memberSql(part, [...STRUCT_STATISTICS, ...fact.path], fact.attribute.type);
      return `${value} AS given${index}`;
    });
    return [`${position} AS position`, `${neededJson(part, facts)} AS stats`, ...given].join(', ');
  };
  return slicesOf(job, parts)
    .map((slice) => factsSql(selectFiles(parts, { action: 'add', slice }, columns), facts))
    .join(' UNION ALL ');
}

export async function sumFiles(
  job: Job,
  parts: readonly CheckpointPart[],
  selection: Omit<FileSelection, 'action'>,
  { withRows }: { readonly withRows: boolean },
): Promise<FileTotals> {
  const files = selectFiles(parts, { ...selection, action: 'add' }, (part) => {
    const long = (...path: string[]): string => memberSql(part, ['add', ...path], LONG);
    const logged = `TRY_CAST(try(json_extract_string(${memberSql(part, ['add', 'stats'], STRING)}, '/numRecords')) AS BIGINT)`;
    const rows = `coalesce(${long('stats_parsed', 'numRecords')}, ${logged}) - coalesce(${long('deletionVector', 'cardinality')}, 0)`;
    return `${long('size')} AS size, ${withRows ? rows : nativeCast('NULL', LONG)} AS live`;
  });
  const terms = {
    count: 'count(*)',
    bytes: 'coalesce(sum(size), 0)',
    rows: 'CASE WHEN count(live) = count(*) THEN coalesce(sum(live), 0) END',
  };
  const { count, bytes, rows } = await figuresOf(job, terms, `(${files})`);
  return { count, bytes, rows: rows ?? undefined };
}

/** Reads every member of every `add`, for the failure alone. */
export async function decodeAllFiles(job: Job, parts: readonly CheckpointPart[]): Promise<void> {
  const hashes = selectFiles(
    parts,
    { action: 'add' },
    (part) => `${digestSql(part, 'add')} AS digest`,
  );
  await job.query(`SELECT bit_xor(digest) FROM (${hashes})`);
}
