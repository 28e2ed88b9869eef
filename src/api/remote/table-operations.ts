// The heavy calls of `DeltaTable`, as SQL for a cluster. Each gives undefined if Silt must do the work.
import { rm } from 'node:fs/promises';
import { exportParquet } from '../../engine/parquet/export.js';
import type { DeltaLog } from '../../log/delta-log.js';
import type { WriteResult } from '../../log/transaction.js';
import { findField } from '../../protocol/types.js';
import { parseExpression } from '../../sql/parser/expressions.js';
import { MarkingParser } from '../../sql/parser/markers.js';
import type { Parameters } from '../../sql/parser/parser.js';
import type { Plan } from '../../sql/plan.js';
import { nameText } from '../../sql/quote.js';
import type { StatementContext } from '../statement-context.js';
import { columnSyntax } from '../table/arguments.js';
import type { OptimizeOptions } from '../table/maintenance.js';
import type { Clause, MergeOptions } from '../table/merge-builder.js';
import { edited, pathText, valueText, withValues } from './sql-text.js';
import { Translation } from './translation.js';
import { isWritableRemotely, writeRemotely } from './writing.js';

const WHEN = {
  matched: 'MATCHED',
  notMatched: 'NOT MATCHED',
  notMatchedBySource: 'NOT MATCHED BY SOURCE',
};

/** Turns the pieces of SQL in one call into the cluster's. They have been checked already. */
class Fragments {
  readonly translation: Translation;

  constructor(
    private readonly context: StatementContext,
    private readonly log: DeltaLog,
    private readonly params?: Parameters,
  ) {
    this.translation = new Translation(context);
  }

  async column(name: string): Promise<string> {
    const { table } = await this.context.begin(this.log);
    return columnSyntax(name, table.schema.fields).parts.map(nameText).join('.');
  }

  async expression(text: unknown): Promise<string> {
    if (typeof text !== 'string') return valueText(text);
    const parser = new MarkingParser(text, this.params);
    parseExpression(parser);
    const source = withValues(text, parser.markers);
    // The line break ends any comment.
    return `${edited(source, await this.translation.edits(source, parseExpression(new MarkingParser(source))))}\n`;
  }

  async action({ when, action }: Clause): Promise<string> {
    if (action === 'delete') return 'DELETE';
    if (action === 'all') return when === 'notMatched' ? 'INSERT *' : 'UPDATE SET *';
    const columns = await Promise.all(Object.keys(action).map((name) => this.column(name)));
    const values = await Promise.all(Object.values(action).map((value) => this.expression(value)));
    return when === 'notMatched'
      ? `INSERT (${columns.join(', ')}) VALUES (${values.join(', ')})`
      : `UPDATE SET ${columns.map((column, index) => `${column} = ${values[index]}`).join(', ')}`;
  }

  async clause(clause: Clause): Promise<string> {
    const condition =
      clause.condition === undefined ? '' : ` AND ${await this.expression(clause.condition)}`;
    return `WHEN ${WHEN[clause.when]}${condition} THEN ${await this.action(clause)}`;
  }

  async canBeSent(): Promise<boolean> {
    const { snapshot } = await this.context.begin(this.log);
    return !this.translation.needsSilt && isWritableRemotely(this.log, snapshot);
  }
}

/** Puts rows where the cluster is known to reach, until the job ends. VACUUM takes what a crash leaves. */
async function stage(
  { job, environment }: StatementContext,
  log: DeltaLog,
  rows: Plan,
): Promise<string> {
  const { storage } = environment;
  const folder = await storage.createStagingFolder(log.location);
  const location = `${log.location}/merge-source-${environment.uuid()}.parquet`;
  job.defer(() => rm(folder, { recursive: true, force: true }));
  job.defer(() => storage.delete([location]));
  await exportParquet(
    job,
    rows,
    rows.output.map(({ name }) => name),
    `${folder}/rows.parquet`,
  );
  await storage.upload(`${folder}/rows.parquet`, location);
  return location;
}

export async function mergeRemotely(
  context: StatementContext,
  log: DeltaLog,
  {
    on,
    params,
    mergeSchema,
    targetAlias,
    sourceAlias,
  }: MergeOptions & { readonly targetAlias: string; readonly sourceAlias: string },
  clauses: readonly Clause[],
  rows: Plan,
): Promise<WriteResult | undefined> {
  const fragments = new Fragments(context, log, params);
  const { fields } = (await context.begin(log)).table.schema;
  // Spark's * wants every column, unless the schema may evolve. The library's covers those that the rows have.
  const given = Object.fromEntries(
    rows.output
      .filter(({ name }) => findField(fields, name))
      .map(({ name }) => [name, `${nameText(sourceAlias)}.${nameText(name)}`]),
  );
  const spelledOut = clauses.map((clause) =>
    clause.action === 'all' && !mergeSchema ? { ...clause, action: given } : clause,
  );
  const conditionAndClauses = await Promise.all([
    fragments.expression(on),
    ...spelledOut.map((clause) => fragments.clause(clause)),
  ]);
  if (!(await fragments.canBeSent())) return undefined;
  const sql = [
    `MERGE ${mergeSchema ? 'WITH SCHEMA EVOLUTION ' : ''}INTO ${pathText(log.location)} AS ${nameText(targetAlias)}`,
    `USING ${pathText(await stage(context, log, rows), 'parquet')} AS ${nameText(sourceAlias)}`,
    `ON ${conditionAndClauses.join(' ')}`,
  ].join(' ');
  return (await writeRemotely(context, log, sql, { sources: fragments.translation.tables })).write;
}

export async function optimizeRemotely(
  context: StatementContext,
  log: DeltaLog,
  { where, zOrderBy = [], full, targetSize, params }: OptimizeOptions,
): Promise<WriteResult | undefined> {
  const fragments = new Fragments(context, log, params);
  const columns = await Promise.all(zOrderBy.map((name) => fragments.column(name)));
  const sql = [
    `OPTIMIZE ${pathText(log.location)}`,
    full ? 'FULL' : '',
    where === undefined ? '' : `WHERE ${await fragments.expression(where)}`,
    columns.length > 0 ? `ZORDER BY (${columns.join(', ')})` : '',
  ].join(' ');
  if (!(await fragments.canBeSent())) return undefined;
  const size = String(targetSize);
  const settings: Record<string, string> =
    targetSize === undefined
      ? {}
      : {
          'spark.databricks.delta.optimize.maxFileSize': size,
          'spark.databricks.delta.optimize.minFileSize': size,
        };
  return (await writeRemotely(context, log, sql, { settings })).write;
}
