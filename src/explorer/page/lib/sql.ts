import { nameText } from '../../../sql/quote.js';

export function sqlName(parts: readonly string[]): string {
  return parts.map((part) => (/^[a-z_]\w*$/i.test(part) ? part : nameText(part))).join('.');
}

export function sqlTable(table: readonly string[], version?: number): string {
  return sqlName(table) + (version === undefined ? '' : ` VERSION AS OF ${version}`);
}

/** Where a new session starts. */
export const [DEFAULT_CATALOG, DEFAULT_SCHEMA] = ['hive_metastore', 'default'];

/** A table's name without the parts that a new session fills in. */
export function shortName(table: readonly string[]): readonly string[] {
  return table[0] !== DEFAULT_CATALOG ? table : table.slice(table[1] === DEFAULT_SCHEMA ? 2 : 1);
}
