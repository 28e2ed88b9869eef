import type {
  CallSyntax,
  NameSyntax,
  StarSyntax,
  TableFunctionSyntax,
  TableSyntax,
  WithSyntax,
} from '../../sql/syntax.js';

/** What in a statement means something else, or nothing, on a cluster. */
export interface References {
  /** Tables, views and files, but not the queries of a WITH. */
  readonly tables: Set<TableSyntax>;
  readonly tableFunctions: Set<TableFunctionSyntax>;
  /** Columns and stars that may be qualified by a schema, with the parts before the last. */
  readonly qualified: Map<NameSyntax | StarSyntax, readonly string[]>;
  readonly functionNames: Set<string>;
}

type Node =
  | WithSyntax
  | TableSyntax
  | TableFunctionSyntax
  | NameSyntax
  | StarSyntax
  | CallSyntax
  | { readonly kind?: 'literal' };

export function referencesIn(tree: object): References {
  const found: References = {
    tables: new Set(),
    tableFunctions: new Set(),
    qualified: new Map(),
    functionNames: new Set(),
  };
  // The parser shares some nodes among several parents.
  const seen = new Set<unknown>();
  const commonTables: string[] = [];

  const visitWith = ({ tables, body }: WithSyntax): void => {
    for (const { name, query, maxRecursionLevel } of tables) {
      if (maxRecursionLevel === undefined) visit(query);
      commonTables.push(name.toLowerCase());
      visit(query);
    }
    visit(body);
    commonTables.length -= tables.length;
  };

  const note = (node: Node): void => {
    if (
      node.kind === 'table' &&
      (node.parts.length > 1 || !commonTables.includes(node.parts[0]!.toLowerCase()))
    )
      found.tables.add(node);
    if (node.kind === 'tableFunction') found.tableFunctions.add(node);
    if (node.kind === 'call') found.functionNames.add(node.name);
    if (node.kind === 'name' && node.parts.length > 2)
      found.qualified.set(node, node.parts.slice(0, -1));
    if (node.kind === 'star' && node.qualifier.length > 1)
      found.qualified.set(node, node.qualifier);
  };

  const visit = (value: unknown): void => {
    if (typeof value !== 'object' || value === null || seen.has(value)) return;
    seen.add(value);
    const node = value as Node;
    if (node.kind === 'with') return visitWith(node);
    note(node);
    if (node.kind !== 'literal') Object.values(node).forEach(visit);
  };

  visit(tree);
  return found;
}
