import type { LocatedTable } from '../catalog/names.js';
import { parseReadOptions } from '../engine/readers/options.js';
import { noteFiles } from '../log/sources.js';
import type { WriteResult } from '../log/transaction.js';
import { checkTarget } from '../operations/create.js';
import { loadFiles } from '../operations/load.js';
import type { Plan } from '../sql/plan.js';
import type { TableName } from '../sql/syntax.js';
import { readSource, visibleRows } from '../table/read-source.js';
import type { SourceRequest } from '../table/read-source.js';
import { requireFiles } from '../table/source-files.js';
import { defineTable } from './define-table.js';
import type { StatementContext } from './statement-context.js';

export interface ImportSource {
  /** Files, folders or patterns, as locations. */
  readonly locations: readonly string[];
  /** Those of `read_files`. */
  readonly options?: Readonly<Record<string, string>>;
  /** The name to show for a temporary file. Its extension tells the format. */
  readonly label?: string;
}

export interface ImportRequest extends ImportSource {
  /** By default, whichever suits the table. */
  readonly mode?: 'create' | 'append';
  readonly mergeSchema?: boolean;
  readonly partitionBy?: readonly string[];
}

export interface ImportResult extends WriteResult {
  readonly created: boolean;
  readonly fileCount: number;
}

async function sourceOf(
  context: StatementContext,
  { locations, options: written = {}, label }: ImportSource,
): Promise<SourceRequest> {
  const options = parseReadOptions(written);
  const files = new Map<string, SourceRequest['files'][number]>();
  for (const location of locations) {
    const found = await requireFiles(context, location, options);
    if (label === undefined) noteFiles(context.job, found, location);
    for (const file of found) files.set(file.location, file);
  }
  return { files: [...files.values()], options, label };
}

/** The rows that an import would give a new table. */
export async function previewFiles(context: StatementContext, source: ImportSource): Promise<Plan> {
  return visibleRows(await readSource(context, await sourceOf(context, source)));
}

/** Creates a table from files, or appends them to it, in one commit. */
export async function importFiles(
  context: StatementContext,
  table: TableName,
  request: ImportRequest,
): Promise<ImportResult> {
  const { mode, mergeSchema, partitionBy } = request;
  const source = await sourceOf(context, request);
  const load = async ({ log, managed }: LocatedTable): Promise<ImportResult> => {
    const transaction = await context.begin(log);
    if (mode === 'create') await checkTarget(context, transaction, { replace: false });
    const result = await loadFiles(context, log, {
      ...source,
      mergeSchema,
      partitionBy,
      isManaged: managed,
    });
    return { ...result, created: !transaction.snapshot.exists, fileCount: source.files.length };
  };
  if (mode === 'append' || (!mode && (await context.names.find(table))))
    return load(await context.names.table(table));
  return (await defineTable(context, { table, replace: false, ifNotExists: false }, load))!;
}
