import type { TableFunctionSyntax, TableSyntax, WithSyntax } from '../syntax.js';

export type Reference = TableSyntax | TableFunctionSyntax;

function collect(node: unknown, commonTables: ReadonlySet<string>, found: Reference[]): void {
  if (typeof node !== 'object' || node === null) return;
  const { kind } = node as { kind?: string };
  if (kind === 'literal' || kind === 'name') return;
  if (kind === 'with') {
    const { tables, body } = node as WithSyntax;
    const visible = new Set(commonTables);
    for (const { name, query, maxRecursionLevel } of tables) {
      if (maxRecursionLevel !== undefined) visible.add(name.toLowerCase());
      collect(query, visible, found);
      visible.add(name.toLowerCase());
    }
    return collect(body, visible, found);
  }
  if (kind === 'table') {
    const { parts } = node as TableSyntax;
    if (parts.length > 1 || !commonTables.has(parts[0]!.toLowerCase()))
      found.push(node as TableSyntax);
    return;
  }
  if (kind === 'tableFunction') found.push(node as TableFunctionSyntax);
  for (const child of Array.isArray(node) ? node : Object.values(node))
    collect(child, commonTables, found);
}

/** The tables and table functions anywhere in a syntax tree, less those that a WITH in it defines. */
export function referencesIn(syntax: unknown): Reference[] {
  const found: Reference[] = [];
  collect(syntax, new Set(), found);
  return found;
}
