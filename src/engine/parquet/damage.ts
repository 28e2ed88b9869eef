import { hasCode, messageOf, SiltError } from '../../errors.js';
import { quoteString } from '../emit/quote.js';
import type { Job } from '../job.js';
import { pathList } from './scan.js';

/** How the engine's messages begin when bytes, and not the statement, are at fault. */
const READ_FAILURE =
  /^(Invalid|IO|Serialization|Not implemented) Error|parquet|thrift|TProtocol|decompress|buffer|page|dictionary/i;

async function firstUnreadable(
  job: Job,
  paths: readonly string[],
  columns: readonly string[],
): Promise<string | undefined> {
  // The extra column keeps the choice from being empty in a file that has none of the others.
  const chosen = `COLUMNS(lambda name: lower(name) IN (${[' always ', ...columns].map(quoteString).join(', ')}))`;
  for (const path of paths) {
    try {
      await job.query(
        `SELECT max(hash(${chosen})) FROM read_parquet(${pathList([path])}, hive_partitioning = false), (SELECT 1 AS " always ")`,
      );
    } catch (error) {
      if (hasCode(error, 'OPERATION_CANCELED', 'OUT_OF_MEMORY')) throw error;
      return path;
    }
  }
  return undefined;
}

/** Has a failure that one of these files causes name that file, which the engine often does not. */
export function blameDamagedFiles(
  job: Job,
  paths: readonly string[],
  locations: readonly string[],
  lowerCaseColumns: readonly string[],
): void {
  job.onUnexplainedFailure(async (error) => {
    const message = messageOf(error.cause).split('\n')[0]!;
    const path =
      paths.find((each) => message.includes(each)) ??
      (READ_FAILURE.test(message)
        ? await firstUnreadable(job, paths, lowerCaseColumns)
        : undefined);
    if (path === undefined) return undefined;
    return new SiltError(
      'FAILED_READ_FILE.NO_HINT',
      `The data file ${locations[paths.indexOf(path)]} is damaged, or does not match the schema. Put back a good copy or, in a Delta table, RESTORE a version without it.`,
      { cause: error.cause },
    );
  });
}
