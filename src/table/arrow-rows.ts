import type { RecordBatch } from 'apache-arrow';
import type { Job } from '../engine/job.js';
import { ArrowBatches } from '../engine/values/arrow-schema.js';
import { presented } from '../engine/values/decode.js';
import { queriedBatches } from '../engine/values/to-arrow.js';
import type { Plan } from '../sql/plan.js';
import { pagedBatches } from './arrow-pages.js';

/** A plan's rows as Arrow batches with these column names. With no rows there is one empty batch. */
export async function* arrowBatches(
  job: Job,
  plan: Plan,
  names: readonly string[],
): AsyncGenerator<RecordBatch> {
  const shown = presented(plan);
  const batches = new ArrowBatches(
    shown.output.map(({ type }, index) => ({ name: names[index]!, type })),
  );
  const source = (await pagedBatches(job, shown, batches)) ?? queriedBatches(job, shown, batches);
  let isEmpty = true;
  for await (const batch of source) {
    isEmpty = false;
    yield batch;
  }
  if (isEmpty) yield batches.empty();
}
