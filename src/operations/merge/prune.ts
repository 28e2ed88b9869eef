import { attempt } from '../../engine/file-tests.js';
import { allOf, anyOf, call } from '../../engine/functions/registry.js';
import type { Job } from '../../engine/job.js';
import type { Value } from '../../engine/values/decode.js';
import { isDatetime, STRING } from '../../protocol/types.js';
import type { DataType } from '../../protocol/types.js';
import { castTo } from '../../sql/coercion.js';
import {
  attributesIn,
  conjunctsOf,
  FALSE,
  intLiteral,
  isRowFunction,
  literal,
  TRUE,
} from '../../sql/expression.js';
import type { Attribute, Expression } from '../../sql/expression.js';
import { mayFail } from '../../sql/may-fail.js';
import { distinct, limit, named, project } from '../../sql/plan.js';
import type { Plan } from '../../sql/plan.js';
import type { LiteralValue } from '../../sql/syntax.js';
import { countWhere } from '../../table/rules.js';
import { keyRanges } from './key-ranges.js';
import type { ResolvedMerge } from './resolve.js';
import { isExact } from './source.js';
import type { StableSource } from './source.js';

/** An equality in the ON condition between a value of the target and one of the source. */
interface JoinKey {
  readonly target: Expression;
  readonly source: Expression;
  readonly nullsMatch: boolean;
}

/** Up to this many distinct keys are listed one by one. More are summed up as ranges. */
const MAX_LISTED_KEYS = 100;

function dependsOnlyOn(expression: Expression, attributes: readonly Attribute[]): boolean {
  return (
    isRowFunction(expression) &&
    attributesIn(expression).every((attribute) => attributes.includes(attribute))
  );
}

export function joinKeys({ on, target, source }: ResolvedMerge): JoinKey[] {
  return conjunctsOf(on).flatMap((term) => {
    if (term.kind !== 'call' || (term.name !== '=' && term.name !== '<=>')) return [];
    if (term.args.some((side) => attributesIn(side).length === 0)) return [];
    const ofTarget = term.args.find((side) => dependsOnlyOn(side, target.attributes.columns));
    const ofSource = term.args.find((side) => dependsOnlyOn(side, source.plan.output));
    return ofTarget && ofSource
      ? [{ target: ofTarget, source: ofSource, nullsMatch: term.name === '<=>' }]
      : [];
  });
}

/** The keys to survey. One that may fail is NULL in the source rows that ON's other terms keep from the join. */
function surveyedKeys(merge: ResolvedMerge): JoinKey[] {
  const guards = conjunctsOf(merge.on).filter((term) =>
    dependsOnlyOn(term, merge.source.plan.output),
  );
  // Whether a guard's own failure matters is for the join to find.
  const isKeptOut = attempt(call('not', call('<=>', allOf(guards), TRUE)));
  const guarded = (key: Expression): Expression =>
    guards.length > 0 && mayFail(key) ? call('if', isKeptOut, literal(null, key.type), key) : key;
  return joinKeys(merge)
    .filter(({ source }) => isExact(source.type))
    .map((key) => ({ ...key, source: guarded(key.source) }));
}

function constant(value: Value, type: DataType): Expression {
  return isDatetime(type)
    ? castTo(literal(value as string, STRING), type, 'literal')
    : literal(value as LiteralValue, type);
}

/** The condition on a key with these values in the source, which are few. */
function listCondition(
  { target, source, nullsMatch }: JoinKey,
  values: readonly Value[],
): Expression {
  const listed = [...new Set(values)].flatMap((each) =>
    each === null ? [] : constant(each, source.type),
  );
  return anyOf([
    ...(nullsMatch && values.includes(null) ? [call('isnull', target)] : []),
    ...(listed.length > 0 ? [call('in', target, ...listed)] : []),
  ]);
}

/** The condition on a key of a larger source, given its values in the first rows. */
async function surveyKey(
  job: Job,
  rows: Plan,
  key: JoinKey,
  sample: readonly Value[],
): Promise<{ rowCount?: number; mayMatch: Expression }> {
  const { target, source, nullsMatch } = key;
  if (new Set(sample).size <= MAX_LISTED_KEYS) {
    const values = (await firstRows(job, distinct(project(rows, [named('key', source)])))).flat();
    if (values.length <= MAX_LISTED_KEYS) return { mayMatch: listCondition(key, values) };
  }
  const example = sample.find((value) => value !== null);
  const { rowCount, ranges } = await keyRanges(
    job,
    rows,
    source,
    example === undefined ? undefined : constant(example, source.type),
  );
  const tests = ranges.map(([first, last]) =>
    allOf([
      call('>=', target, constant(first, source.type)),
      call('<=', target, constant(last, source.type)),
    ]),
  );
  return { rowCount, mayMatch: anyOf([...(nullsMatch ? [call('isnull', target)] : []), ...tests]) };
}

/** One row more than can be listed. */
function firstRows(job: Job, rows: Plan): Promise<Value[][]> {
  return job.rows(limit(rows, intLiteral(MAX_LISTED_KEYS + 1)));
}

export interface SourceSurvey {
  readonly rowCount: number;
  /**
   * A condition on the target alone that every matching row meets. It is made of constants, as it is
   * also the read set against which other writers' commits are checked.
   */
  readonly mayMatch: Expression;
}

export async function surveySource(
  merge: ResolvedMerge,
  { rows }: StableSource,
): Promise<SourceSurvey> {
  const { context, attributes } = merge.target;
  const { job } = context;
  const keys = surveyedKeys(merge);
  const conditions = conjunctsOf(merge.on).filter((term) =>
    dependsOnlyOn(term, attributes.columns),
  );
  const sample = await firstRows(
    job,
    project(rows, [...keys.map(({ source }) => named('key', source)), named('row', TRUE)]),
  );
  const sampled = (index: number): Value[] => sample.map((row) => row[index]!);
  if (sample.length === 0) return { rowCount: 0, mayMatch: FALSE };
  if (sample.length <= MAX_LISTED_KEYS) {
    const lists = keys.map((key, index) => listCondition(key, sampled(index)));
    return { rowCount: sample.length, mayMatch: allOf([...conditions, ...lists]) };
  }
  let rowCount: number | undefined;
  for (const [index, key] of keys.entries()) {
    const found = await surveyKey(job, rows, key, sampled(index));
    conditions.push(found.mayMatch);
    rowCount ??= found.rowCount;
  }
  rowCount ??= (await countWhere(context, rows, [TRUE]))[0]!;
  return { rowCount, mayMatch: allOf(conditions) };
}
