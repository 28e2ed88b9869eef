import { setImmediate as nextTurn } from 'node:timers/promises';
import { deserializeTCompactProtocol, readVarInt } from 'hyparquet/src/thrift.js';
import { SiltError } from '../../errors.js';
import { arrayOf, STRING } from '../../protocol/types.js';
import type { Job } from '../job.js';
import type { LegacyCalendar } from './calendar.js';
import type { SchemaElement } from './footer.js';
import { footerBytes } from './footer-bytes.js';
import { pathList } from './scan.js';
import type { StoredNode } from './stored-node.js';

// These follow parquet.thrift.
const PHYSICAL_TYPES = [
  'BOOLEAN',
  'INT32',
  'INT64',
  'INT96',
  'FLOAT',
  'DOUBLE',
  'BYTE_ARRAY',
  'FIXED_LEN_BYTE_ARRAY',
];
const GROUP_TYPES = [null, 'MAP', 'MAP_KEY_VALUE', 'LIST'];

const FILES_PER_TURN = 100;
/** Each file's schema is compared with this many of those seen last, before it is parsed. */
const RECENT_SCHEMAS = 64;

/** A schema, and the start of a footer that holds it. */
interface ParsedSchema {
  readonly root: StoredNode;
  readonly bytes: Buffer;
}

function typeOf({
  field_1: physical,
  field_6: converted = 0,
  field_10: logical,
}: SchemaElement): string | null {
  if (logical?.field_16) return 'VARIANT';
  return (physical === undefined ? GROUP_TYPES[converted] : PHYSICAL_TYPES[physical]) ?? null;
}

/** Stops before the row groups, which are most of a footer. */
function parseSchema(footer: Buffer): ParsedSchema {
  // A footer starts with a version, the header of the schema's list, and its length if that is long.
  const reader = { view: new DataView(footer.buffer, footer.byteOffset, footer.length), offset: 1 };
  readVarInt(reader);
  reader.offset += 2;
  if (footer[reader.offset - 1]! >= 0xf0) readVarInt(reader);
  const readNode = (): StoredNode => {
    const element = deserializeTCompactProtocol(reader) as unknown as SchemaElement;
    return {
      name: Buffer.from(element.field_4).toString(),
      id: element.field_9 ?? null,
      type: typeOf(element),
      children: Array.from({ length: element.field_5 ?? 0 }, readNode),
    };
  };
  return { root: readNode(), bytes: Buffer.from(footer.subarray(0, reader.offset)) };
}

const recent: ParsedSchema[] = [];

function schemaIn(footer: Buffer): StoredNode | undefined {
  const known = recent.find(({ bytes }) => bytes.equals(footer.subarray(0, bytes.length)));
  if (known) return known.root;
  try {
    recent.unshift(parseSchema(footer));
  } catch {
    return undefined;
  }
  recent.splice(RECENT_SCHEMAS);
  return recent[0]!.root;
}

/** What `read` finds in each file's footer, by path. It gives undefined for a damaged one. */
async function fromFooters<T>(
  job: Job,
  paths: readonly string[],
  read: (footer: Buffer) => T | undefined,
): Promise<Map<string, T>> {
  const found = new Map<string, T>();
  for (const [index, path] of paths.entries()) {
    if ((index + 1) % FILES_PER_TURN === 0) await nextTurn();
    job.throwIfCancelled();
    const footer = footerBytes(path);
    const value = footer && read(footer);
    if (value === undefined) {
      // The engine's failure says what is wrong, and the job knows the name to give the file.
      await job.query(`FROM parquet_schema(${pathList([path])})`);
      throw new SiltError(
        'FAILED_READ_FILE.NO_HINT',
        `The footer of the Parquet file ${path} is damaged.`,
      );
    }
    found.set(path, value);
  }
  return found;
}

/** The root of each file's schema, by path. Neighbours with the same schema share one root. */
export function storedSchemas(
  job: Job,
  paths: readonly string[],
): Promise<Map<string, StoredNode>> {
  return fromFooters(job, paths, schemaIn);
}

const SPARK = 'org.apache.spark.';
const CALENDAR_KEYS = ['version', 'legacyDateTime', 'legacyINT96', 'timeZone'];
const SPARK_SCHEMA_KEY = `'${SPARK}sql.parquet.row.metadata'`;

function calendarOf(
  properties: readonly [string, string | null][],
  sessionZone = 'UTC',
): LegacyCalendar | undefined {
  const footer = new Map(properties.map(([key, value]) => [key.slice(SPARK.length), value]));
  // Spark left its schema in the footer long before it left its version there.
  const version = parseFloat(footer.get('version') ?? '2');
  const datetimes = version < 3 || footer.has('legacyDateTime');
  const int96 = version < 3.1 || footer.has('legacyINT96');
  return datetimes || int96
    ? { datetimes, int96, timeZone: footer.get('timeZone') ?? sessionZone }
    : undefined;
}

/** The calendar of each file that Spark wrote in its legacy one, by path. Equal ones are one object. */
export async function legacyCalendars(
  job: Job,
  paths: readonly string[],
): Promise<Map<string, LegacyCalendar | undefined>> {
  const namesSpark = await fromFooters(job, paths, (footer) => footer.includes(SPARK));
  const suspects = [...namesSpark.keys()].filter((path) => namesSpark.get(path));
  if (suspects.length === 0) return new Map();
  const keys = [...CALENDAR_KEYS.map((key) => `'${SPARK}${key}'`), SPARK_SCHEMA_KEY];
  const property = `[CAST(key AS VARCHAR), CASE WHEN key != ${SPARK_SCHEMA_KEY} THEN CAST(value AS VARCHAR) END]`;
  const ofFiles = `SELECT file_name, list(${property}) AS properties FROM parquet_kv_metadata(${pathList(suspects)}) WHERE key IN (${keys.join(', ')}) GROUP BY file_name`;
  const rows = (await job.query(
    `SELECT properties, list(file_name) FROM (${ofFiles}) GROUP BY properties`,
    [arrayOf(arrayOf(STRING)), arrayOf(STRING)],
  )) as [[string, string | null][], string[]][];
  return new Map(
    rows.flatMap(([properties, files]) => {
      const calendar = calendarOf(properties, job.options.timeZone);
      return files.map((file) => [file, calendar] as const);
    }),
  );
}
