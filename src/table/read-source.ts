import { fileRows, formatOfContent } from '../engine/readers/files.js';
import { formatNamed } from '../engine/readers/options.js';
import type { FileFormat, ReadOptions } from '../engine/readers/options.js';
import type { LocalFile } from '../engine/readers/source.js';
import { parseDate } from '../engine/values/text.js';
import { SiltError } from '../errors.js';
import { plainType } from '../protocol/columns.js';
import { NULL_PARTITION } from '../protocol/partition-path.js';
import { decodePath } from '../protocol/actions.js';
import {
  DATE,
  field,
  fieldsOf,
  findField,
  INT,
  LONG,
  sameName,
  STRING,
  TIMESTAMP,
} from '../protocol/types.js';
import type { DataType, Field } from '../protocol/types.js';
import { columnsOf } from '../sql/analyzer/scope.js';
import type { Relation } from '../sql/analyzer/scope.js';
import { castTo } from '../sql/coercion.js';
import { attributesFor, column, literal } from '../sql/expression.js';
import type { Expression } from '../sql/expression.js';
import { named, project } from '../sql/plan.js';
import type { NamedExpression, Plan } from '../sql/plan.js';
import { localPaths } from '../storage/local-copies.js';
import { nameOf, toUrl } from '../storage/location.js';
import type { OperationContext } from './context.js';
import { structFrom } from './nested-values.js';
import { assertNoDeltaTable, globPattern, listSourceFiles } from './source-files.js';
import type { SourceFile } from './source-files.js';
import { storeAs } from './store-assignment.js';

export interface SourceRequest {
  readonly files: readonly SourceFile[];
  readonly options: ReadOptions;
  /** Names the files in messages, where their locations would mean nothing to the user. */
  readonly label?: string;
  /** The columns of the table that the rows are for. */
  readonly target?: readonly Field[];
  /** Infers types from the first rows alone, so that reading the others may fail. */
  readonly guess?: boolean;
}

const METADATA = fieldsOf({
  file_path: STRING,
  file_name: STRING,
  file_size: LONG,
  file_modification_time: TIMESTAMP,
});

function metadataOf({ location, size, modificationTime }: SourceFile): string[] {
  return [
    toUrl(location),
    nameOf(location),
    String(size),
    new Date(modificationTime).toISOString(),
  ];
}

/** The files to read for a file, folder or pattern. */
export async function findFiles(
  { environment: { storage } }: OperationContext,
  location: string,
  { format, pathGlobFilter }: ReadOptions,
): Promise<SourceFile[]> {
  const pattern = pathGlobFilter === undefined ? undefined : globPattern(pathGlobFilter);
  const files = (await listSourceFiles(storage, location)).filter(
    (file) => pattern?.test(nameOf(file.location)) ?? true,
  );
  if (format === 'parquet' || files.some(({ name }) => name.endsWith('.parquet')))
    await assertNoDeltaTable(storage, files, location);
  return files;
}

export function noFilesAt(location: string): SiltError {
  return new SiltError('PATH_NOT_FOUND', `There is no file at ${location}.`);
}

export async function requireFiles(
  context: OperationContext,
  location: string,
  options: ReadOptions,
): Promise<SourceFile[]> {
  const files = await findFiles(context, location, options);
  if (files.length === 0) throw noFilesAt(location);
  return files;
}

/** What folders named `column=value` say of a file. */
function folderValues({ name }: SourceFile): Map<string, string | null> {
  const pairs = name
    .split('/')
    .slice(0, -1)
    .flatMap((folder) => {
      const [key, value] = /^([^=]+)=(.*)$/s.exec(folder)?.slice(1).map(decodePath) ?? [];
      return key ? [[key, value === NULL_PARTITION ? null : value || null] as const] : [];
    });
  return new Map(pairs);
}

function folderType(values: readonly (string | null | undefined)[]): DataType {
  const texts = values.filter((value) => typeof value === 'string');
  const areAll = (pattern: RegExp): boolean =>
    texts.length > 0 && texts.every((text) => pattern.test(text));
  if (areAll(/^(0|-?[1-9]\d{0,8})$/)) return INT;
  if (areAll(/^(0|-?[1-9]\d{0,17})$/)) return LONG;
  return areAll(/^\d{4}-\d\d-\d\d$/) && texts.every((text) => parseDate(text) !== undefined)
    ? DATE
    : STRING;
}

