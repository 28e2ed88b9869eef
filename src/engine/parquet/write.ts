import { randomUUID } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { partitionText } from '../../protocol/partition-path.js';
import type { ColumnSummary } from '../../protocol/statistics.js';
import { LONG, mapOf, STRING, structOf } from '../../protocol/types.js';
import type { DataType, Field } from '../../protocol/types.js';
import type { Plan } from '../../sql/plan.js';
import { quoteIdentifier, quoteString } from '../emit/quote.js';
import type { Job } from '../job.js';
import { readFooter } from './footer.js';
import { annotateVariants } from './layout.js';
import { spliceParquet } from './splice.js';
import type { StagedFile } from './splice.js';
import {
  asOptional,
  assertStorable,
  keptRows,
  hasNestedVariant,
  isStored,
  partitionKey,
  storedValue,
} from './stored-values.js';

export interface ParquetWrite {
  /** An existing local folder. */
  readonly folder: string;
  /** The stored columns, with their names in the file. They are the plan's leading columns. */
  readonly fields: readonly Field[];
  /** How many columns follow those. They split the rows into files, and are not stored. */
  readonly partitionCount?: number;
  readonly fieldId?: (field: Field) => number | undefined;
  readonly codec: string;
  /** Start another file at about this size. With neither this nor partitions, rows keep their order. */
  readonly targetSize?: number;
  /** The rows of a row group. The engine rounds it up to a multiple of 2,048. */
  readonly rowGroupRows?: number;
}

export interface WrittenFile extends StagedFile {
  /** As the log spells them. */
  readonly partitionValues: readonly (string | null)[];
}

/** Small enough that changing a row re-encodes little, and large enough to scan at full speed. */
export const ROW_GROUP_ROWS = 122_880;
/** Bounds the memory that wide rows take while they wait to be encoded. */
export const ROW_GROUP_BYTES = 32 << 20;
/** Pages that fit in the processor's cache compress faster. */
const PAGE_BYTES = 512 << 10;

/** A larger dictionary saves little, and trying for one slows every column that has none. */
const DICTIONARY_VALUES = 4096;
/** As in other writers. Long strings that never repeat are hashed and copied until they reach it. */
const DICTIONARY_BYTES = 1 << 20;

type Statistics = Map<string, Map<string, string>>;
type ResultRow = [string, bigint, bigint, bigint, Statistics, Map<string, string | null> | null];
const RESULT_TYPES = [
  STRING,
  LONG,
  LONG,
  LONG,
  mapOf(STRING, mapOf(STRING, STRING)),
  mapOf(STRING, STRING),
];

function nestedIds(type: DataType, fieldId: (field: Field) => number | undefined): string[] {
  const wrap = (name: string, child: DataType): string[] => {
    const inner = nestedIds(child, fieldId);
    return inner.length > 0 ? [`${name}: {${inner.join(', ')}}`] : [];
  };
  if (type.kind === 'array') return wrap('element', type.element);
  if (type.kind === 'map') return [...wrap('key', type.key), ...wrap('value', type.value)];
  if (type.kind !== 'struct') return [];
  return type.fields
    .filter((member) => isStored(member) && fieldId(member) !== undefined)
    .map((member) => {
      const ids = [`__duckdb_field_id: ${fieldId(member)}`, ...nestedIds(member.type, fieldId)];
      return `${quoteIdentifier(member.name)}: {${ids.join(', ')}}`;
    });
}

function summarize(
  statistics: Map<string, string> | undefined,
  rowCount: number,
): ColumnSummary | undefined {
  if (!statistics?.has('null_count')) return undefined;
  // A list's own counts leave out the rows in which a struct around it is NULL.
  const nullCount =
    rowCount - Number(statistics.get('num_values')) + Number(statistics.get('null_count'));
  if (statistics.get('has_nan') === 'true') return { nullCount, max: 'NaN' };
  return { nullCount, min: statistics.get('min'), max: statistics.get('max') };
}

