import { childrenOf, DEFAULT_NAMESPACE } from '../../catalog/warehouse.js';
import { Engine } from '../../engine/engine.js';
import { FUNCTIONS } from '../../engine/functions/registry.js';
import { messageOf, SiltError } from '../../errors.js';
import { explain } from '../../operations/explain.js';
import { describeName } from '../../sql/describe.js';
import { toUrl } from '../../storage/location.js';
import { importFiles, previewFiles } from '../import.js';
import type { ImportResult, ImportSource } from '../import.js';
import type { RunOptions } from '../options.js';
import { lastOf } from '../last-of.js';
import { Cursor } from '../results.js';
import type { Row } from '../results.js';
import { perform } from '../runner.js';
import { positioned, runScript } from '../script.js';
import { SessionState } from '../session-state.js';
import type { Caller } from '../session-state.js';
import { openServed } from './opening.js';
import type { Served, ServeOptions } from './opening.js';
import { allowedScript, isChange, readOnlyError } from './policy.js';
import { prepareSession, previewScript } from './preview.js';
import type { CatalogChild, Lineage, ScriptAnswer, TextResult } from './shapes.js';
import { ServedTable } from './table.js';
import { spreadsheet, textResult } from './text-results.js';
import { withUpload } from './upload.js';
import type { UploadedFile } from './upload.js';

const PREVIEW_ROWS = 100;

/** A warehouse, or one table, for callers that may reach nothing else. Each call is a session of its own. */
export class ServedLake {
  private constructor(
    private readonly served: Served,
    private readonly engine: Engine,
    readonly writable: boolean,
  ) {}

  static async open(options: ServeOptions): Promise<ServedLake> {
    return new ServedLake(
      await openServed(options),
      Engine.acquire(options),
      options.write ?? false,
    );
  }

  get location(): string {
    return toUrl(this.served.warehouse.location);
  }

  get onlyTable(): readonly string[] | undefined {
    return this.served.table;
  }

  get functionNames(): string[] {
    return [...FUNCTIONS.names].filter((name) => /^\w+$/.test(name));
  }

  private caller(): Caller {
    const session = new SessionState(this.served.warehouse, this.engine);
    session.namespace = this.served.table?.slice(0, 2) ?? DEFAULT_NAMESPACE;
    return { session };
  }

  private async readLast<T>(
    source: string,
    options: RunOptions,
    read: (cursor: Cursor) => Promise<T>,
  ): Promise<T> {
    const last = await lastOf(
      runScript(this.caller(), source, options, async function* ({ cursor, isLast }) {
        if (isLast) yield await read(cursor);
        else await cursor.discard();
      }),
    );
    if (last !== undefined) return last;
    throw new SiltError('PARSE_EMPTY_STATEMENT', 'There is no statement to run.');
  }

  private async rows(source: string, options: RunOptions): Promise<Row[]> {
    return (await this.readLast(source, options, (cursor) => cursor.result())).rows;
  }

  /** The start of the last result of a script that only reads. */
  async query(source: string, options: RunOptions): Promise<TextResult> {
    allowedScript(source, false);
    return this.readLast(source, options, textResult);
  }

  async download(source: string, options: RunOptions): Promise<Blob> {
    allowedScript(source, false);
    return this.readLast(source, options, spreadsheet);
  }

  /** The plan of a script's last query, which is not run. */
  async plan(source: string, options: RunOptions): Promise<string> {
    const { statement, at } = allowedScript(source, false).at(-1) ?? {};
    if (statement?.kind !== 'query')
      throw new SiltError(
        'UNSUPPORTED_FEATURE.EXPLAIN',
        'Only a query has a plan. End the script with one.',
      );
    const caller = this.caller();
    await prepareSession(caller, source.slice(0, at), options);
    return perform(caller, options, {
      run: async ({ job, analyzer }) =>
        explain(job, await analyzer.query(statement.query), 'formatted'),
    }).catch((error: unknown) => Promise.reject(positioned(error, source, at)));
  }

