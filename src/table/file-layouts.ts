import type { Job } from '../engine/job.js';
import type { LegacyCalendar } from '../engine/parquet/calendar.js';
import { columnReader, needsStoredSchema } from '../engine/parquet/column-readers.js';
import type { Layout, WantedField } from '../engine/parquet/column-readers.js';
import { variantCopies } from '../engine/parquet/variant-copies.js';
import { legacyCalendars, storedSchemas } from '../engine/parquet/stored-schemas.js';
import { childOf } from '../engine/parquet/stored-node.js';
import type { StoredNode } from '../engine/parquet/stored-node.js';
import { SiltError } from '../errors.js';
import type { AddFile } from '../protocol/actions.js';
import type { TableDefinition } from '../protocol/table-definition.js';
import { containsType, isNested } from '../protocol/types.js';
import type { DataType, Field } from '../protocol/types.js';

/** Files that can be read as one. */
export interface FileLayout extends Layout {
  /** Their positions among the files asked about. */
  readonly indexes: number[];
  /** Where the engine reads each of them. */
  readonly paths: string[];
}

type LoggedFile = Pick<AddFile, 'path' | 'size' | 'stats'>;
type Statistics = Readonly<Record<string, unknown>> | null | undefined;

/** Many small files are read sooner without a look at their footers, if none is needed. */
const FEW_FILES = 64;
const LARGE_FILE_BYTES = 1 << 20;

/** The engine takes plain files all to be like the first, and orders joins by that. */
const MAX_MISJUDGED = 4;

/** The two calendars agree after 1900, in every zone. */
const MODERN = /^(?!1900)(19|[2-9]\d)\d\d-/;

/** The paths in statistics of the columns that hold dates or instants. */
function calendarColumns(table: TableDefinition, fields: readonly Field[]): string[][] {
  const isAffected = ({ kind }: DataType): boolean =>
    kind === 'date' || kind === 'timestamp' || (kind === 'timestamp_ntz' && table.mayBeWidened);
  return fields.flatMap((field) => {
    const name = table.physicalName(field);
    if (field.type.kind === 'struct')
      return calendarColumns(table, field.type.fields).map((path) => [name, ...path]);
    return containsType(field.type, isAffected) ? [[name]] : [];
  });
}

function parsedStatistics({ stats }: LoggedFile): Statistics {
  try {
    return JSON.parse(stats ?? 'null') as Statistics;
  } catch {
    // Statistics are only ever a shortcut.
    return undefined;
  }
}

function mayHoldOldDates(file: LoggedFile, columns: readonly string[][]): boolean {
  if (columns.length === 0) return false;
  const statistics = parsedStatistics(file);
  return columns.some((path) => {
    const least = ['minValues', ...path].reduce<unknown>(
      (node, name) => (node as Statistics)?.[name],
      statistics,
    );
    return typeof least !== 'string' || !MODERN.test(least);
  });
}

/** The names of the engine's own columns in a scan. */
const RESERVED = /^(file_index|file_row_number|filename)$/i;

/** Whether the files could be read as they are if each held all of `fields`, and it pays to look. */
function mayBePlain(
  table: TableDefinition,
  fields: readonly Field[],
  files: readonly LoggedFile[],
): boolean {
  const bytes = files.reduce((sum, { size }) => sum + size, 0);
  if (files.length > FEW_FILES && bytes < files.length * LARGE_FILE_BYTES) return false;
  const misjudged = (files[0]!.size * files.length) / bytes;
  if (misjudged > MAX_MISJUDGED || misjudged < 1 / MAX_MISJUDGED) return false;
  if (fields.length === 0 || table.mayBeWidened || table.columnMapping === 'id') return false;
  return fields.every(
    (field) =>
      !isNested(field.type) &&
      !['variant', 'void'].includes(field.type.kind) &&
      !RESERVED.test(table.physicalName(field)),
  );
}

function layoutOf(
  table: TableDefinition,
  file: LoggedFile,
  schema: StoredNode | undefined,
  calendar: LegacyCalendar | undefined,
): FileLayout {
  const byId = table.columnMapping === 'id';
  if (byId && schema?.children.every(({ id }) => id === null)) {
    throw new SiltError(
      'FAILED_READ_FILE.NO_HINT',
      `The data file ${file.path} has no field ids, but the table maps its columns by id.`,
    );
  }
  const { mayBeWidened } = table;
  return {
    indexes: [],
    paths: [],
    schema,
    calendar,
    mayBeWidened,
    storedName: (field) => table.physicalName(field),
    fieldId: byId ? (field) => table.fieldId(field) : undefined,
  };
}

/** By path, the schema of each file and of any copy that must be read in its place. */
async function readableSchemas(
  job: Job,
  fields: readonly Field[],
  paths: readonly string[],
): Promise<{ schemas: Map<string, StoredNode>; copies: Map<string, string> }> {
  const schemas = await storedSchemas(job, paths);
  const readsVariants = fields.some(({ type }) =>
    containsType(type, ({ kind }) => kind === 'variant'),
  );
  const copies = readsVariants ? await variantCopies(job, schemas) : new Map<string, string>();
  for (const [copy, schema] of await storedSchemas(job, [...copies.values()]))
    schemas.set(copy, schema);
  return { schemas, copies };
}

/**
 * Groups files by how `columns` must be read from them. Only their footers tell field ids, list
 * layouts and calendars, so those are read where the log leaves a doubt.
 */
export async function fileLayouts(
  job: Job,
  table: TableDefinition,
  columns: readonly WantedField[],
  files: readonly LoggedFile[],
  paths: readonly string[],
): Promise<FileLayout[]> {
  const fields = columns.map(({ field }) => field);
  const dated = calendarColumns(table, fields);
  const calendars = await legacyCalendars(
    job,
    paths.filter((_, index) => mayHoldOldDates(files[index]!, dated)),
  );
  const legacy = paths.filter((path) => calendars.get(path));
  const looksPlain = legacy.length === 0 && mayBePlain(table, fields, files);
  const needsSchemas = fields.some(
    ({ type }) => table.columnMapping === 'id' || needsStoredSchema(type),
  );
  const { schemas, copies } = await readableSchemas(
    job,
    fields,
    looksPlain || needsSchemas ? paths : legacy,
  );
  const holdsAll = (schema: StoredNode): boolean =>
    fields.every((field) => childOf(schema, table.physicalName(field)));
  if (looksPlain && [...new Set(schemas.values())].every(holdsAll))
    return [
      {
        indexes: [...paths.keys()],
        paths: [...paths],
        storedName: (field) => table.physicalName(field),
        isPlain: true,
      },
    ];

  // Schemas that differ only in what is not read, such as how a variant is shredded, share a layout.
  const byReaders = new Map<string, FileLayout>();
  const byFooter = new Map<StoredNode | undefined, Map<LegacyCalendar | undefined, FileLayout>>();
  paths.forEach((path, index) => {
    const readable = copies.get(path) ?? path;
    const [schema, calendar] = [schemas.get(readable), calendars.get(path)];
    const known = remembered(byFooter, schema, () => new Map());
    const layout = remembered(known, calendar, () => {
      const own = layoutOf(table, files[index]!, schema, calendar);
      const readers = columns.map((each) => columnReader(each, 'value', own));
      return remembered(byReaders, JSON.stringify(readers), () => own);
    });
    layout.indexes.push(index);
    layout.paths.push(readable);
  });
  return [...byReaders.values()];
}

function remembered<K, V>(values: Map<K, V>, key: K, make: () => NoInfer<V>): V {
  if (!values.has(key)) values.set(key, make());
  return values.get(key)!;
}
