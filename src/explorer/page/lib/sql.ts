/** Always in backticks, since a column may be called `null` or `current_date`. */
export function quoted(name: string): string {
  return `\`${name.replaceAll('`', '``')}\``;
}

export function sqlName(parts: readonly string[]): string {
  return parts.map((part) => (/^[a-z_]\w*$/i.test(part) ? part : quoted(part))).join('.');
}

export function sqlString(text: string): string {
  return `'${text.replace(/['\\]/g, '\\$&')}'`;
}

export function sqlTable(table: readonly string[], version?: number): string {
  return sqlName(table) + (version === undefined ? '' : ` VERSION AS OF ${version}`);
}

/** A table's name without the parts that a new session fills in. */
export function shortName(table: readonly string[]): readonly string[] {
  return table[0] !== 'hive_metastore' ? table : table.slice(table[1] === 'default' ? 2 : 1);
}
