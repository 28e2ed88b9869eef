import type { Job } from '../engine/job.js';
import { mapLeafTypes } from '../engine/values/decode.js';
import type { Value } from '../engine/values/decode.js';
import type { WriteResult } from '../log/transaction.js';
import { fieldsOf, isInterval, LONG, STRING } from '../protocol/types.js';
import type { DataType, Field } from '../protocol/types.js';
import type { Plan } from '../sql/plan.js';
import type { StatementContext } from './statement-context.js';

export interface HeldRows {
  readonly fields: readonly Field[];
  readonly rows: readonly (readonly Value[])[];
  readonly write?: WriteResult;
}

/** Some of a result's rows. They can be read until the next part is asked for. */
export interface ResultPart {
  readonly job: Job;
  readonly plan: Plan;
}

/** What a statement gives back: a query still to be run, rows in hand, or rows that arrive in parts. */
export type Outcome =
  | { readonly plan: Plan }
  | HeldRows
  | { readonly fields: readonly Field[]; parts(): AsyncIterable<ResultPart> };

/** Outside the engine an interval is text, and it goes back in as that. */
export function withTextIntervals(field: Field): Field {
  return { ...field, type: mapLeafTypes(field.type, (leaf) => (isInterval(leaf) ? STRING : leaf)) };
}

export const NO_RESULT: HeldRows = { fields: [], rows: [] };

export function rowsOutcome(
  columns: Readonly<Record<string, DataType>>,
  rows: readonly (readonly Value[])[],
): Outcome {
  return { fields: fieldsOf(columns), rows };
}

function asValue(value: unknown, type: DataType): Value {
  if (value === null || value === undefined) return null;
  if (type.kind === 'long') return BigInt(value as number);
  if (type.kind === 'map')
    return new Map(Object.entries(value).map(([key, item]) => [key, asValue(item, type.value)]));
  if (type.kind !== 'struct') return value as Value;
  return Object.fromEntries(
    type.fields.map(({ name, type: member }) => [
      name,
      asValue((value as Record<string, unknown>)[name], member),
    ]),
  );
}

/** Rows from the plain objects that the library gives, with a BIGINT as a number and a MAP as an object. */
export function recordsOutcome(
  columns: Readonly<Record<string, DataType>>,
  records: readonly object[],
): Outcome {
  const fields = fieldsOf(columns);
  return {
    fields,
    rows: records.map((record) =>
      fields.map(({ name, type }) => asValue((record as Record<string, unknown>)[name], type)),
    ),
  };
}

/** One row of counts, such as `num_affected_rows`. */
export function countsOutcome(
  write: WriteResult,
  counts: Readonly<Record<string, number | undefined>>,
): Outcome {
  const fields = fieldsOf(Object.fromEntries(Object.keys(counts).map((name) => [name, LONG])));
  return { fields, rows: [Object.values(counts).map((count) => BigInt(count ?? 0))], write };
}

/** A function for each kind of statement in `S`. */
export type Handlers<S extends { readonly kind: string }> = {
  readonly [K in S['kind']]: (
    context: StatementContext,
    statement: Extract<S, { kind: K }>,
  ) => Promise<Outcome>;
};
