import type { RecordBatch, Table } from 'apache-arrow';
import type { Job } from '../engine/job.js';
import { exportParquet } from '../engine/parquet/export.js';
import { objectMaker, toRows } from '../engine/values/decode.js';
import type { Value } from '../engine/values/decode.js';
import type { WriteResult } from '../log/transaction.js';
import { field, typeName } from '../protocol/types.js';
import type { Field } from '../protocol/types.js';
import { column } from '../sql/expression.js';
import { named, project } from '../sql/plan.js';
import type { Plan } from '../sql/plan.js';
import { withTextIntervals } from './outcome.js';
import type { Outcome, ResultPart } from './outcome.js';
import { loadRows } from './row-source.js';

export type Row = Record<string, Value>;

export interface Column {
  /** The key in each row. A name that repeats gets a suffix, as in `id`, `id_1`. */
  readonly name: string;
  /** Spark's name for the type, such as `int` or `decimal(10,2)`. */
  readonly type: string;
}

/** A statement that wrote also has its `version` and `metrics`. */
export interface QueryResult<T = Row> extends Partial<WriteResult> {
  readonly columns: Column[];
  readonly rows: T[];
}

function uniqueNames(names: readonly string[]): string[] {
  const taken = new Set(names);
  const lastSuffix = new Map<string, number>();
  return names.map((name) => {
    let suffix = lastSuffix.get(name);
    if (suffix === undefined) {
      lastSuffix.set(name, 0);
      return name;
    }
    while (taken.has(`${name}_${++suffix}`));
    lastSuffix.set(name, suffix);
    taken.add(`${name}_${suffix}`);
    return `${name}_${suffix}`;
  });
}

/** One statement's result. It can be read only while that statement is current. */
export class Cursor {
  readonly columns: Column[];
  /** @internal */
  readonly fields: readonly Field[];
  private readonly names: string[];

  /** @internal */
  constructor(
    private readonly job: Job,
    private readonly outcome: Outcome,
  ) {
    const fields = 'plan' in outcome ? outcome.plan.output : outcome.fields;
    this.names = uniqueNames(fields.map(({ name }) => name));
    this.fields = fields.map(({ type }, index) => field(this.names[index]!, type));
    this.columns = this.fields.map(({ name, type }) => ({ name, type: typeName(type) }));
  }

  private async *parts(): AsyncGenerator<ResultPart> {
    const { outcome, job } = this;
    yield* 'parts' in outcome ? outcome.parts() : [{ job, plan: await this.plan() }];
  }

  private async *columnBatches(): AsyncGenerator<Value[][]> {
    if ('rows' in this.outcome) yield toRows(this.outcome.rows as Value[][]);
    else for await (const { job, plan } of this.parts()) yield* job.batches(plan);
  }

  /** @internal The same result, with the plan of a query changed but not its columns. */
  withPlan(change: (plan: Plan) => Plan): Cursor {
    return 'plan' in this.outcome
      ? new Cursor(this.job, { plan: change(this.outcome.plan) })
      : this;
  }

  /** @internal The query, under the columns' names, if `job` would get the same rows from it. */
  planFor({ engine, options }: Job): Plan | undefined {
    const { outcome, job, names } = this;
    const { timeZone, signal, onProgress } = job.options;
    const isAlike = job.engine === engine && timeZone === options.timeZone;
    if (!('plan' in outcome) || !isAlike || signal || onProgress) return undefined;
    const { plan } = outcome;
    return project(
      plan,
      plan.output.map((each, index) => named(names[index]!, column(each))),
    );
  }

  /** The rows in bounded memory. */
  async *batches<T = Row>(): AsyncGenerator<T[]> {
    const toObjects = objectMaker(this.names);
    for await (const columns of this.columnBatches())
      if (columns[0]?.length) yield toObjects(columns, columns[0].length) as T[];
  }

  async result<T = Row>(): Promise<QueryResult<T>> {
    const rows: T[] = [];
    for await (const batch of this.batches<T>()) for (const row of batch) rows.push(row);
    return { columns: this.columns, rows, ...('write' in this.outcome && this.outcome.write) };
  }

  /** Runs a query for its failure alone. */
  async discard(): Promise<void> {
    for await (const batch of this.columnBatches()) void batch;
  }

  private async plan(): Promise<Plan> {
    const { outcome } = this;
    if ('plan' in outcome) return outcome.plan;
    const known = this.fields.map(withTextIntervals);
    return (await loadRows(this.job, this.batches(), { known })).plan();
  }

  /** The rows as Apache Arrow, in bounded memory. With no rows there is one empty batch. */
  async *arrowBatches(): AsyncGenerator<RecordBatch> {
    const { arrowBatches } = await import('../table/arrow-rows.js');
    for await (const { job, plan } of this.parts()) yield* arrowBatches(job, plan, this.names);
  }

  async toArrow(): Promise<Table> {
    const batches: RecordBatch[] = [];
    for await (const batch of this.arrowBatches()) batches.push(batch);
    return new (await import('apache-arrow')).Table(batches);
  }

  /** Writes the rows to one local file. */
  async writeParquet(path: string): Promise<void> {
    await exportParquet(this.job, await this.plan(), this.names, path);
  }
}
