import { mayBeWrongGuess } from '../engine/readers/text-rows.js';
import { counted, SiltError } from '../errors.js';
import type { DeltaLog } from '../log/delta-log.js';
import { Transaction } from '../log/transaction.js';
import type { WriteResult } from '../log/transaction.js';
import type { StringMap } from '../protocol/actions.js';
import { allFields, needsColumnMapping } from '../protocol/columns.js';
import { mergeSchema } from '../protocol/schema-merge.js';
import { field, findField, sameName, structOf } from '../protocol/types.js';
import type { Relation } from '../sql/analyzer/scope.js';
import { intLiteral } from '../sql/expression.js';
import { limit } from '../sql/plan.js';
import type { Plan } from '../sql/plan.js';
import { admitRows } from '../table/admission.js';
import type { OperationContext } from '../table/context.js';
import { autoMergesSchema, redefineTable } from '../table/evolution.js';
import { readSource, visibleRows } from '../table/read-source.js';
import type { SourceRequest } from '../table/read-source.js';
import { enforceRules } from '../table/rules.js';
import { stageCreate } from './create.js';
import { incomingRows } from './insert-rows.js';
import { stageInsert } from './insert.js';
import type { InsertRequest, StagedWrite } from './insert.js';

export interface LoadRequest extends Pick<SourceRequest, 'files' | 'options' | 'label'> {
  /** Adds the files' new columns to the table. */
  readonly mergeSchema?: boolean;
  /** Makes the table's rows from those of the files, whose types then owe nothing to the table. */
  readonly transform?: (files: Relation) => Promise<Plan>;
  /** The columns that the rows' columns go to, by position. By default they go by name. */
  readonly columns?: readonly string[];
  /** For a table that does not exist yet. */
  readonly isManaged?: boolean;
  readonly partitionBy?: readonly string[];
}

async function rowsToLoad(
  context: OperationContext,
  { snapshot }: Transaction,
  request: LoadRequest,
  guess: boolean,
): Promise<Plan> {
  const { transform, columns } = request;
  const fields = snapshot.exists && !transform ? snapshot.table.schema.fields : [];
  const target = columns?.flatMap((name) => findField(fields, name) ?? []) ?? fields;
  const source = await readSource(context, { ...request, target, guess });
  return transform ? transform(source) : visibleRows(source);
}

function checkColumns({ table }: Transaction, rows: Plan): void {
  const { fields } = table.schema;
  const unknown = rows.output.filter(({ name }) => !findField(fields, name));
  if (unknown.length === 0) return;
  const list = (columns: readonly { name: string }[]): string =>
    columns.map(({ name }) => name).join(', ');
  throw new SiltError(
    'DELTA_METADATA_MISMATCH',
    `The files have ${counted(unknown.length, 'column')} that the table lacks: ${list(unknown)}. It has only ${list(fields)}. Rename them, or add them to the table with the option mergeSchema. For CSV that has no header, set the option header to false.`,
  );
}

/** The properties that a table needs to take these columns as its first. */
function propertiesFor(rows: Plan): StringMap {
  const fields = allFields(structOf(rows.output.map(({ name, type }) => field(name, type))));
  return fields.some(needsColumnMapping) ? { 'delta.columnMapping.mode': 'name' } : {};
}

/** Gives a table that was created with no columns those of the rows. */
async function defineIfBlank(
  context: OperationContext,
  transaction: Transaction,
  rows: Plan,
): Promise<void> {
  const { schema, metadata } = transaction.table;
  if (schema.fields.length > 0) return;
  await redefineTable(context, transaction, {
    schema: mergeSchema(transaction.table, rows.output),
    configuration: { ...propertiesFor(rows), ...metadata.configuration },
    replacesData: true,
  });
}

async function insertionOf(
  context: OperationContext,
  transaction: Transaction,
  request: LoadRequest,
  rows: Plan,
): Promise<InsertRequest> {
  const { columns, partitionBy, mergeSchema: evolves = autoMergesSchema(context) } = request;
  const { partitionColumns } = transaction.table.metadata;
  if (partitionBy && !sameName(partitionBy.join(), partitionColumns.join()))
    throw new SiltError(
      'DELTA_METADATA_MISMATCH',
      `The table exists, and is partitioned by (${partitionColumns.join(', ')}), not (${partitionBy.join(', ')}).`,
    );
  await defineIfBlank(context, transaction, rows);
  if (!columns && !evolves) checkColumns(transaction, rows);
  return {
    overwrite: false,
    columns: columns ?? 'name',
    mergeSchema: evolves,
    rows: () => Promise.resolve(rows),
  };
}

async function stageRows(
  context: OperationContext,
  transaction: Transaction,
  request: LoadRequest,
  rows: Plan,
): Promise<StagedWrite> {
  const { partitionBy = [], isManaged = false } = request;
  return transaction.snapshot.exists
    ? stageInsert(context, transaction, await insertionOf(context, transaction, request, rows))
    : stageCreate(context, transaction, {
        replace: false,
        isManaged,
        partitionBy,
        rows,
        properties: propertiesFor(rows),
      });
}

/**
 * Writes the rows of files for a table, which is made if need be. Types are guessed from the first
 * rows and checked on the way, so that the files are read twice only if the guess was wrong.
 */
export async function stageLoad(
  context: OperationContext,
  transaction: Transaction,
  request: LoadRequest,
): Promise<StagedWrite> {
  const { snapshot } = transaction;
  transaction.assertWritable();
  const stage = async (guess: boolean): Promise<StagedWrite> =>
    stageRows(
      context,
      transaction,
      request,
      await rowsToLoad(context, transaction, request, guess),
    );
  try {
    // A query could skip the very rows that would show the guess to be wrong.
    return await stage(!request.transform);
  } catch (error) {
    if (request.transform || !mayBeWrongGuess(error)) throw error;
    if (snapshot.exists) transaction.redefine(snapshot.table);
    return stage(false);
  }
}

/** Creates a table from files, or appends them to it. */
export async function loadFiles(
  context: OperationContext,
  log: DeltaLog,
  request: LoadRequest,
): Promise<WriteResult> {
  const transaction = await context.begin(log);
  const { operation, actions } = await stageLoad(context, transaction, request);
  return transaction.commit(context.job, operation, actions);
}

/** The rows that a load would write, fitted to the table and checked by its rules. Nothing is written. */
export async function trialLoad(
  context: OperationContext,
  transaction: Transaction,
  request: LoadRequest,
  count?: number,
): Promise<Plan> {
  const read = limit(
    await rowsToLoad(context, transaction, request, false),
    count === undefined ? undefined : intLiteral(count),
  );
  if (!transaction.snapshot.exists) return read;
  const trial = new Transaction(transaction.log, transaction.snapshot);
  const { rows } = await incomingRows(
    context,
    trial,
    await insertionOf(context, trial, request, read),
  );
  const admitted = await admitRows(context, trial, rows);
  return (await context.job.store(await enforceRules(context, trial.table, admitted.rows))).plan();
}
