import type { PartitionValues } from './actions.js';
import type { DataType } from './types.js';

// eslint-disable-next-line no-control-regex -- control characters cannot stand in a folder name
const ESCAPED_BY_HIVE = /[\x00-\x1f"#%'*/:=?\\\x7f{[\]^<>|]/g;
const MAX_NAME_BYTES = 255;
/** Stands for NULL in a folder's name, and nowhere else. */
export const NULL_PARTITION = '__HIVE_DEFAULT_PARTITION__';

function escapeName(name: string): string {
  return name.replace(
    ESCAPED_BY_HIVE,
    (character) => `%${character.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`,
  );
}

/** The Hive-style folders of a partition, with a trailing slash. Readers take values from the log. */
export function partitionFolder(values: PartitionValues): string {
  return Object.entries(values)
    .map(
      ([name, value]) =>
        `${escapeName(name)}=${value === null ? NULL_PARTITION : escapeName(value)}/`,
    )
    .filter((folder) => Buffer.byteLength(folder) <= MAX_NAME_BYTES)
    .join('');
}

const DATETIME = /^([+-]?\d+)(-\d\d-\d\d)( \(BC\))?(?:[ T](\d\d:\d\d:\d\d)(?:\.(\d+))?)?/;

function datetimeText(printed: string, { kind }: DataType): string {
  const [, digits, monthAndDay, beforeChrist, time, fraction = ''] = DATETIME.exec(printed)!;
  const year = beforeChrist ? 1 - Number(digits) : Number(digits);
  const date = `${year < 0 ? '-' : ''}${String(Math.abs(year)).padStart(4, '0')}${monthAndDay}`;
  if (kind === 'date') return date;
  const clock = `${time}.${fraction.padEnd(6, '0')}`;
  return kind === 'timestamp' ? `${date}T${clock}Z` : `${date} ${clock}`;
}

/** As Java prints it, because Spark tells partitions apart by their text. */
function floatingText(printed: string): string {
  const value = Number(printed.replace(/inf$/, 'Infinity'));
  if (!Number.isFinite(value)) return String(value);
  if (value === 0) return printed.startsWith('-') ? '-0.0' : '0.0';
  const isPlain = Math.abs(value) >= 1e-3 && Math.abs(value) < 1e7;
  const [digits, exponent] = (isPlain ? String(value) : value.toExponential()).split('e');
  return `${digits}${digits!.includes('.') ? '' : '.0'}${exponent ? `E${Number(exponent)}` : ''}`;
}

/** A partition value as the log spells it, from the value as SQL or JavaScript prints it in UTC. */
export function partitionText(printed: string | null, type: DataType): string | null {
  if (!printed) return null;
  switch (type.kind) {
    case 'date':
    case 'timestamp':
    case 'timestamp_ntz':
      return datetimeText(printed, type);
    case 'float':
    case 'double':
      return floatingText(printed);
    case 'decimal':
      return printed.replace(/^(-?)\./, '$10.');
    default:
      return printed;
  }
}
