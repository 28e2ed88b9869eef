import { setImmediate as nextTurn } from 'node:timers/promises';
import { SiltError } from '../../errors.js';
import { arrayOf, STRING } from '../../protocol/types.js';
import type { Job } from '../job.js';
import { legacyCalendarOf, SPARK_PREFIX, SPARK_SCHEMA_KEY } from './calendar.js';
import type { LegacyCalendar } from './calendar.js';
import { bySchema, schemaIn } from './footer.js';
import type { SchemaNode } from './footer.js';
import { footerBytes } from './footer-bytes.js';
import { pathList } from './scan.js';
import type { StoredNode } from './stored-node.js';
import { LIST } from './stored-types.js';

const FILES_PER_TURN = 100;

function storedNode({ name, element, children }: SchemaNode): StoredNode {
  return {
    name,
    id: element.field_9 ?? null,
    physicalType: element.field_1,
    isList: element.field_6 === LIST,
    isVariant: element.field_10?.field_16 !== undefined,
    children: children.map(storedNode),
  };
}

const storedRoot = bySchema(storedNode);

function storedSchemaIn(footer: Buffer): StoredNode | undefined {
  try {
    return storedRoot(schemaIn(footer));
  } catch {
    return undefined;
  }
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
  return fromFooters(job, paths, storedSchemaIn);
}

/** The calendar of each file that Spark wrote in its legacy one, by path. Equal ones are one object. */
export async function legacyCalendars(
  job: Job,
  paths: readonly string[],
): Promise<Map<string, LegacyCalendar | undefined>> {
  const namesSpark = await fromFooters(job, paths, (footer) => footer.includes(SPARK_PREFIX));
  const suspects = [...namesSpark.keys()].filter((path) => namesSpark.get(path));
  if (suspects.length === 0) return new Map();
  // Spark's schema can be long, and only its presence matters.
  const property = `[CAST(key AS VARCHAR), CASE WHEN key != '${SPARK_SCHEMA_KEY}' THEN CAST(value AS VARCHAR) ELSE '' END]`;
  const ofFiles = `SELECT file_name, list(${property}) AS properties FROM parquet_kv_metadata(${pathList(suspects)}) WHERE starts_with(CAST(key AS VARCHAR), '${SPARK_PREFIX}') GROUP BY file_name`;
  const rows = (await job.query(
    `SELECT properties, list(file_name) FROM (${ofFiles}) GROUP BY properties`,
    [arrayOf(arrayOf(STRING)), arrayOf(STRING)],
  )) as [[string, string][], string[]][];
  return new Map(
    rows.flatMap(([properties, files]) => {
      const calendar = legacyCalendarOf(new Map(properties), job.options.timeZone);
      return files.map((file) => [file, calendar] as const);
    }),
  );
}