function copyOptions(
  { fields, fieldId, codec, targetSize, rowGroupRows }: ParquetWrite,
  keys: readonly string[],
): string {
  const ids = fieldId ? nestedIds(structOf(fields), fieldId) : [];
  const unshredded = fields
    .filter(({ type }) => type.kind === 'variant')
    .map(({ name }) => `${quoteIdentifier(name)}: 'NULL'`);
  const groupBytes = Math.min(ROW_GROUP_BYTES, 2 * (targetSize ?? Infinity));
  const keepsOrder = keys.length === 0 && !targetSize;
  const options = [
    `FORMAT parquet, COMPRESSION ${quoteString(codec)}, RETURN_STATS, WRITE_BLOOM_FILTER false`,
    // Partitions often get small row groups, which the engine's own limit, a share of the rows, suits better.
    keys.length === 0 && `DICTIONARY_SIZE_LIMIT ${DICTIONARY_VALUES}`,
    `STRING_DICTIONARY_PAGE_SIZE_LIMIT ${DICTIONARY_BYTES}`,
    `DATA_PAGE_SIZE_LIMIT ${PAGE_BYTES}, ROW_GROUP_SIZE ${rowGroupRows ?? ROW_GROUP_ROWS}`,
    // Where it keeps the order, a limit in bytes stops the engine from merging small batches.
    !keepsOrder && `ROW_GROUP_SIZE_BYTES ${groupBytes}`,
    !keepsOrder && "FILENAME_PATTERN '{uuid}', APPEND",
    targetSize && `FILE_SIZE_BYTES ${targetSize}`,
    keys.length > 0 &&
      `PARTITION_BY (${keys.map(quoteIdentifier).join(', ')}), HIVE_FILE_PATTERN false`,
    ids.length > 0 && `FIELD_IDS {${ids.join(', ')}}`,
    unshredded.length > 0 && `SHREDDING {${unshredded.join(', ')}}`,
  ];
  return options.filter(Boolean).join(', ');
}

async function withAnnotatedVariants(
  job: Job,
  file: WrittenFile,
  { folder, fields }: ParquetWrite,
): Promise<WrittenFile> {
  const footer = readFooter(file.localPath)!;
  const schema = annotateVariants(footer.schema, structOf(fields));
  const { localPath } = await spliceParquet(job, folder, { ...footer, schema }, fields);
  await rm(file.localPath);
  return { ...file, localPath };
}

/** Writes a plan's rows as Parquet files. No rows make no file. */
export async function writeParquet(
  job: Job,
  rows: Plan,
  write: ParquetWrite,
): Promise<WrittenFile[]> {
  const { folder, fields, partitionCount = 0, targetSize } = write;
  assertStorable(structOf(fields));
  const keyTypes = rows.output
    .slice(fields.length, fields.length + partitionCount)
    .map(({ type }) => type);
  // Delta allows no `=` in a stored name, so these cannot clash with a column.
  const keys = keyTypes.map((_, index) => `partition=${index}`);
  // A column with no NULL would be REQUIRED, but files are spliced only if they have one layout.
  const columns = [
    ...fields.flatMap((field, index) =>
      isStored(field)
        ? `${asOptional(storedValue(`source.p${index}`, field.type))} AS ${quoteIdentifier(field.name)}`
        : [],
    ),
    ...keyTypes.map(
      (type, index) =>
        `${partitionKey(`source.p${fields.length + index}`, type)} AS ${quoteIdentifier(keys[index]!)}`,
    ),
  ];
  const target = keys.length > 0 || targetSize ? folder : `${folder}/${randomUUID()}.parquet`;
  const copy = `COPY (SELECT ${columns.join(', ')} FROM ${keptRows(await job.compile(rows))}) TO ${quoteString(target)} (${copyOptions(write, keys)})`;
  const files: WrittenFile[] = [];
  for (const [localPath, count, , , statistics, partition] of (await job.query(
    copy,
    RESULT_TYPES,
  )) as ResultRow[]) {
    if (count === 0n) continue;
    const file: WrittenFile = {
      localPath,
      rowCount: Number(count),
      partitionValues: keyTypes.map((type, index) =>
        partitionText(partition?.get(keys[index]!) ?? null, type),
      ),
      summaryOf: (path) =>
        summarize(statistics.get(path.map(quoteIdentifier).join('.')), Number(count)),
    };
    files.push(
      fields.some(({ type }) => hasNestedVariant(type))
        ? await withAnnotatedVariants(job, file, write)
        : file,
    );
  }
  return files;
}
