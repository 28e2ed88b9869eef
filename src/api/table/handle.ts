import type { LocatedTable } from '../../catalog/names.js';
import { SiltError } from '../../errors.js';
import type { DeltaLog } from '../../log/delta-log.js';
import type { Snapshot } from '../../log/snapshot.js';
import type { WriteResult } from '../../log/transaction.js';
import type { TableDefinition } from '../../protocol/table-definition.js';
import type { Plan } from '../../sql/plan.js';
import type { TableSyntax } from '../../sql/syntax.js';
import type { RunOptions, WriteOptions } from '../options.js';
import { Rows } from '../rows.js';
import { assertNotFailed, perform, withCursor } from '../runner.js';
import type { Caller } from '../session-state.js';
import type { StatementContext } from '../statement-context.js';

export interface WriteTraits {
  readonly replayable?: boolean;
  /** Whether it may be part of a transaction of several statements. */
  readonly transactional?: boolean;
}

/** Runs a `DeltaTable`'s calls on its table, and keeps track of the version last seen. */
export class TableHandle {
  version: number;
  definition: TableDefinition;

  constructor(
    readonly caller: () => Caller,
    /** How SQL would name the table. It has `asOf` if the handle is pinned to a version. */
    readonly reference: TableSyntax,
    readonly located: LocatedTable,
    seen: Pick<Snapshot, 'version' | 'table'>,
  ) {
    this.version = seen.version;
    this.definition = seen.table;
  }

  /** The names that qualify the table's columns. */
  get qualifier(): readonly string[] {
    return this.located.name ?? this.reference.parts;
  }

  private async enter(context: StatementContext): Promise<DeltaLog> {
    assertNotFailed(context);
    const { log } = await context.names.table(this.reference);
    if (this.reference.asOf) return log;
    const { snapshot } = await context.begin(log);
    [this.version, this.definition] = [snapshot.version, snapshot.table];
    return log;
  }

  async read<T>(
    options: RunOptions,
    work: (context: StatementContext, log: DeltaLog) => Promise<T>,
  ): Promise<T> {
    return perform(this.caller(), options, {
      run: async (context) => work(context, await this.enter(context)),
      onlyReads: true,
    });
  }

  rows<T>(
    options: RunOptions,
    plan: (context: StatementContext, log: DeltaLog) => Promise<Plan>,
  ): Rows<T> {
    return new Rows((use) =>
      withCursor(
        this.caller(),
        // `plan` checks the options, which may be missing.
        { ...options },
        {
          run: async (context) => ({ plan: await plan(context, await this.enter(context)) }),
          onlyReads: true,
        },
        use,
      ),
    );
  }

  async write<R extends WriteResult>(
    options: WriteOptions,
    traits: WriteTraits,
    work: (context: StatementContext, log: DeltaLog) => Promise<R>,
  ): Promise<R> {
    if (this.reference.asOf) {
      throw new SiltError(
        'READ_ONLY',
        `This handle is pinned to version ${this.version}, and only reads. Open the table without a version to write.`,
      );
    }
    const run = async (context: StatementContext): Promise<R> => {
      if (context.slot?.block && !traits.transactional)
        throw new SiltError(
          'TRANSACTION_NOT_SUPPORTED.COMMAND',
          'A transaction can only read, append, overwrite, update, delete and merge.',
        );
      const log = await this.enter(context);
      const transaction = await context.begin(log);
      if (traits.transactional && transaction.isRepeat)
        return { version: this.version, metrics: {} } as R;
      const result = await work(context, log);
      if (result.version >= this.version)
        [this.version, this.definition] = [result.version, transaction.table];
      return result;
    };
    return perform(this.caller(), options, { run, replayable: traits.replayable });
  }
}