  /** A script that changes anything runs only once it is confirmed. Until then it gives a preview. */
  async run(source: string, confirmed: boolean, options: RunOptions): Promise<ScriptAnswer> {
    const entries = allowedScript(source, this.writable);
    const changed = entries.some(isChange);
    if (changed && !confirmed)
      return { previews: await previewScript(this.caller(), source, entries, options) };
    return { result: await this.readLast(source, options, textResult), changed };
  }

  private async receive<T>(
    file: UploadedFile,
    use: (source: ImportSource) => Promise<T>,
  ): Promise<T> {
    if (!this.writable) throw readOnlyError('An upload');
    return withUpload(this.served.warehouse.fence, file, use);
  }

  /** The first rows that importing a file would give. */
  previewUpload(file: UploadedFile, options: RunOptions): Promise<TextResult> {
    return this.receive(file, (source) =>
      perform(this.caller(), options, {
        run: async (context) =>
          textResult(
            new Cursor(context.job, { plan: await previewFiles(context, source) }),
            PREVIEW_ROWS,
          ),
      }),
    );
  }

  upload(
    file: UploadedFile,
    table: readonly string[],
    mode: 'create' | 'append',
    options: RunOptions,
  ): Promise<ImportResult> {
    return this.receive(file, (source) =>
      perform(this.caller(), options, {
        run: (context) => importFiles(context, { parts: table, at: 0 }, { ...source, mode }),
      }),
    );
  }

  /** A server that is down must not hide the warehouse's own catalogs. */
  private async ownCatalogs(error: unknown): Promise<CatalogChild[]> {
    const { attached, catalog } = this.served.warehouse;
    if (!attached) throw error;
    const own = childrenOf(await catalog.read(), []).map(
      ([name]) => ({ name, kind: 'catalog' }) as const,
    );
    return [...own, { name: 'Unity Catalog', kind: 'catalog', problem: messageOf(error) }];
  }

  /** The catalogs, a catalog's schemas, or a schema's tables and views. */
  async children(parent: readonly string[], options: RunOptions): Promise<CatalogChild[]> {
    const names = async (what: string, column: string): Promise<string[]> =>
      (
        await this.rows(
          `SHOW ${what}${parent.length > 0 ? ` IN ${describeName(parent)}` : ''}`,
          options,
        )
      ).map((row) => row[column] as string);
    if (parent.length === 0)
      return names('CATALOGS', 'catalog').then(
        (found) => found.map((name) => ({ name, kind: 'catalog' })),
        (error: unknown) => this.ownCatalogs(error),
      );
    if (parent.length === 1)
      return (await names('SCHEMAS', 'namespace')).map((name) => ({ name, kind: 'schema' }));
    const views = new Set(await names('VIEWS', 'viewName'));
    return (await names('TABLES', 'tableName')).map((name) => ({
      name,
      kind: views.has(name) ? 'view' : 'table',
    }));
  }

  async lineage(name: readonly string[], options: RunOptions): Promise<Lineage> {
    const rows = await this.rows(`DESCRIBE LINEAGE ${describeName(name)}`, options);
    const edges = rows.map(
      ({ source, target, operation }) =>
        ({ source, target, operation }) as Lineage['edges'][number],
    );
    const files = new Set(
      rows.filter((row) => row.sourceType === 'files').map((row) => row.source),
    );
    const ids = new Set(edges.flatMap(({ source, target }) => [source, target]));
    // What has no name in the catalog goes by its location.
    return {
      edges,
      nodes: [...ids].map((id) => ({
        id,
        isFiles: files.has(id),
        name: id.includes('/') ? undefined : id.split('.'),
      })),
    };
  }

  table(name: readonly string[], version: number | undefined, options: RunOptions): ServedTable {
    return new ServedTable(this.caller(), options, name, version);
  }

  close(): Promise<void> {
    return this.engine.release();
  }
}
