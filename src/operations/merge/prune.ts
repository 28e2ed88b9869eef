import { allOf, call } from '../../engine/functions/registry.js';
import type { Job } from '../../engine/job.js';
import type { Value } from '../../engine/values/decode.js';
import { DOUBLE, isDatetime, isIntegral, STRING, TIMESTAMP } from '../../protocol/types.js';
import type { DataType } from '../../protocol/types.js';
import { castTo } from '../../sql/coercion.js';
import {
  attributesIn,
  column,
  conjunctsOf,
  FALSE,
  intLiteral,
  isRowFunction,
  literal,
  TRUE,
} from '../../sql/expression.js';
import type { Attribute, Expression } from '../../sql/expression.js';
import { aggregate, distinct, filter, limit, named, project } from '../../sql/plan.js';
import type { NamedExpression, Plan } from '../../sql/plan.js';
import type { LiteralValue } from '../../sql/syntax.js';
import { sideBySide } from '../../table/changes/side-by-side.js';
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
const RANGE_BUCKETS = 32;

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

export function anyOf(conditions: readonly Expression[]): Expression {
  if (conditions.includes(TRUE)) return TRUE;
  return conditions.length > 1 ? call('or', ...conditions) : (conditions[0] ?? FALSE);
}

function constant(value: Value, type: DataType): Expression {
  return isDatetime(type)
    ? castTo(literal(value as string, STRING), type, 'literal')
    : literal(value as LiteralValue, type);
}

/** A number that grows with the key, for the types that have one. */
function magnitude(key: Expression): Expression | undefined {
  if (isDatetime(key.type)) return castTo(castTo(key, TIMESTAMP), DOUBLE);
  return isIntegral(key.type) || key.type.kind === 'decimal' ? castTo(key, DOUBLE) : undefined;
}

const boundsOf = (value: Expression): NamedExpression[] =>
  ['min', 'max'].map((name) => named(name, call(name, value)));

/** Ranges that cover the keys. Wide gaps, as between updated keys and new ones, are left out. */
async function keyRanges(
  job: Job,
  rows: Plan,
  key: Expression,
  bounds: Value[],
): Promise<Value[][]> {
  const size = magnitude(key);
  if (!size) return [bounds];
  const [low, high] = bounds.map((bound) => magnitude(constant(bound, key.type))!) as [
    Expression,
    Expression,
  ];
  const span = call('greatest', call('-', high, low), literal(Number.EPSILON, DOUBLE));
  const share = call('/', call('-', size, low), span);
  const bucket = call('rint', call('*', share, literal(RANGE_BUCKETS, DOUBLE)));
  const buckets = (await job.rows(
    aggregate(filter(rows, call('isnotnull', key)), [named('bucket', bucket)], boundsOf(key)),
  )) as [number, Value, Value][];
  buckets.sort(([left], [right]) => left - right);
  const ranges: Value[][] = [];
  for (const [index, [number, first, last]] of buckets.entries()) {
    if (buckets[index - 1]?.[0] === number - 1) ranges.at(-1)![1] = last;
    else ranges.push([first, last]);
  }
  return ranges;
}

/** A condition that every target row with one of the source's keys meets. */
async function keyCondition(
  job: Job,
  source: Plan,
  { target, source: key, nullsMatch }: JoinKey,
  bounds: () => Promise<Value[]>,
): Promise<Expression> {
  const keys = distinct(project(source, [named('key', key)]));
  const values = (await job.rows(limit(keys, intLiteral(MAX_LISTED_KEYS + 1)))).flat();
  const isListed = values.length <= MAX_LISTED_KEYS;
  const nulls = nullsMatch && (!isListed || values.includes(null)) ? [call('isnull', target)] : [];
  if (isListed) {
    const listed = values.filter((each) => each !== null).map((each) => constant(each, key.type));
    return anyOf([...nulls, ...(listed.length > 0 ? [call('in', target, ...listed)] : [])]);
  }
  const ranges = (await keyRanges(job, source, key, await bounds())).map(([first, last]) =>
    call(
      'and',
      call('>=', target, constant(first!, key.type)),
      call('<=', target, constant(last!, key.type)),
    ),
  );
  return anyOf([...nulls, ...ranges]);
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
  const keys = joinKeys(merge).filter(({ source }) => isExact(source.type));
  const totals = [
    ...keys.flatMap(({ source }) => boundsOf(source)),
    named('count', call('count', intLiteral(1))),
  ];
  const summary = context.job.rows(aggregate(rows, [], totals)).then(([row]) => row!);
  const [found, ...ofKeys] = await sideBySide(
    summary,
    ...keys.map((key, index) =>
      keyCondition(context.job, rows, key, async () =>
        (await summary).slice(2 * index, 2 * index + 2),
      ),
    ),
  );
  const rowCount = Number(found.at(-1));
  const ofTarget = conjunctsOf(merge.on).filter((term) => dependsOnlyOn(term, attributes.columns));
  return { rowCount, mayMatch: rowCount === 0 ? FALSE : allOf([...ofTarget, ...ofKeys]) };
}
