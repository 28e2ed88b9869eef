import type { ColumnSummary } from '../../protocol/statistics.js';
import { LONG, mapOf, STRING } from '../../protocol/types.js';
import type { DataType, Field } from '../../protocol/types.js';
import type { Plan } from '../../sql/plan.js';
import { quoteIdentifier, quoteString } from '../emit/quote.js';
import type { Job } from '../job.js';

export interface ParquetWrite {
  /** An existing local folder. */
  readonly folder: string;
  /** The stored columns, with their names in the file. They are the plan's leading columns. */
  readonly fields: readonly Field[];
  /** How many columns follow those. They split the rows into files, and are not stored. */
  readonly partitionCount?: number;
  readonly fieldId?: (field: Field) => number | undefined;
  readonly codec: string;
  /** Start another file at about this size. Without it, each partition gets one file. */
  readonly targetSize?: number;
}

export interface WrittenFile {
  readonly localPath: string;
  readonly rowCount: number;
  /** As the log spells them. */
  readonly partitionValues: readonly (string | null)[];
  summaryOf(path: readonly string[]): ColumnSummary | undefined;
}

const STATISTICS_RESULT = [
  STRING,
  LONG,
  LONG,
  LONG,
  mapOf(STRING, mapOf(STRING, STRING)),
  mapOf(STRING, STRING),
];
type StatisticsRow = [
  string,
  bigint,
  bigint,
  bigint,
  Map<string, Map<string, string>>,
  Map<string, string | null> | null,
];

function partitionText(value: string, type: DataType): string {
  if (type.kind === 'timestamp')
    return `strftime(make_timestamp(epoch_us(${value})), '%Y-%m-%dT%H:%M:%S.%fZ')`;
  if (type.kind === 'string' || type.kind === 'binary')
    return `nullif(${type.kind === 'binary' ? `decode(${value})` : value}, '')`;
  const text = `CAST(${value} AS VARCHAR)`;
  return type.kind === 'float' || type.kind === 'double'
    ? `replace(replace(${text}, 'inf', 'Infinity'), 'nan', 'NaN')`
    : text;
}

function nestedIds(type: DataType, fieldId: (field: Field) => number | undefined): string[] {
  const wrap = (name: string, child: DataType): string[] => {
    const inner = nestedIds(child, fieldId);
    return inner.length > 0 ? [`${name}: {${inner.join(', ')}}`] : [];
  };
  if (type.kind === 'array') return wrap('element', type.element);
  if (type.kind === 'map') return [...wrap('key', type.key), ...wrap('value', type.value)];
  if (type.kind !== 'struct') return [];
  return type.fields
    .filter((member) => fieldId(member) !== undefined)
    .map(
      (member) =>
        `${quoteString(member.name)}: {${[`__duckdb_field_id: ${fieldId(member)}`, ...nestedIds(member.type, fieldId)].join(', ')}}`,
    );
}

function summarize(statistics: Map<string, string> | undefined): ColumnSummary | undefined {
  if (!statistics) return undefined;
  const nulls = statistics.get('null_count');
  // NaN sorts highest but is left out of the engine's bounds.
  const bounds =
    statistics.get('has_nan') === 'true'
      ? {}
      : { min: statistics.get('min'), max: statistics.get('max') };
  return { ...bounds, nullCount: nulls === undefined ? undefined : Number(nulls) };
}

/** Writes a plan's rows as Parquet files. No rows make no file. */
export async function writeParquet(
  job: Job,
  rows: Plan,
  write: ParquetWrite,
): Promise<WrittenFile[]> {
  const { folder, fields, partitionCount = 0, fieldId, codec, targetSize } = write;
  // Delta allows no `=` in a stored name, so these cannot clash with a column.
  const partitionKeys = Array.from({ length: partitionCount }, (_, index) => `partition=${index}`);
  const columns = [
    ...fields.map(({ name }, index) => `p${index} AS ${quoteIdentifier(name)}`),
    ...partitionKeys.map(
      (key, index) =>
        `${partitionText(`p${fields.length + index}`, rows.output[fields.length + index]!.type)} AS ${quoteIdentifier(key)}`,
    ),
  ];
  const ids = fieldId ? nestedIds({ kind: 'struct', fields }, fieldId) : [];
  const isOneFile = partitionCount === 0 && !targetSize;
  const options = [
    `FORMAT parquet, COMPRESSION ${quoteString(codec)}, RETURN_STATS`,
    !isOneFile && "FILENAME_PATTERN '{uuid}', APPEND",
    targetSize && `FILE_SIZE_BYTES ${targetSize}`,
    ids.length > 0 && `FIELD_IDS {${ids.join(', ')}}`,
    partitionCount > 0 &&
      `PARTITION_BY (${partitionKeys.map(quoteIdentifier).join(', ')}), HIVE_FILE_PATTERN false`,
  ];
  const target = quoteString(isOneFile ? `${folder}/${crypto.randomUUID()}.parquet` : folder);
  const copy = `COPY (SELECT ${columns.join(', ')} FROM (${await job.compile(rows)})) TO ${target} (${options.filter(Boolean).join(', ')})`;
  const written = (await job.query(copy, STATISTICS_RESULT)) as StatisticsRow[];
  return written
    .filter(([, count]) => count > 0n)
    .map(([localPath, count, , , statistics, partition]) => ({
      localPath,
      rowCount: Number(count),
      partitionValues: partitionKeys.map((key) => partition?.get(key) ?? null),
      summaryOf: (path) => summarize(statistics.get(path.map(quoteIdentifier).join('.'))),
    }));
}
