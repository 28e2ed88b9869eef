// Names and text as Spark SQL that reads back the same.

/** Always in backticks, since a column may be called `null` or `current_date`. */
export function nameText(name: string): string {
  return `\`${name.replaceAll('`', '``')}\``;
}

export function stringText(text: string): string {
  return `'${text.replace(/['\\]/g, '\\$&')}'`;
}
