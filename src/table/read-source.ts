import { fileRows, formatOfContent } from '../engine/readers/files.js';
import { formatNamed } from '../engine/readers/options.js';
import type { FileFormat, ReadOptions } from '../engine/readers/options.js';
import type { LocalFile } from '../engine/readers/source.js';
import { withEstimate } from '../engine/row-estimate.js';
import { SiltError } from '../errors.js';
import { plainType } from '../protocol/columns.js';
import {
  field,
  fieldsOf,
  findField,
  LONG,
  sameName,
  STRING,
  TIMESTAMP,
} from '../protocol/types.js';
import type { Field } from '../protocol/types.js';
import { columnsOf } from '../sql/analyzer/scope.js';
import type { Relation } from '../sql/analyzer/scope.js';
import { castTo } from '../sql/coercion.js';
import { attributesFor, column, literal } from '../sql/expression.js';
import { named, passThrough, project } from '../sql/plan.js';
import type { NamedExpression, OpenedScan, Plan, Scan, ScanRequest } from '../sql/plan.js';
import { localPaths } from '../storage/local-copies.js';
import { nameOf, toUrl } from '../storage/location.js';
import type { OperationContext } from './context.js';
import { folderColumns } from './folder-columns.js';
import type { FolderColumn } from './folder-columns.js';
import { structFrom } from './nested-values.js';
import type { SourceFile } from './source-files.js';
import { storeAs } from './store-assignment.js';
import { noteWholeFiles } from './whole-files.js';
import { totalBytes } from './write-files.js';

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

const LIKELY_ROW_BYTES = 50;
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

/** Tells the engine how large the files are, where that decides which side of a join it hashes. */
function scanOf(rows: Plan, files: readonly SourceFile[], label: string): Scan {
  const open = ({ output, isJoined }: ScanRequest): Promise<OpenedScan> => {
    const plan = project(
      rows,
      output.map((attribute, index) => ({ attribute, expression: column(rows.output[index]!) })),
    );
    return Promise.resolve({
      plan: isJoined ? withEstimate(plan, totalBytes(files) / LIKELY_ROW_BYTES) : plan,
      details: { files: String(files.length) },
    });
  };
  return { kind: 'scan', output: attributesFor(rows.output), source: { label, open } };
}

/** The files' own columns, then as text those of their folders, then the parts of `_metadata`. */
async function readFiles(
  { job, environment }: OperationContext,
  request: SourceRequest,
  folders: readonly FolderColumn[],
  known: readonly Field[],
): Promise<{ rows: Plan; parquetPaths?: string[] }> {
  const { files, options, label, target, guess = false } = request;
  const fileColumns = [...folders.map(({ name }) => field(name, STRING)), ...METADATA];
  const paths = await localPaths(environment.storage, job, files);
  const local = files.flatMap((file, index) => {
    const values = [...folders.map((folder) => folder.values[index]!), ...metadataOf(file)];
    return file.size > 0 ? { path: paths[index]!, label: label ?? file.location, values } : [];
  });
  const read = { files: local, options, fileColumns, known, positional: target };
  const format = local.length > 0 ? await formatOf(local, options) : undefined;
  const rows = format && (await fileRows(job, format, read, guess));
  if (rows)
    return { rows, parquetPaths: format === 'parquet' ? local.map(({ path }) => path) : undefined };
  if (options.schema || target?.length)
    return { rows: { kind: 'values', output: attributesFor(fileColumns), rows: [] } };
  throw new SiltError(
    'UNABLE_TO_INFER_SCHEMA',
    `${label ?? files[0]!.location} is empty, so it shows no columns.`,
  );
}

/** The rows of one or more plain files, with columns from partition folders, and a hidden `_metadata`. */
export async function readSource(
  context: OperationContext,
  request: SourceRequest,
): Promise<Relation> {
  const {
    files,
    options: { schema, schemaHints = [] },
    target = [],
    label = files[0]!.location,
  } = request;
  const known = [...schemaHints, ...(schema ?? []), ...target].map(({ name, type }) =>
    field(name, plainType(type)),
  );
  const folders = folderColumns(files);
  const { rows, parquetPaths } = await readFiles(context, request, folders, known);
  const attributes = [...rows.output];
  const metadata = attributes.splice(-METADATA.length).map(column);
  const folderTexts = attributes.splice(attributes.length - folders.length).map(column);
  const found = [
    ...attributes.map(passThrough),
    ...folders.flatMap(({ name, type }, index) =>
      attributes.some((own) => sameName(own.name, name))
        ? []
        : named(name, castTo(folderTexts[index]!, findField(known, name)?.type ?? type)),
    ),
  ];
  const items = schema ? asSchema(found, schema, label) : found;
  const plan = scanOf(
    project(rows, [...items, named('_metadata', structFrom(METADATA, metadata))]),
    files,
    label,
  );
  if (parquetPaths) noteWholeFiles(plan.source, parquetPaths);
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
