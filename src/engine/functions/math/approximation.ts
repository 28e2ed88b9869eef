// Tools for following Java's StrictMath, whose last digit often differs from the C library's. The
// files that use them write its published approximations, with every rounding in the same place.
import { once } from '../../emit/variables.js';

export const polynomial = (x: string, terms: readonly string[]): string =>
  terms.reduceRight((rest, term) => `(${term} + ${x} * ${rest})`);

/** The number between 1 and 2 whose mantissa starts with these 20 bits. */
export const mantissa = (bits: number): string => `${1 + bits / 2 ** 20}e0`;

export const bitsOf = (x: string): string => `CAST(CAST(${x} AS BIT) AS BIGINT)`;
export const fromBits = (bits: string): string => `CAST(CAST(${bits} AS BIT) AS DOUBLE)`;
/** The first 21 bits of a number, so that the product of two is exact. */
export const head = (x: string): string => fromBits(`${bitsOf(x)} & -4294967296`);

/** Each names some values, and reads earlier ones as `#name`. */
export type Stages = readonly Readonly<Record<string, string>>[];

/** Passes a struct from stage to stage, since the engine's planning time doubles with each `once` inside another. */
export function staged(state: string, stages: Stages, result: string): string {
  const reading = (sql: string, values: string): string =>
    sql.replaceAll(/#(\w+)/g, `${values}['$1']`);
  const last = stages.reduce(
    (previous, stage) =>
      once(
        previous,
        (values) =>
          `struct_insert(${values}, ${Object.entries(stage)
            .map(([name, sql]) => `${name} := ${reading(sql, values)}`)
            .join(', ')})`,
      ),
    state,
  );
  return once(last, (values) => reading(result, values));
}

export const isOrdinary = (x: string): string => `${x} BETWEEN 1e-307 AND 1e307`;
