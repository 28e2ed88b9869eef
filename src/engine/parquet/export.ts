import { LONG } from '../../protocol/types.js';
import type { Plan } from '../../sql/plan.js';
import { quoteIdentifier, quoteString } from '../emit/quote.js';
import type { Job } from '../job.js';

/** Writes a plan's rows, in order, to one local Parquet file. */
export async function exportParquet(
  job: Job,
  plan: Plan,
  names: readonly string[],
  path: string,
): Promise<void> {
  await job.query(
    `COPY (${await job.compile(plan, names.map(quoteIdentifier))}) TO ${quoteString(path)} (FORMAT parquet)`,
    [LONG],
  );
}
