import type { Job } from '../engine/job.js';
import { setMember, toRows } from '../engine/values/decode.js';
import type { Value } from '../engine/values/decode.js';
import type { WriteResult } from '../log/transaction.js';
import { typeName } from '../protocol/types.js';
import type { Field } from '../protocol/types.js';
import type { Outcome } from './outcome.js';

export type Row = Record<string, Value>;

export interface Column {
  /** The key in each row. A name that repeats gets a suffix, as in `id`, `id_1`. */
  readonly name: string;
  /** Spark's name for the type, such as `int` or `decimal(10,2)`. */
  readonly type: string;
}

export interface QueryResult<T = Row> extends Partial<WriteResult> {
  readonly columns: Column[];
  readonly rows: T[];
}

function uniqueNames(names: readonly string[]): string[] {
  const taken = new Set(names);
  const seen = new Set<string>();
  return names.map((name) => {
    let unique = name;
    for (let suffix = 1; seen.has(name) && taken.has(unique); suffix++)
      unique = `${name}_${suffix}`;
    seen.add(name);
    taken.add(unique);
    return unique;
  });
}

/** One statement's result. It can be read only while that statement is current. */
export class Cursor {
  readonly columns: Column[];
  /** @internal */
  readonly fields: readonly Pick<Field, 'name' | 'type'>[];

  /** @internal */
  constructor(
    /** @internal */ readonly job: Job,
    /** @internal */ readonly outcome: Outcome,
  ) {
    const fields = 'plan' in outcome ? outcome.plan.output : outcome.fields;
    const names = uniqueNames(fields.map(({ name }) => name));
    this.fields = fields.map(({ type }, index) => ({ name: names[index]!, type }));
    this.columns = this.fields.map(({ name, type }) => ({ name, type: typeName(type) }));
  }

  /** The rows in bounded memory. */
  async *batches<T = Row>(): AsyncGenerator<T[]> {
    const { outcome, job, columns } = this;
    const template: Row = {};
    for (const { name } of columns) setMember(template, name, null);
    for await (const values of 'plan' in outcome
      ? job.batches(outcome.plan)
      : [toRows(outcome.rows as Value[][])]) {
      // Copies of one template share a shape, which keeps these stores fast.
      const rows = (values[0] ?? []).map(() => ({ ...template }));
      columns.forEach(({ name }, index) => {
        const column = values[index];
        for (let row = 0; row < rows.length; row++) rows[row]![name] = column![row]!;
      });
      if (rows.length > 0) yield rows as T[];
    }
  }

  async result<T = Row>(): Promise<QueryResult<T>> {
    const rows: T[] = [];
    for await (const batch of this.batches<T>()) for (const row of batch) rows.push(row);
    return { columns: this.columns, rows, ...('write' in this.outcome && this.outcome.write) };
  }
}
