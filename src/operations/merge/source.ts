import { allOf, call } from '../../engine/functions/registry.js';
import { scanRequestsOf } from '../../engine/job.js';
import { rowNumber } from '../../engine/row-number.js';
import { isDatetime, isIntegral } from '../../protocol/types.js';
import type { DataType } from '../../protocol/types.js';
import { column, isRowFunction } from '../../sql/expression.js';
import type { Attribute, Expression } from '../../sql/expression.js';
import { attributesRead, join, named, passThrough, project } from '../../sql/plan.js';
import type { Plan } from '../../sql/plan.js';
import { isLocal } from '../../storage/location.js';
import { TableScan } from '../../table/scan.js';
import type { ResolvedMerge } from './resolve.js';

/** The source of a MERGE, in a form that every stage can read again. */
export interface StableSource {
  readonly rows: Plan;
  /** Source rows that agree in these columns match the same rows of the target. */
  readonly identity: readonly Attribute[];
}

/** Whether equal values of a type are the same in every way, as -0.0 and 0.0 are not. */
export function isExact(type: DataType): boolean {
  return (
    isIntegral(type) || isDatetime(type) || ['string', 'decimal', 'boolean'].includes(type.kind)
  );
}

/** True for the source row from which `copies` of its identity were taken. */
export function hasIdentity({ identity }: StableSource, copies: readonly Attribute[]): Expression {
  return allOf(identity.map((each, index) => call('<=>', column(each), column(copies[index]!))));
}

/** Whether a plan is just columns of a local table's snapshot, which are read again far sooner than they are stored. */
function isPlainTable(plan: Plan): boolean {
  if (plan.kind === 'scan') {
    const { source } = plan;
    return (
      source instanceof TableScan &&
      source.collated.size === 0 &&
      isLocal(source.transaction.log.location)
    );
  }
  return (
    plan.kind === 'project' &&
    plan.items.every(({ expression: { kind } }) => kind === 'column' || kind === 'literal') &&
    isPlainTable(plan.input)
  );
}

async function stored({ target, source, on, clauses }: ResolvedMerge): Promise<StableSource> {
  const expressions = [...clauses.matched, ...clauses.notMatched].flatMap(
    ({ condition, assignments = [] }) => [
      condition,
      ...assignments.flatMap(({ value }) => (value === 'default' ? [] : value)),
    ],
  );
  const used = new Set([on, ...expressions].flatMap(attributesRead));
  // The stored rows no longer show which of their columns have a collation.
  scanRequestsOf(
    project(
      join('inner', target.rows([]), source.plan),
      [on, ...expressions].map((each) => named('value', each)),
    ),
  );
  const number = named('number', rowNumber([]));
  const kept = source.plan.output.filter((attribute) => used.has(attribute)).map(passThrough);
  const rows = await target.context.job.store(project(source.plan, [...kept, number]));
  return { rows: rows.plan(), identity: [number.attribute] };
}

/** Evaluates the source once, unless it is sure to give the same rows again and its keys tell them apart. */
export async function stableSource(merge: ResolvedMerge): Promise<StableSource> {
  const { on, source } = merge;
  const read = new Set(attributesRead(on));
  const keys = source.plan.output.filter((attribute) => read.has(attribute));
  const hasKeys = isRowFunction(on) && keys.length > 0 && keys.every(({ type }) => isExact(type));
  return hasKeys && (source.isStored === true || isPlainTable(source.plan))
    ? { rows: source.plan, identity: keys }
    : stored(merge);
}
