import { parseTimestamp } from '../engine/values/text.js';
import { SiltError } from '../errors.js';
import { versionAtTime } from '../log/commit-times.js';
import type { TimeBound } from '../log/commit-times.js';
import type { DeltaLog } from '../log/delta-log.js';
import { TIMESTAMP } from '../protocol/types.js';
import { explicitCast } from '../sql/coercion.js';
import { describe } from '../sql/describe.js';
import { named, ONE_ROW, project } from '../sql/plan.js';
import type { ExpressionSyntax, TimeTravelSyntax } from '../sql/syntax.js';
import type { OperationContext } from './context.js';

/** Evaluates a constant as a time, in milliseconds since the epoch. */
export async function evaluateTime(
  { analyzer, job }: OperationContext,
  syntax: ExpressionSyntax,
): Promise<number> {
  const given = await analyzer.expression(syntax, 'A timestamp');
  const time = explicitCast(given, TIMESTAMP, 'try');
  const [[text]] = (await job.rows(project(ONE_ROW, [named('time', time)]))) as [[string | null]];
  if (text !== null) return Number(BigInt(parseTimestamp(text)!) / 1000n);
  throw new SiltError(
    'INVALID_TIME_TRAVEL_TIMESTAMP_EXPR.INPUT',
    `${describe(given)} is not a time. Give one such as '2024-01-31 12:00:00'.`,
    { at: syntax.at },
  );
}

export async function resolveVersion(
  context: OperationContext,
  log: DeltaLog,
  asOf: TimeTravelSyntax,
  bound: TimeBound = 'asOf',
): Promise<number> {
  return 'version' in asOf
    ? asOf.version
    : versionAtTime(context.job, log, await evaluateTime(context, asOf.timestamp), bound);
}
