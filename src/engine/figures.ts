import { DOUBLE } from '../protocol/types.js';
import { nativeCast } from './emit/quote.js';
import type { Job } from './job.js';

export function asDoubles(terms: readonly string[]): string {
  return terms.map((term) => nativeCast(term, DOUBLE)).join(', ');
}

/** The values of some aggregates over `source`, by name. One that is NULL stays so. */
export async function figuresOf<Name extends string>(
  job: Job,
  terms: Readonly<Record<Name, string>>,
  source: string,
): Promise<Record<Name, number>> {
  const names = Object.keys(terms) as Name[];
  const sql = `SELECT ${asDoubles(Object.values(terms))} FROM ${source}`;
  const [row] = await job.query(
    sql,
    names.map(() => DOUBLE),
  );
  return Object.fromEntries(names.map((name, index) => [name, row![index]])) as Record<
    Name,
    number
  >;
}
