import type { FileMetaData, SchemaElement, SchemaTree } from 'hyparquet';
import type { DataType } from '../../protocol/types.js';
import { nativeCast, quoteString, sqlType } from '../emit/quote.js';
import { pathList } from '../parquet/scan.js';
import { ACTION_TYPES } from './schema.js';
import type { ActionName, FileActionName } from './schema.js';

/** What a footer tells. Each writer, and each of its releases, has its own schema. */
export interface PartLayout {
  readonly schema: SchemaTree;
  /** The kinds of action that it may hold. */
  readonly actions: readonly ActionName[];
  readonly rowCount: number;
  readonly rowGroupCount: number;
}

/** One Parquet file of a checkpoint. */
export interface CheckpointPart extends PartLayout {
  readonly path: string;
}

export function layoutOf(metadata: FileMetaData, schema: SchemaTree): PartLayout {
  const actions = (Object.keys(ACTION_TYPES) as ActionName[]).filter((name) =>
    nodeAt(schema, [name]),
  );
  return {
    schema,
    actions,
    rowCount: Number(metadata.num_rows),
    rowGroupCount: metadata.row_groups.length,
  };
}

function nodeAt(schema: SchemaTree, path: readonly string[]): SchemaTree | undefined {
  return path.reduce<SchemaTree | undefined>(
    (node, name) => node?.children.find(({ element }) => element.name === name),
    schema,
  );
}

export function hasMember({ schema }: CheckpointPart, path: readonly string[]): boolean {
  return nodeAt(schema, path) !== undefined;
}

function extract(struct: string, name: string): string {
  return `struct_extract(${struct}, ${quoteString(name)})`;
}

function pathSql([column, ...members]: readonly string[]): string {
  return members.reduce(extract, `"${column}"`);
}

export function partRows({ path }: CheckpointPart): string {
  return `read_parquet(${pathList([path])}, hive_partitioning = false)`;
}

/** A nested column as `type`. What the file lacks reads as NULL. */
export function memberSql(part: CheckpointPart, path: readonly string[], type: DataType): string {
  if (!hasMember(part, path)) return nativeCast('NULL', type);
  if (type.kind !== 'struct') return `TRY_CAST(${pathSql(path)} AS ${sqlType(type)})`;
  const members = type.fields.map(
    ({ name, type: member }) => [name, memberSql(part, [...path, name], member)] as const,
  );
  // Some writers give an absent struct as one whose members are all NULL or empty.
  const first = members[0]![1];
  const isPresent =
    type.fields[0]!.type.kind === 'string' ? `${first} <> ''` : `${first} IS NOT NULL`;
  return `CASE WHEN ${isPresent} THEN ${structSql(members)} END`;
}

export function structSql(members: readonly (readonly [name: string, sql: string])[]): string {
  return `{${members.map(([name, sql]) => `${quoteString(name)}: ${sql}`).join(', ')}}`;
}

/** One statistic as JSON text; undefined for the kinds that JSON statistics leave out. */
function leafJson(
  sql: string,
  { type, converted_type: converted = 'JSON', logical_type: logical }: SchemaElement,
): string | undefined {
  if (type === 'INT96' || logical?.type === 'TIMESTAMP' || converted.startsWith('TIMESTAMP')) {
    const zone = logical?.type === 'TIMESTAMP' && !logical.isAdjustedToUTC ? '' : 'Z';
    return `CASE WHEN year(${sql}) BETWEEN 1 AND 9999 THEN strftime(CAST(${sql} AS TIMESTAMP), '"%Y-%m-%dT%H:%M:%S.%g${zone}"') END`;
  }
  if (type === 'FLOAT' || type === 'DOUBLE')
    return `CASE WHEN isfinite(${sql}) THEN CAST(${sql} AS VARCHAR) END`;
  const isBinary =
    type?.endsWith('BYTE_ARRAY') && !logical && converted !== 'UTF8' && converted !== 'DECIMAL';
  return isBinary
    ? undefined
    : `CASE WHEN ${sql} IS NOT NULL THEN CAST(to_json(${sql}) AS VARCHAR) END`;
}

function statisticsJson(sql: string, { element, children }: SchemaTree): string | undefined {
  if (children.length === 0) return leafJson(sql, element);
  const isVariant = children.some(
    (child) =>
      child.element.name === 'metadata' &&
      child.element.type === 'BYTE_ARRAY' &&
      !child.element.converted_type,
  );
  if (element.logical_type || element.converted_type || isVariant) return undefined;
  const members = children.flatMap((child) => {
    const json = statisticsJson(extract(sql, child.element.name), child);
    return json ? `${quoteString(`${JSON.stringify(child.element.name)}:`)} || ${json}` : [];
  });
  return members.length > 0
    ? `'{' || nullif(concat_ws(',', ${members.join(', ')}), '') || '}'`
    : undefined;
}

export const STRUCT_STATISTICS = ['add', 'stats_parsed'];

/** Each member of a file action, in the order of its type. Struct statistics are turned into JSON. */
export function fileMembers(
  part: CheckpointPart,
  action: FileActionName,
): [name: string, sql: string][] {
  return ACTION_TYPES[action].fields.map(({ name, type }) => {
    if (name === 'dataChange') return [name, 'false'];
    const sql = memberSql(part, [action, name], type);
    if (action === 'add' && name === 'partitionValues') return [name, `coalesce(${sql}, MAP {})`];
    const struct = name === 'stats' ? nodeAt(part.schema, STRUCT_STATISTICS) : undefined;
    const json = struct && statisticsJson(pathSql(STRUCT_STATISTICS), struct);
    return [name, json ? `coalesce(${sql}, ${json})` : sql];
  });
}

/** A value that takes reading every member of a file action, and so fails if one is damaged. */
export function digestSql(part: CheckpointPart, action: FileActionName): string {
  const held = fileMembers(part, action).filter(
    ([name]) => name === 'stats' || hasMember(part, [action, name]),
  );
  return `hash(${['0', ...held.map(([, sql]) => sql)].join(', ')})`;
}
