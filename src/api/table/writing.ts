import { isArrow } from '../../engine/values/from-arrow.js';
import { ObjectColumns } from '../../engine/values/from-objects.js';
import { isRecord } from '../../engine/values/physical.js';
import { hasCode } from '../../errors.js';
import type { WriteResult } from '../../log/transaction.js';
import { appendSmall, suitsSmallAppend } from '../../operations/append-small.js';
import { checkInsert, insert } from '../../operations/insert.js';
import { DEFAULT_KEY, GENERATION_KEY, identityOf } from '../../protocol/columns.js';
import type { Field } from '../../protocol/types.js';
import type { Plan } from '../../sql/plan.js';
import { autoMergesSchema } from '../../table/evolution.js';
import { receiveRows } from '../../table/given-rows.js';
import type { WriteOptions } from '../options.js';
import { isReplayable, withRows } from '../row-source.js';
import { conditionSyntax } from './arguments.js';
import type { TableHandle } from './handle.js';

export interface AppendOptions extends WriteOptions {
  /** Adds the rows' new columns and struct fields to the table. */
  readonly mergeSchema?: boolean;
}

export interface OverwriteOptions extends AppendOptions {
  /** Replaces only the rows that match, and refuses new rows that do not. */
  readonly replaceWhere?: string;
  /** `dynamic` replaces only the partitions that the new rows fall in. */
  readonly partitionOverwriteMode?: 'static' | 'dynamic';
  /** Takes the table's schema from the new rows. */
  readonly overwriteSchema?: boolean;
  /** With `overwriteSchema`, the new partition columns. */
  readonly partitionBy?: readonly string[];
}

/** Whether the table has its own value for a column that the rows leave out. */
function isFilledByTable(field: Field): boolean {
  const { metadata } = field;
  return DEFAULT_KEY in metadata || GENERATION_KEY in metadata || identityOf(field) !== undefined;
}

function isListOfRows(source: unknown): source is unknown[] {
  return Array.isArray(source) && isRecord(source[0]) && !isArrow(source[0]);
}

export function writeRows(
  handle: TableHandle,
  source: unknown,
  overwrite: boolean,
  options: OverwriteOptions,
): Promise<WriteResult> {
  return handle.write(
    options,
    { transactional: true, replayable: isReplayable(source) },
    async (context, log) => {
      const transaction = await context.begin(log);
      const { table } = transaction;
      const evolves = options.mergeSchema ?? autoMergesSchema(context);
      if (
        !overwrite &&
        !evolves &&
        isListOfRows(source) &&
        suitsSmallAppend(table, source.length)
      ) {
        const result = await appendSmall(
          context,
          transaction,
          new ObjectColumns(table.schema.fields).checked(source),
        );
        if (result) return result;
      }
      const loading = {
        context,
        known: options.overwriteSchema ? [] : table.schema.fields,
        allowsExtra: evolves || options.overwriteSchema ? () => true : undefined,
        keepsArrowTypes: evolves,
        omissible: isFilledByTable,
      };
      const replaceWhere = conditionSyntax(options.replaceWhere, options.params);
      const request = { ...options, overwrite, replaceWhere };
      // Before a stream gives up any of its rows.
      checkInsert(transaction, request);
      return withRows(context.job, source, loading, (given) => {
        const rows = (): Promise<Plan> => receiveRows(context, transaction, given);
        return insert(context, log, { ...request, columns: 'frame', rows });
      });
    },
  );
}

interface Waiting {
  readonly rows: readonly unknown[];
  resolve(result: WriteResult): void;
  reject(error: unknown): void;
}

const MAX_GROUPED_ROWS = 1000;

/** Joins small appends that overlap in time into one commit, which they would otherwise queue for. */
export class AppendGroups {
  private waiting: Waiting[] = [];
  private isWriting = false;

  constructor(private readonly handle: TableHandle) {}

  accepts(source: unknown, options: AppendOptions): source is unknown[] {
    const { fields } = this.handle.definition.schema;
    const isPlain =
      Object.keys(options).length === 0 &&
      !this.handle.caller().slot &&
      !fields.some(isFilledByTable);
    return isPlain && isListOfRows(source) && source.length <= MAX_GROUPED_ROWS;
  }

  append(rows: readonly unknown[]): Promise<WriteResult> {
    return new Promise((resolve, reject) => {
      this.waiting.push({ rows: [...rows], resolve, reject });
      if (!this.isWriting) void this.drain();
    });
  }

  private async drain(): Promise<void> {
    this.isWriting = true;
    // Lets the calls of the same tick join.
    await Promise.resolve();
    while (this.waiting.length > 0) await this.write(this.waiting.splice(0));
    this.isWriting = false;
  }

  private async write(group: readonly Waiting[]): Promise<void> {
    try {
      const { version, metrics } = await writeRows(
        this.handle,
        group.flatMap(({ rows }) => rows),
        false,
        {},
      );
      for (const { rows, resolve } of group)
        resolve({
          version,
          metrics: group.length === 1 ? metrics : { ...metrics, numOutputRows: rows.length },
        });
    } catch (error) {
      // One caller's bad row must not fail the others; but what may have landed is never repeated.
      if (group.length === 1 || hasCode(error, 'DELTA_COMMIT_STATE_UNKNOWN'))
        for (const { reject } of group) reject(error);
      else for (const member of group) await this.write([member]);
    }
  }
}
