import { parseAction } from '../../protocol/actions.js';
import type { Action } from '../../protocol/actions.js';
import { DOUBLE, isIntegral, isNested, LONG, mapOf, STRING } from '../../protocol/types.js';
import type { DataType } from '../../protocol/types.js';
import { nativeCast, quoteString, stringList } from '../emit/quote.js';
import { factsSql } from '../file-filter.js';
import type { FileFact } from '../file-filter.js';
import type { Job } from '../job.js';
import { decodeChunk } from '../values/decode.js';
import type { Value } from '../values/decode.js';
import { fileMembers, memberSql, nodeAt, partRows, STRUCT_STATISTICS, structSql } from './part.js';
import type { CheckpointPart } from './part.js';
import { ACTION_TYPES, TABLE_ACTIONS } from './schema.js';
import type { FileActionName } from './schema.js';

/** A row's position is its part's index times this, plus its number in the part. */
const PART_STRIDE = 2 ** 32;

/** Rows by position: a list, or a query that gives them. */
export type Positions = readonly number[] | { readonly sql: string };

export interface FileSelection {
  readonly action: FileActionName;
  readonly positions?: Positions;
  /** The `fileKey`s to leave out. */
  readonly superseded?: readonly string[];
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

/** A query over the chosen file actions of all parts. `columns` is also given the row's position. */
export function selectFiles(
  parts: readonly CheckpointPart[],
  { action, positions, superseded = [] }: FileSelection,
  columns: (part: CheckpointPart, position: string) => string,
): string {
  const selects = parts.flatMap((part, index) => {
    const position = `(file_row_number + ${index * PART_STRIDE})`;
    // Any member tells the kinds of row apart, and an add's size is far quicker to read than its path.
    const conditions = [
      action === 'add'
        ? `${memberSql(part, ['add', 'size'], LONG)} IS NOT NULL`
        : `${memberSql(part, ['remove', 'path'], STRING)} IS NOT NULL`,
    ];
    if (positions && 'sql' in positions) conditions.push(`${position} IN (${positions.sql})`);
    else if (positions) {
      const rows = positions
        .filter((wanted) => Math.floor(wanted / PART_STRIDE) === index)
        .map((wanted) => wanted % PART_STRIDE);
      if (rows.length === 0) return [];
      conditions.push(`file_row_number IN (${rows.join(', ')})`);
    }
    if (superseded.length > 0)
      conditions.push(`${fileKeySql(part, action)} NOT IN (FROM superseded)`);
    return `SELECT ${columns(part, position)} FROM ${partRows(part)} WHERE ${conditions.join(' AND ')}`;
  });
  const keys =
    superseded.length > 0 ? `WITH superseded AS (SELECT unnest(${stringList(superseded)})) ` : '';
  return keys + selects.join(' UNION ALL ');
}

/** Everything in a part but its files. */
export async function readTableActions(job: Job, part: CheckpointPart): Promise<Action[]> {
  const names = [...TABLE_ACTIONS, 'sidecar' as const].filter((name) =>
    nodeAt(part.schema, [name]),
  );
  if (names.length === 0) return [];
  const selects = names.map((name) => {
    const type = ACTION_TYPES[name];
    const key = type.fields[0]!;
    return `SELECT to_json(${structSql([[name, memberSql(part, [name], type)]])}) FROM ${partRows(part)} WHERE ${memberSql(part, [name, key.name], key.type)} IS NOT NULL`;
  });
  return (await job.query(selects.join(' UNION ALL '), [STRING])).map(([line]) =>
    parseAction(line as string),
  );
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
  const { fields } = ACTION_TYPES[selection.action];
  const sql = selectFiles(parts, selection, (part, position) => {
    const members = fileMembers(part, selection.action).map(([, member], index) => {
      const { type } = fields[index]!;
      return isNested(type)
        ? `CASE WHEN ${member} IS NOT NULL THEN to_json(${member}) END`
        : nativeCast(member, transferType(type));
    });
    return [...members, nativeCast(position, DOUBLE)].join(', ');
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
      if (selection.action === 'add') file.partitionValues ??= {};
      visit(file as unknown as NonNullable<Action[A]>, position as number);
    });
  }
}

/** A query with each live file's `position`, and a column for each fact. */
export function checkpointFactsSql(
  parts: readonly CheckpointPart[],
  facts: readonly FileFact[],
): string {
  const source = selectFiles(parts, { action: 'add' }, (part, position) => {
    const known = facts.map((fact, index) => {
      const value =
        fact.kind === 'partition'
          ? `map_extract_value(${memberSql(part, ['add', 'partitionValues'], mapOf(STRING, STRING))}, ${quoteString(fact.name)})`
          : memberSql(part, [...STRUCT_STATISTICS, ...fact.path], fact.attribute.type);
      return `${value} AS given${index}`;
    });
    return [
      `${position} AS position`,
      `${memberSql(part, ['add', 'stats'], STRING)} AS stats`,
      ...known,
    ].join(', ');
  });
  return factsSql(source, facts);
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
  const totals = [
    'count(*)',
    'coalesce(sum(size), 0)',
    'CASE WHEN count(live) = count(*) THEN coalesce(sum(live), 0) END',
  ];
  const sql = `SELECT ${totals.map((total) => nativeCast(total, DOUBLE)).join(', ')} FROM (${files})`;
  const [[count, bytes, rows]] = (await job.query(sql, [DOUBLE, DOUBLE, DOUBLE])) as [
    [number, number, number | null],
  ];
  return { count, bytes, rows: rows ?? undefined };
}

/** Reads every member of every `add`, for the failure alone. */
export async function decodeAllFiles(job: Job, parts: readonly CheckpointPart[]): Promise<void> {
  const hashes = selectFiles(
    parts,
    { action: 'add' },
    (part) => `hash(${structSql(fileMembers(part, 'add'))}) AS digest`,
  );
  await job.query(`SELECT bit_xor(digest) FROM (${hashes})`);
}
