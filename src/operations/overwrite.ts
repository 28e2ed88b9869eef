import { allOf, anyOf, call } from '../engine/functions/registry.js';
import { SiltError } from '../errors.js';
import type { Transaction } from '../log/transaction.js';
import { removalOf } from '../protocol/actions.js';
import type { Action, AddFile } from '../protocol/actions.js';
import { STRING } from '../protocol/types.js';
import { columnsOf, Scope } from '../sql/analyzer/scope.js';
import { castTo } from '../sql/coercion.js';
import { describe } from '../sql/describe.js';
import { column, isRowFunction, literal } from '../sql/expression.js';
import type { Expression } from '../sql/expression.js';
import type { Plan } from '../sql/plan.js';
import type { ExpressionSyntax } from '../sql/syntax.js';
import { insertsAsChangeData } from '../table/change-data.js';
import { deleteRows } from '../table/change-rows.js';
import type { OperationContext } from '../table/context.js';
import { rowAttributes } from '../table/read-files.js';
import type { RowAttributes } from '../table/read-files.js';
import { failsToHold, withRules } from '../table/row-guard.js';
import { appliedTo } from '../table/stored-expressions.js';
import { totalBytes } from '../table/write-files.js';

export interface OverwriteOptions {
  /** Replaces only the rows that meet this condition. Every new row must meet it too. */
  readonly replaceWhere?: ExpressionSyntax;
  /** `dynamic` replaces only the partitions that get new rows. By default, as the session says. */
  readonly partitionOverwriteMode?: 'static' | 'dynamic';
  readonly overwriteSchema?: boolean;
}

interface Removal {
  readonly actions: readonly Action[];
  readonly parameters: Readonly<Record<string, unknown>>;
  readonly metrics: Readonly<Record<string, number>>;
}

export interface Overwrite {
  /** Makes a new row fail if it lies outside what is replaced. */
  checked(rows: Plan): Plan;
  /** Takes out the old rows, once the new ones are written. */
  remove(added: readonly AddFile[]): Promise<Removal>;
}

function removalMetrics(removed: readonly AddFile[]): Record<string, number> {
  return { numRemovedFiles: removed.length, numRemovedBytes: totalBytes(removed) };
}

async function removeAll(
  { job, environment }: OperationContext,
  transaction: Transaction,
): Promise<Removal> {
  const removed = await transaction.readFiles(job);
  return {
    actions: removed.map((file) => ({ remove: removalOf(file, environment.now()) })),
    parameters: { mode: 'Overwrite' },
    metrics: removalMetrics(removed),
  };
}

async function removeWhere(
  context: OperationContext,
  transaction: Transaction,
  target: RowAttributes,
  condition: Expression,
  added: readonly AddFile[],
): Promise<Removal> {
  const applied = await deleteRows(context, transaction, target, condition);
  // Once a commit has any change data, readers of the feed look at nothing else.
  const inserts =
    applied.changeFiles.length > 0 ? await insertsAsChangeData(context, transaction, added) : [];
  return {
    actions: [...applied.actions, ...inserts],
    parameters: { mode: 'Overwrite' },
    metrics: {
      ...removalMetrics(applied.removed),
      numDeletedRows: applied.deletedRows,
      numCopiedRows: applied.copiedRows,
    },
  };
}

/** True in the partitions of these files. It compares values, as writers differ in how they spell them. */
function inPartitionsOf({ table, columns }: RowAttributes, files: readonly AddFile[]): Expression {
  const partitions = new Map(
    files.map(({ partitionValues }) => [JSON.stringify(partitionValues), partitionValues]),
  );
  const matches = [...partitions.values()].map((values) =>
    allOf(
      table.partitionFields.map((field) => {
        const value = castTo(
          literal(values[table.physicalName(field)] ?? null, STRING),
          field.type,
        );
        return call('<=>', column(columns[table.schema.fields.indexOf(field)]!), value);
      }),
    ),
  );
  return anyOf(matches);
}

/** `fixed` has the constants of a PARTITION clause. */
export async function planOverwrite(
  context: OperationContext,
  transaction: Transaction,
  options: OverwriteOptions,
  fixed: ReadonlyMap<string, Expression>,
): Promise<Overwrite> {
  const { table } = transaction;
  const target = rowAttributes(table);
  const { columns } = target;
  if (options.replaceWhere) {
    const condition = await context.analyzer.condition(
      options.replaceWhere,
      'REPLACE WHERE',
      new Scope(columnsOf(columns)),
    );
    const predicate = describe(condition);
    if (!isRowFunction(condition))
      throw new SiltError(
        'DELTA_UNSUPPORTED_SUBQUERY',
        `REPLACE WHERE cannot hold a subquery or a random value, as ${predicate} does.`,
      );
    return {
      checked: (rows) =>
        withRules(table, rows, [
          {
            code: 'DELTA_REPLACE_WHERE_MISMATCH',
            offence: `lies outside REPLACE WHERE ${predicate}`,
            broken: failsToHold(appliedTo(condition, columns, rows.output.map(column))),
          },
        ]),
      async remove(added) {
        const removal = await removeWhere(context, transaction, target, condition, added);
        return { ...removal, parameters: { ...removal.parameters, predicate: [predicate] } };
      },
    };
  }
  const mode =
    options.partitionOverwriteMode ??
    context.setting('spark.sql.sources.partitionOverwriteMode')?.toLowerCase();
  const isDynamic =
    mode === 'dynamic' && table.partitionFields.length > 0 && !options.overwriteSchema;
  // An empty string is stored as NULL.
  const stored = (value: Expression): Expression =>
    value.kind === 'literal' && value.value === '' ? literal(null, value.type) : value;
  const inFixed = columns
    .filter(({ name }) => fixed.has(name))
    .map((attribute) => call('<=>', column(attribute), stored(fixed.get(attribute.name)!)));
  return {
    checked: (rows) => rows,
    remove: (added) =>
      isDynamic || fixed.size > 0
        ? removeWhere(
            context,
            transaction,
            target,
            isDynamic ? inPartitionsOf(target, added) : allOf(inFixed),
            added,
          )
        : removeAll(context, transaction),
  };
}
