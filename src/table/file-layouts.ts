import type { Job } from '../engine/job.js';
import type { LegacyCalendar } from '../engine/parquet/calendar.js';
import { allHaveGroups, legacyCalendars, namesByFieldId } from '../engine/parquet/footers.js';
import { SiltError } from '../errors.js';
import type { AddFile } from '../protocol/actions.js';
import type { TableDefinition } from '../protocol/table-definition.js';
import { containsType } from '../protocol/types.js';
import type { DataType, Field } from '../protocol/types.js';

/** Files that can be read as one. */
export interface FileLayout {
  /** Their positions among the files asked about. */
  readonly indexes: number[];
  readonly storedName: (field: Field) => string;
  readonly calendar?: LegacyCalendar;
  isUniform?: boolean;
}

type LoggedFile = Pick<AddFile, 'path' | 'size' | 'stats'>;
type Statistics = Readonly<Record<string, unknown>> | null | undefined;

/** In smaller files, reading whole structs costs less than a look at their footers. */
const LARGE_FILE_BYTES = 1 << 20;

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

function namingOf(
  table: TableDefinition,
  file: LoggedFile,
  namesJson: string | undefined,
): FileLayout['storedName'] {
  if (table.columnMapping !== 'id') return (field) => table.physicalName(field);
  if (namesJson === undefined) {
    throw new SiltError(
      'FAILED_READ_FILE.NO_HINT',
      `The data file ${file.path} has no field ids, but the table maps its columns by id.`,
    );
  }
  const names = JSON.parse(namesJson) as Record<number, string>;
  return (field) => {
    const id = table.fieldId(field);
    return id === undefined ? table.physicalName(field) : (names[id] ?? ` absent ${id} `);
  };
}

function groupsIn(fields: readonly Field[], storedName: FileLayout['storedName']): string[][] {
  return fields.flatMap((field) => {
    const { type } = field;
    if (type.kind !== 'struct' && type.kind !== 'variant') return [];
    const inner = type.kind === 'struct' ? groupsIn(type.fields, storedName) : [];
    return [[], ...inner].map((path) => [storedName(field), ...path]);
  });
}

/**
 * Groups files by how `fields` must be read from them. Only their footers say which name has a
 * field id, which calendar was used and which structs are there, so those are read where the log leaves a doubt.
 */
export async function fileLayouts(
  job: Job,
  table: TableDefinition,
  fields: readonly Field[],
  files: readonly LoggedFile[],
  paths: readonly string[],
): Promise<FileLayout[]> {
  const columns = calendarColumns(table, fields);
  const calendars = await legacyCalendars(
    job,
    paths.filter((_, index) => mayHoldOldDates(files[index]!, columns)),
  );
  const names = await namesByFieldId(job, table.columnMapping === 'id' ? paths : []);
  const layouts = new Map<string, FileLayout>();
  paths.forEach((path, index) => {
    const calendar = calendars.get(path);
    const key = `${names.get(path)}${JSON.stringify(calendar)}`;
    const layout = layouts.get(key) ?? {
      indexes: [],
      storedName: namingOf(table, files[index]!, names.get(path)),
      calendar: calendar && { ...calendar, widenedDates: table.mayBeWidened },
    };
    layout.indexes.push(index);
    layouts.set(key, layout);
  });
  for (const layout of table.mayBeWidened ? [] : layouts.values()) {
    const { indexes, storedName } = layout;
    const groups = groupsIn(fields, storedName);
    const bytes = indexes.reduce((sum, index) => sum + files[index]!.size, 0);
    if (groups.length > 0 && bytes >= indexes.length * LARGE_FILE_BYTES)
      layout.isUniform = await allHaveGroups(
        job,
        indexes.map((index) => paths[index]!),
        groups,
      );
  }
  return [...layouts.values()];
}