async function formatOf(
  files: readonly LocalFile[],
  { format, encoding }: ReadOptions,
): Promise<FileFormat> {
  if (format) return format;
  const examples = new Map(
    files.map((file) => [/\.(\w+?)(\.gz)?$/i.exec(file.label)?.[1] ?? '', file]),
  );
  const formats = new Map<FileFormat, string>();
  for (const [extension, file] of examples)
    formats.set(formatNamed(extension) ?? (await formatOfContent(file, encoding)), file.label);
  if (formats.size === 1) return [...formats.keys()][0]!;
  throw new SiltError(
    'UNABLE_TO_INFER_SCHEMA',
    `${[...formats.values()].join(' and ')} differ in format. Pick files of one format with a pattern such as *.csv.`,
  );
}

/** Exactly the columns of the option `schema`. */
function asSchema(
  items: readonly NamedExpression[],
  schema: readonly Field[],
  label: string,
): NamedExpression[] {
  const values = schema.map(
    ({ name }) => items.find(({ attribute }) => sameName(attribute.name, name))?.expression,
  );
  if (items.length > 0 && !values.some(Boolean))
    throw new SiltError(
      'UNABLE_TO_INFER_SCHEMA',
      `The option schema names none of the columns of ${label}, which are ${items.map(({ attribute }) => attribute.name).join(', ')}.`,
    );
  return schema.map((wanted, index) =>
    named(wanted.name, storeAs(values[index] ?? literal(null, wanted.type), wanted, 'partial')),
  );
}

/** The rows of plain files, with columns from Hive's partition folders, and a hidden `_metadata`. */
export async function readSource(
  context: OperationContext,
  { files: all, options, label, target, guess = false }: SourceRequest,
): Promise<Relation> {
  const { job, environment } = context;
  const files = all.filter(({ size }) => size > 0);
  const known = [...(options.schemaHints ?? []), ...(options.schema ?? []), ...(target ?? [])].map(
    ({ name, type }) => field(name, plainType(type)),
  );
  const folders = files.map(folderValues);
  const keys = [...new Set(folders.flatMap((values) => [...values.keys()]))];
  const fileColumns = [...keys.map((key) => field(key, STRING)), ...METADATA];
  const paths = await localPaths(environment.storage, job, files);
  const local = files.map((file, index) => ({
    path: paths[index]!,
    label: label ?? file.location,
    values: [...keys.map((key) => folders[index]!.get(key) ?? null), ...metadataOf(file)],
  }));
  const request = { files: local, options, fileColumns, known, positional: target };
  const read =
    files.length > 0
      ? await fileRows(job, await formatOf(local, options), request, guess)
      : undefined;
  const name = label ?? all[0]?.location ?? 'The source';
  if (!read && !options.schema && !target)
    throw new SiltError('UNABLE_TO_INFER_SCHEMA', `${name} is empty, so it shows no columns.`);
  const rows: Plan = read ?? { kind: 'values', output: attributesFor(fileColumns), rows: [] };

  const stored = rows.output
    .slice(0, -fileColumns.length)
    .map((attribute) => named(attribute.name, column(attribute)));
  const perFile: Expression[] = rows.output.slice(-fileColumns.length).map(column);
  const partitions = keys.flatMap((key, index) => {
    if (stored.some(({ attribute }) => sameName(attribute.name, key))) return [];
    return named(
      key,
      castTo(
        perFile[index]!,
        findField(known, key)?.type ?? folderType(folders.map((values) => values.get(key))),
      ),
    );
  });
  const items = options.schema
    ? asSchema([...stored, ...partitions], options.schema, name)
    : [...stored, ...partitions];
  const plan = project(rows, [
    ...items,
    named('_metadata', structFrom(METADATA, perFile.slice(keys.length))),
  ]);
  return {
    plan,
    columns: columnsOf(plan.output).map((each, index) => ({
      ...each,
      hidden: index === items.length,
    })),
  };
}

/** The columns that `*` would give. */
export function visibleRows({ plan, columns }: Relation): Plan {
  return project(
    plan,
    columns.flatMap(({ name, value, hidden }) => (hidden ? [] : named(name, value))),
  );
}
