import type { DataType } from '../../protocol/types.js';
import { nativeCast, quoteString, sqlType } from '../emit/quote.js';
import { leavesOf, rowCountOf } from '../parquet/footer.js';
import type { Footer, SchemaElement, SchemaNode } from '../parquet/footer.js';
import { describeLeaves, PHYSICAL } from '../parquet/pages/format.js';
import { pathList } from '../parquet/scan.js';
import { leafType } from '../parquet/stored-types.js';
import { ACTION_TYPES } from './schema.js';
import type { ActionName, FileActionName } from './schema.js';

/** What a footer tells. Each writer, and each of its releases, has its own schema. */
export interface PartLayout {
  readonly schema: SchemaNode;
  /** The kinds of action that it may hold. */
  readonly actions: readonly ActionName[];
  readonly rowCount: number;
  readonly rowGroupCount: number;
}

/** One Parquet file of a checkpoint. */
export interface CheckpointPart extends PartLayout {
  readonly path: string;
}

/**
 * A schema without the actions, and the members of `add`, that the footer shows to hold no value.
 * That is most of a typical checkpoint's columns, and each costs time to read even so.
 */
function withoutEmptyColumns({ schema, rowGroups }: Footer): SchemaNode {
  const filled = new Set(
    leavesOf(schema).filter((_, position) =>
      rowGroups.some(
        ({ chunks }) => chunks[position]!.field_12?.field_3 !== chunks[position]!.field_5,
      ),
    ),
  );
  const filledIn = ({ children }: SchemaNode): SchemaNode[] =>
    children.filter((child) => leavesOf(child).some((leaf) => filled.has(leaf)));
  const children = filledIn(schema).map((action) =>
    action.name === 'add' ? { ...action, children: filledIn(action) } : action,
  );
  return { ...schema, children };
}

/** Each chunk repeats its column's path. A damaged name would else read as a column that is absent. */
export function hasSoundNames({ schema, rowGroups: [group] }: Footer): boolean {
  if (!group) return true;
  const leaves = describeLeaves(schema);
  return (
    leaves.length === group.chunks.length &&
    leaves.every(({ path }, position) => {
      const repeated = group.chunks[position]?.field_3;
      return !repeated || Buffer.concat(repeated).equals(Buffer.concat(path));
    })
  );
}

export function layoutOf(footer: Footer): PartLayout {
  const schema = withoutEmptyColumns(footer);
  return {
    schema,
    actions: (Object.keys(ACTION_TYPES) as ActionName[]).filter((name) => childNamed(schema, name)),
    rowCount: rowCountOf(footer.rowGroups),
    rowGroupCount: footer.rowGroups.length,
  };
}

export function childNamed(node: SchemaNode | undefined, name: string): SchemaNode | undefined {
  return node?.children.find((child) => child.name === name);
}

function nodeAt(schema: SchemaNode, path: readonly string[]): SchemaNode | undefined {
  return path.reduce(childNamed, schema);
}

export function hasMember({ schema }: PartLayout, path: readonly string[]): boolean {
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
function leafJson(sql: string, element: SchemaElement): string | undefined {
  const kind = leafType(element)?.kind;
  const timestamp = element.field_10?.field_8;
  if (timestamp || kind === 'timestamp') {
    const zone = timestamp && !timestamp.field_1 ? '' : 'Z';
    return `CASE WHEN year(${sql}) BETWEEN 1 AND 9999 THEN strftime(CAST(${sql} AS TIMESTAMP), '"%Y-%m-%dT%H:%M:%S.%g${zone}"') END`;
  }
  if (kind === 'float' || kind === 'double')
    return `CASE WHEN isfinite(${sql}) THEN CAST(${sql} AS VARCHAR) END`;
  return kind === 'binary'
    ? undefined
    : `CASE WHEN ${sql} IS NOT NULL THEN CAST(to_json(${sql}) AS VARCHAR) END`;
}

function statisticsJson(sql: string, { element, children }: SchemaNode): string | undefined {
  if (children.length === 0) return leafJson(sql, element);
  const isVariant = children.some(
    ({ name, element: member }) =>
      name === 'metadata' && member.field_1 === PHYSICAL.binary && member.field_6 === undefined,
  );
  if (element.field_10 || element.field_6 !== undefined || isVariant) return undefined;
  const members = children.flatMap((child) => {
    const json = statisticsJson(extract(sql, child.name), child);
    return json ? `${quoteString(`${JSON.stringify(child.name)}:`)} || ${json}` : [];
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
