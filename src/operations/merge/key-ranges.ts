import { call } from '../../engine/functions/registry.js';
import type { Job } from '../../engine/job.js';
import { bucketOf, magnitude } from '../../engine/magnitude.js';
import type { Value } from '../../engine/values/decode.js';
import { column, intLiteral } from '../../sql/expression.js';
import type { Expression } from '../../sql/expression.js';
import { aggregate, extend, named } from '../../sql/plan.js';
import type { Plan } from '../../sql/plan.js';

/** A gap between keys is kept out of their ranges if it is at least this share of their whole span. */
const MIN_GAP_SHARE = 1 / 32;

export interface KeyRanges {
  readonly rowCount: number;
  /** The least and greatest key of each. They cover every key but NULL. */
  readonly ranges: readonly (readonly [Value, Value])[];
}

type Bucket = [
  number: unknown,
  count: bigint,
  first: Value,
  last: Value,
  low: number,
  high: number,
];

function joinedUp(buckets: Bucket[]): [Value, Value][] {
  buckets.sort((left, right) => left[4] - right[4]);
  const minGap = MIN_GAP_SHARE * (buckets.at(-1)![5] - buckets[0]![4]);
  const ranges: [Value, Value][] = [];
  let reached = -Infinity;
  for (const [, , first, last, low, high] of buckets) {
    if (low - reached > minGap) ranges.push([first, last]);
    else if (high > reached) ranges.at(-1)![1] = last;
    reached = Math.max(reached, high);
  }
  return ranges;
}

/**
 * Sums up a key in one pass. Wide gaps, as between updated keys and new ones, are left out if the
 * key is a number or a time and `example` is one of its values.
 */
export async function keyRanges(
  job: Job,
  rows: Plan,
  key: Expression,
  example: Expression | undefined,
): Promise<KeyRanges> {
  const [size, pivot] = [magnitude(key), example && magnitude(example)];
  const totals = [call('count', intLiteral(1)), call('min', key), call('max', key)].map((total) =>
    named('total', total),
  );
  if (!size || !pivot) {
    const [[count, first, last]] = (await job.rows(aggregate(rows, [], totals))) as [
      [bigint, Value, Value],
    ];
    return { rowCount: Number(count), ranges: first === null ? [] : [[first, last]] };
  }
  const groups = aggregate(rows, [named('bucket', bucketOf(size, pivot))], totals);
  const sizes = groups.output.slice(-2).map((bound) => named('size', magnitude(column(bound))!));
  const buckets = (await job.rows(extend(groups, sizes))) as Bucket[];
  return {
    rowCount: buckets.reduce((sum, [, count]) => sum + Number(count), 0),
    ranges: joinedUp(buckets.filter(([number]) => number !== null)),
  };
}
