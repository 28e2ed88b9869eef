import type { AddFile } from './actions.js';
import type { FieldPath } from './clustering.js';
import { property } from './properties.js';
import type { TableDefinition } from './table-definition.js';
import { isFloating, sameName } from './types.js';
import type { DataType, Field } from './types.js';

/**
 * What a writer saw in one leaf column. Bounds are text, as SQL would print the value in UTC.
 * NaN sorts highest, so it is the `max` of a column that holds one.
 */
export interface ColumnSummary {
  readonly nullCount?: number;
  readonly min?: string;
  readonly max?: string;
}

export interface IndexedColumn {
  readonly physicalPath: readonly string[];
  readonly logicalPath: readonly string[];
  readonly type: DataType;
}

const STRING_PREFIX_LENGTH = 32;
const HIGHEST_CHARACTER = '\u{10ffff}';

export function hasBounds({ kind }: DataType): boolean {
  return [
    'byte',
    'short',
    'integer',
    'long',
    'float',
    'double',
    'decimal',
    'string',
    'date',
    'timestamp',
    'timestamp_ntz',
  ].includes(kind);
}

function leavesOf(
  table: TableDefinition,
  fields: readonly Field[],
  parent?: IndexedColumn,
): IndexedColumn[] {
  return fields.flatMap((child) => {
    const column = {
      physicalPath: [...(parent?.physicalPath ?? []), table.physicalName(child)],
      logicalPath: [...(parent?.logicalPath ?? []), child.name],
      type: child.type,
    };
    if (child.type.kind === 'void') return [];
    return child.type.kind === 'struct' ? leavesOf(table, child.type.fields, column) : [column];
  });
}

/** Splits `a.b, \`c d\`` into paths of names. */
export function parseColumnList(list: string): string[][] {
  return (list.match(/(?:`[^`]*`|[^,`])+/g) ?? []).map((path) =>
    (path.trim().match(/(?:`[^`]*`)+|[^.`]+/g) ?? []).map((name) =>
      name.startsWith('`') ? name.slice(1, -1).replaceAll('``', '`') : name,
    ),
  );
}

/** The leaf columns that get statistics. Clustering columns always do. */
export function indexedColumns(
  table: TableDefinition,
  clustering: readonly FieldPath[] = [],
): IndexedColumn[] {
  const chosen = property(table.metadata, 'delta.dataSkippingStatsColumns');
  const count =
    chosen === undefined ? property(table.metadata, 'delta.dataSkippingNumIndexedCols') : 0;
  const paths = [
    ...parseColumnList(chosen ?? ''),
    ...clustering.map((path) => path.map(({ name }) => name)),
  ];
  return leavesOf(table, table.dataFields).filter(
    ({ logicalPath }, index) =>
      count < 0 ||
      index < count ||
      paths.some((path) => path.every((name, depth) => sameName(name, logicalPath[depth] ?? ''))),
  );
}

function stringBound(value: string, side: 'min' | 'max'): string | undefined {
  if (value.length <= STRING_PREFIX_LENGTH) return value;
  const characters = Array.from(value.slice(0, 2 * STRING_PREFIX_LENGTH + 2));
  if (characters.length <= STRING_PREFIX_LENGTH) return value;
  const prefix = characters.slice(0, STRING_PREFIX_LENGTH).join('');
  if (side === 'min') return prefix;
  // A bare prefix sorts below the value that it came from.
  return characters[STRING_PREFIX_LENGTH] === HIGHEST_CHARACTER
    ? undefined
    : prefix + HIGHEST_CHARACTER;
}

function boundJson(value: string, type: DataType, side: 'min' | 'max'): string | undefined {
  switch (type.kind) {
    case 'string':
      return JSON.stringify(stringBound(value, side));
    case 'date':
      return /^\d{4}-\d\d-\d\d$/.test(value) ? `"${value}"` : undefined;
    case 'timestamp':
    case 'timestamp_ntz': {
      // Delta keeps milliseconds; readers widen the maximum to make up for it.
      const parts = /^(\d{4}-\d\d-\d\d)[ T](\d\d:\d\d:\d\d)(?:\.(\d+))?(?:\+00|Z)?$/.exec(value);
      if (!parts) return undefined;
      const milliseconds = (parts[3] ?? '').padEnd(3, '0').slice(0, 3);
      return `"${parts[1]}T${parts[2]}.${milliseconds}${type.kind === 'timestamp' ? 'Z' : ''}"`;
    }
    default:
      // Kept as text so that no digit is lost. NaN and the infinities are not JSON.
      return /^-?\d*\.?\d+(e[+-]?\d+)?$/i.test(value)
        ? value.replace(/^(-?)\./, '$10.')
        : undefined;
  }
}

type JsonTree = Map<string, JsonTree | string>;

function setPath(tree: JsonTree, path: readonly string[], json: string | undefined): void {
  if (json === undefined) return;
  let node = tree;
  for (const name of path.slice(0, -1)) {
    if (!node.has(name)) node.set(name, new Map());
    node = node.get(name) as JsonTree;
  }
  node.set(path.at(-1)!, json);
}

function treeJson(tree: JsonTree | string): string {
  if (typeof tree === 'string') return tree;
  return `{${Array.from(tree, ([name, child]) => `${JSON.stringify(name)}:${treeJson(child)}`).join(',')}}`;
}

/** The `stats` text of an `add` action. */
export function serializeStatistics(
  columns: readonly IndexedColumn[],
  numRecords: number,
  summaryOf: (physicalPath: readonly string[]) => ColumnSummary | undefined,
): string {
  const tree: JsonTree = new Map([['numRecords', String(numRecords)]]);
  for (const section of ['minValues', 'maxValues', 'nullCount']) tree.set(section, new Map());
  for (const { physicalPath, type } of columns) {
    const { min, max, nullCount } = summaryOf(physicalPath) ?? {};
    if (hasBounds(type) && !(isFloating(type) && max === 'NaN')) {
      if (min !== undefined)
        setPath(tree, ['minValues', ...physicalPath], boundJson(min, type, 'min'));
      if (max !== undefined)
        setPath(tree, ['maxValues', ...physicalPath], boundJson(max, type, 'max'));
      // Other writers leave NaN out of a maximum. This tells a reader that ours can be trusted.
      if (max !== undefined && isFloating(type)) setPath(tree, ['nanCount', ...physicalPath], '0');
    }
    setPath(tree, ['nullCount', ...physicalPath], nullCount?.toString());
  }
  return treeJson(tree);
}

/** The rows in a file, those hidden by its deletion vector included, if the log says. */
export function physicalRowCount(file: Pick<AddFile, 'stats'>): number | undefined {
  if (!file.stats) return undefined;
  const leading = /^\{"numRecords":(\d+)[,}]/.exec(file.stats);
  if (leading) return Number(leading[1]);
  try {
    return (JSON.parse(file.stats) as { numRecords?: number } | null)?.numRecords ?? undefined;
  } catch {
    // Statistics are optional, so damaged ones are merely unknown.
    return undefined;
  }
}

export function liveRowCount(file: Pick<AddFile, 'stats' | 'deletionVector'>): number | undefined {
  const rows = physicalRowCount(file);
  return rows === undefined ? undefined : rows - (file.deletionVector?.cardinality ?? 0);
}
