import type { ViewEntry } from '../../catalog/catalog-store.js';
import type { Names } from '../../catalog/names.js';
import { MAX_VIEW_DEPTH, queryOf } from '../../catalog/views.js';
import type { DeltaLog } from '../../log/delta-log.js';
import type { Snapshot } from '../../log/snapshot.js';
import { LIMITS } from '../../sql/limits.js';
import { Parser, parseWhole } from '../../sql/parser/parser.js';
import { parseQuery } from '../../sql/parser/queries.js';
import { parseAliasName, parseTableReference } from '../../sql/parser/relations.js';
import { nameText, stringText } from '../../sql/quote.js';
import type { TableFunctionSyntax, TableSyntax } from '../../sql/syntax.js';
import { isCatalogManaged } from '../../table/catalog-managed.js';
import { resolveVersion } from '../../table/time-travel.js';
import type { StatementContext } from '../statement-context.js';
import { referencesIn } from './references.js';
import type { References } from './references.js';
import { clusterPath, edited, pathText } from './sql-text.js';
import type { Edit } from './sql-text.js';

/** Those that need nothing but their arguments. Any other is Silt's own. */
const SPARK_TABLE_FUNCTIONS =
  /^(range|stack|json_tuple|(explode|posexplode|inline|variant_explode)(_outer)?)$/;
/** A cluster knows nothing of the session's USE. */
const SESSION_FUNCTIONS = ['current_catalog', 'current_schema', 'current_database'];

interface Scope {
  readonly names: Names;
  readonly depth: number;
}

export function skipTo(parser: Parser, offset: number): void {
  while (parser.at < offset && parser.peek().kind !== 'end') parser.next();
}

export function endOfLast(parser: Parser): number {
  return parser.textFrom(0).length;
}

/** Whether a cluster, which goes by a table's folder alone, sees what Silt sees. */
export function isVisibleByPath(snapshot: Snapshot): boolean {
  return (
    !snapshot.exists || !(snapshot.isPaused || snapshot.isHeld || isCatalogManaged(snapshot.table))
  );
}

/** Keeps a replaced name as the alias, unless the relation has one or can have none. */
function aliasEdit(parser: Parser, name: string): Edit[] {
  for (const clause of ['TABLESAMPLE', 'REPEATABLE'])
    if (parser.accept(clause)) skipTo(parser, parser.peek(parser.closing(0)).end);
  const at = endOfLast(parser);
  return parseAliasName(parser) === undefined
    ? [{ at, end: at, text: ` AS ${nameText(name)}` }]
    : [];
}

/** Takes the catalog and schema off `sales.orders.id`, since the table now has only an alias. */
function qualifierEdits(
  source: string,
  { qualified }: References,
  tables: readonly (readonly string[])[],
): Edit[] {
  const prefixes = new Set(tables.flatMap((name) => [name.join('.'), name.slice(1).join('.')]));
  const parser = new Parser(source);
  return [...qualified]
    .sort(([a], [b]) => a.at - b.at)
    .flatMap(([{ at }, parts]) => {
      const length = [3, 2].find(
        (count) =>
          parts.length >= count && prefixes.has(parts.slice(0, count).join('.').toLowerCase()),
      );
      skipTo(parser, at);
      return length && parser.peek(1).key === '.'
        ? [{ at, end: parser.peek(2 * (length - 1)).at, text: '' }]
        : [];
    });
}

/** Rewrites one statement for a cluster that has no catalog: names become paths, and views their text. */
export class Translation {
  /** The tables that the statement reads. */
  readonly tables = new Map<DeltaLog, Snapshot>();
  /** Set on meeting something that only Silt can read. The text is then of no use. */
  needsSilt = false;
  private viewTextLength = 0;

  constructor(private readonly context: StatementContext) {}

  /** `tree` is the syntax of `source`, which has no parameters. `target` is the name of a table that it writes. */
  edits(source: string, tree: object, target?: readonly string[]): Promise<Edit[]> {
    return this.editsIn({ names: this.context.names, depth: 0 }, source, tree, target);
  }

