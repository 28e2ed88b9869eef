// For a few rows, encoding in JavaScript costs less than planning a query would.
import type { SchemaElement } from 'hyparquet';
import type { ColumnSummary } from '../../protocol/statistics.js';
import type { DataType, Field } from '../../protocol/types.js';
import { shortestFloat } from '../values/decode.js';
import type { Physical } from '../values/physical.js';
import { formatDate, formatDecimal, formatTimestamp } from '../values/text.js';

type StoredType = Omit<SchemaElement, 'name'>;

const timestamp = (isAdjustedToUTC: boolean): StoredType => ({
  type: 'INT64',
  logical_type: { type: 'TIMESTAMP', isAdjustedToUTC, unit: 'MICROS' },
});

const STORED_TYPES: Partial<Record<DataType['kind'], StoredType>> = {
  boolean: { type: 'BOOLEAN' },
  byte: { type: 'INT32', converted_type: 'INT_8' },
  short: { type: 'INT32', converted_type: 'INT_16' },
  integer: { type: 'INT32', converted_type: 'INT_32' },
  long: { type: 'INT64', converted_type: 'INT_64' },
  float: { type: 'FLOAT' },
  double: { type: 'DOUBLE' },
  string: { type: 'BYTE_ARRAY', converted_type: 'UTF8' },
  binary: { type: 'BYTE_ARRAY' },
  date: { type: 'INT32', converted_type: 'DATE' },
  timestamp: { ...timestamp(true), converted_type: 'TIMESTAMP_MICROS' },
  timestamp_ntz: timestamp(false),
};

function storedType(type: DataType): StoredType | undefined {
  if (type.kind !== 'decimal') return STORED_TYPES[type.kind];
  const { precision, scale } = type;
  const width: StoredType =
    precision > 18
      ? { type: 'FIXED_LEN_BYTE_ARRAY', type_length: 16 }
      : { type: precision > 9 ? 'INT64' : 'INT32' };
  return { ...width, converted_type: 'DECIMAL', precision, scale };
}

export function canEncodeSmall(type: DataType): boolean {
  return storedType(type) !== undefined;
}

/** A value as SQL prints it in UTC. */
export function printPhysical(value: Physical, type: DataType): string {
  if (type.kind === 'date') return formatDate(value as number);
  if (type.kind === 'timestamp' || type.kind === 'timestamp_ntz')
    return formatTimestamp(value as bigint).replace('T', ' ');
  if (type.kind === 'decimal') return formatDecimal(value as bigint, type.scale);
  return Object.is(value, -0)
    ? '-0.0'
    : String(type.kind === 'float' ? shortestFloat(value as number) : value);
}

/** Strings order by their UTF-8 bytes, which `<` gets wrong only where one has a surrogate. */
function isBelow(left: Physical, right: Physical): boolean {
  if (typeof left !== 'string' || !/[\ud800-\udfff]/.test(left + right)) return left! < right!;
  return Buffer.compare(Buffer.from(left), Buffer.from(right as string)) < 0;
}

export function summarizeColumn(values: readonly Physical[], type: DataType): ColumnSummary {
  const present = values.filter((value) => value !== null);
  const nullCount = values.length - present.length;
  if (present.includes(NaN)) return { nullCount, max: 'NaN' };
  if (present.length === 0 || type.kind === 'binary') return { nullCount };
  const min = present.reduce((least, value) => (isBelow(value, least) ? value : least));
  const max = present.reduce((most, value) => (isBelow(most, value) ? value : most));
  return { nullCount, min: printPhysical(min, type), max: printPhysical(max, type) };
}

export interface SmallColumn {
  /** With its name in the file. */
  readonly field: Field;
  readonly fieldId?: number;
  readonly values: readonly Physical[];
}

/** A Snappy Parquet file of one row group. */
export async function encodeSmall(columns: readonly SmallColumn[]): Promise<Uint8Array> {
  const { parquetWriteBuffer } = await import('hyparquet-writer');
  const schema: SchemaElement[] = [
    { name: 'schema', num_children: columns.length },
    ...columns.map(({ field, fieldId }): SchemaElement => ({
      name: field.name,
      repetition_type: 'OPTIONAL',
      field_id: fieldId,
      ...storedType(field.type),
    })),
  ];
  const columnData = columns.map(({ field, values }) => ({
    name: field.name,
    data: values as Physical[],
    encoding: 'PLAIN' as const,
    offsetIndex: false,
  }));
  // The log has the statistics, and one row group leaves a reader nothing more to skip.
  return new Uint8Array(
    parquetWriteBuffer({ schema, columnData, statistics: false, rowGroupSize: Infinity }),
  );
}