  private async editsIn(
    scope: Scope,
    source: string,
    tree: object,
    target?: readonly string[],
  ): Promise<Edit[]> {
    const references = referencesIn(tree);
    this.needsSilt ||= SESSION_FUNCTIONS.some((name) => references.functionNames.has(name));
    const parser = new Parser(source);
    const edits: Edit[] = [];
    const fullNames = target ? [target] : [];
    for (const node of [...references.tables, ...references.tableFunctions].sort(
      (a, b) => a.at - b.at,
    )) {
      if (this.needsSilt) return [];
      if (node.kind === 'tableFunction') {
        edits.push(...(await this.tableFunction(scope, parser, node)));
        continue;
      }
      while (parser.at < node.at && parser.peek(1).at < node.at) parser.next();
      // `TABLE t` takes neither a subquery nor an alias.
      const keyword = parser.at < node.at ? parser.next() : undefined;
      const isBare = keyword?.key === 'TABLE';
      parseTableReference(parser);
      const text = await this.relation(scope, node);
      edits.push({
        at: isBare ? keyword.at : node.at,
        end: endOfLast(parser),
        text: isBare ? `SELECT * FROM ${text}` : text,
      });
      edits.push(...aliasEdit(parser, node.parts.at(-1)!));
      if (!node.parts.some((part) => part.includes('.')))
        fullNames.push(scope.names.qualify(node.parts));
    }
    return [...edits, ...qualifierEdits(source, references, fullNames)];
  }

  private onlyInSilt(): string {
    this.needsSilt = true;
    return '';
  }

  private async read(log: DeltaLog): Promise<void> {
    const { snapshot } = await this.context.begin(log);
    this.needsSilt ||= !snapshot.exists || !isVisibleByPath(snapshot);
    this.tables.set(log, snapshot);
  }

  private async relation(scope: Scope, reference: TableSyntax): Promise<string> {
    const { names } = scope;
    const { parts, asOf } = reference;
    const path = await names.pathIn(reference, 'parquet', 'json', 'csv');
    // Spark would find other headers and types in text files.
    if (path !== undefined)
      return asOf || parts[0]!.toLowerCase() !== 'parquet'
        ? this.onlyInSilt()
        : pathText(names.warehouse.locate(path), 'parquet');
    const temporary = names.temporaryView(reference);
    const found = temporary ?? (await names.find(reference));
    // Silt then reads one of its own system views, or says what is wrong.
    if (!found || (found.kind === 'view' && asOf)) return this.onlyInSilt();
    if (found.kind === 'view') return this.view(scope, found, found === temporary);
    await this.read(found.log);
    const version = asOf
      ? ` VERSION AS OF ${await resolveVersion(this.context, found.log, asOf)}`
      : '';
    return pathText(found.log.location) + version;
  }

  private async view(
    { names, depth }: Scope,
    view: ViewEntry,
    isTemporary: boolean,
  ): Promise<string> {
    const { columns } = view;
    const query = queryOf(view);
    this.viewTextLength += query.length;
    // Silt refuses these by name.
    if (depth >= MAX_VIEW_DEPTH || this.viewTextLength > LIMITS.scriptLength)
      return this.onlyInSilt();
    const scope = { names: names.within(view, isTemporary), depth: depth + 1 };
    const text = `(${edited(query, await this.editsIn(scope, query, parseWhole(query, parseQuery)))}\n)`;
    return columns
      ? `(SELECT * FROM ${text} AS renamed(${columns.map(nameText).join(', ')}))`
      : text;
  }

  private async tableFunction(
    { names }: Scope,
    parser: Parser,
    { name, args: [table], at }: TableFunctionSyntax,
  ): Promise<Edit[]> {
    if (SPARK_TABLE_FUNCTIONS.test(name)) return [];
    skipTo(parser, at);
    const { text, end } = parser.peek(2);
    const isPlainName =
      table?.kind === 'literal' && table.value === text && /^\w+(\.\w+)*$/.test(text);
    if (name !== 'table_changes' || !isPlainName) {
      this.needsSilt = true;
      return [];
    }
    const { log } = await names.table({ parts: text.split('.'), at });
    await this.read(log);
    return [{ at, end, text: `table_changes_by_path(${stringText(clusterPath(log.location))}` }];
  }
}
