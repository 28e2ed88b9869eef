import { inspect } from 'node:util';
import { shown } from '../errors.js';
import type { WriteResult } from '../log/transaction.js';
import type { CheckResult } from '../operations/check.js';
import { convertToDelta } from '../operations/convert.js';
import { describeHistory } from '../operations/inspect.js';
import type { HistoryItem, TableDetail } from '../operations/inspect.js';
import type { LineageEdge } from '../operations/lineage.js';
import type { Action } from '../protocol/actions.js';
import { typeName } from '../protocol/types.js';
import type { Field } from '../protocol/types.js';
import { changeFeed } from '../table/change-feed.js';
import { closable } from './closable.js';
import { assertConditionMeant, checkOptions, invalidOptions } from './option-checks.js';
import type { OpenOptions, RunOptions, WriteOptions } from './options.js';
import type { Row } from './results.js';
import { isReplayable } from './row-source.js';
import type { RowSource } from './row-source.js';
import type { Rows } from './rows.js';
import type { Caller, SessionState } from './session-state.js';
import type { StreamOptions } from './stream/options.js';
import { TableStream } from './stream/table-stream.js';
import { RUN_KEYS, WRITE_KEYS } from './table/arguments.js';
import type { TableVersion, VersionOrTime } from './table/arguments.js';
import { CREATE_KEYS, createFromOptions, schemaFields } from './table/creation.js';
import type { ColumnDefinition, CreateOptions, SchemaDefinition } from './table/creation.js';
import { changeRangeOf } from './table/changes.js';
import type { Change, ChangesOptions } from './table/changes.js';
import { checkNamed } from './table/check.js';
import {
  cloneTo,
  optimizeTable,
  purgeFiles,
  repairFiles,
  restoreTable,
  vacuumTable,
} from './table/maintenance.js';
import type {
  CloneOptions,
  OptimizeOptions,
  PurgeOptions,
  RepairOptions,
  RepairResult,
  RestoreOptions,
  VacuumOptions,
  VacuumResult,
} from './table/maintenance.js';
import { diffRows } from './table/diff.js';
import type { Difference, DiffOptions } from './table/diff.js';
import { tableLineage } from './table/lineage.js';
import type { LineageOptions } from './table/lineage.js';
import type { TableHandle } from './table/handle.js';
import { MergeBuilder } from './table/merge-builder.js';
import type { MergeOptions } from './table/merge-builder.js';
import {
  defaultWarehouse,
  OPEN_KEYS,
  openAfter,
  openHandle,
  openSession,
  pathName,
  tableNamed,
} from './table/opening.js';
import { commitActions, countRows, scanRows, tableDetail } from './table/reading.js';
import type { FilterOptions, ScanOptions } from './table/reading.js';
import { deleteRows, updateRows } from './table/row-changes.js';
import type { DeleteOptions, UpdateOptions } from './table/row-changes.js';
import { inTransaction } from './table/transaction.js';
import { AppendGroups, writeRows } from './table/writing.js';
import type { AppendOptions, OverwriteOptions } from './table/writing.js';

/** A Delta table. Unless it was opened at a version, each call sees the latest one. */
export class DeltaTable<T = Row> {
  private readonly groups: AppendGroups;
  private readonly session: SessionState;

  private constructor(
    /** @internal */
    readonly handle: TableHandle,
    private readonly release: () => Promise<void>,
  ) {
    if (typeof handle !== 'object')
      throw invalidOptions(
        'A DeltaTable comes from await DeltaTable.open(location), and not from new.',
      );
    this.groups = new AppendGroups(handle);
    this.session = handle.caller().session;
  }

  /** Opens the table in a folder or at a cloud URL. With a version or timestamp it only reads. */
  static async open<T = Row>(
    location: string,
    options: OpenOptions & TableVersion = {},
  ): Promise<DeltaTable<T>> {
    checkOptions('open', options, ['version', 'timestamp', ...OPEN_KEYS]);
    return DeltaTable.standalone(options, (caller) =>
      openHandle(caller, pathName(location), options),
    );
  }

  /** Makes a table from a schema, from rows, or from both. */
  static async create<T = Row>(
    location: string,
    options: CreateOptions<T>,
  ): Promise<DeltaTable<T>> {
    checkOptions('create', options, [...CREATE_KEYS, ...OPEN_KEYS, ...RUN_KEYS]);
    const replayable = !options.rows || isReplayable(options.rows);
    return DeltaTable.standalone(options, (caller) =>
      openAfter(caller, location, options, replayable, (context, log) =>
        createFromOptions(context, log, options),
      ),
    );
  }

  /** Makes a folder of Parquet files a table, in place. `partitionBy` gives the columns in its folders' names. */
  static async convert<T = Row>(
    location: string,
    options: OpenOptions & { readonly partitionBy?: SchemaDefinition } = {},
  ): Promise<DeltaTable<T>> {
    // Here partitionBy is a schema, since files have no table to give those columns types.
    checkOptions('convert', { ...options, partitionBy: undefined }, ['partitionBy', ...OPEN_KEYS]);
    const partitionBy = options.partitionBy ? schemaFields(options.partitionBy) : undefined;
    return DeltaTable.standalone(options, (caller) =>
      openAfter(caller, location, {}, true, (context, log) =>
        convertToDelta(context, log, { partitionBy }),
      ),
    );
  }

  private static async standalone<T>(
    options: OpenOptions,
    open: (caller: () => Caller) => Promise<TableHandle>,
  ): Promise<DeltaTable<T>> {
    const session = openSession(defaultWarehouse(), options);
    const { caller, close } = closable(
      () => ({ session }),
      'This DeltaTable is closed.',
      () => session.close(),
    );
    try {
      return new DeltaTable(await open(caller), close);
    } catch (error) {
      await close();
      throw error;
    }
  }

  /** @internal */
  static async named<T>(
    owner: () => Caller,
    name: string,
    at: TableVersion,
  ): Promise<DeltaTable<T>> {
    checkOptions('table', at, ['version', 'timestamp', 'published']);
    const { caller, close } = closable(owner, 'This DeltaTable is closed.');
    return new DeltaTable(await openHandle(caller, tableNamed(name), at), close);
  }

  /** The version that this handle last read or wrote. */
  get version(): number {
    return this.handle.version;
  }

  get location(): string {
    return this.handle.located.url;
  }

  /** The columns as of `version`. */
  get schema(): ColumnDefinition[] {
    return this.fields.map(({ name, type, nullable, metadata: { comment } }) => ({
      name,
      type: typeName(type),
      nullable,
      ...(typeof comment === 'string' && { comment }),
    }));
  }

  /** @internal */
  get fields(): readonly Field[] {
    return this.handle.definition.schema.fields;
  }

  /** Looks for newer commits, and gives the version. Other calls do this by themselves. */
  async refresh(): Promise<number> {
    return this.handle.read({}, async () => this.version);
  }

  /** Rows to read with `toArray()`, `toArrow()` or `for await`. */
  scan<K extends string & keyof T = string & keyof T>(
    options: ScanOptions<K> = {},
  ): Rows<Pick<T, K>> {
    return scanRows(this.handle, options);
  }

  async count(filter: string | FilterOptions = {}): Promise<number> {
    return countRows(this.handle, typeof filter === 'string' ? { where: filter } : filter);
  }

  /** Adds rows. Small appends that overlap in time may share one commit. */
  async append(rows: RowSource<T>, options: AppendOptions = {}): Promise<WriteResult> {
    checkOptions('append', options, ['mergeSchema', ...WRITE_KEYS]);
    return this.groups.accepts(rows, options)
      ? this.session.track(this.groups.append(rows))
      : writeRows(this.handle, rows, false, options);
  }

  /** Replaces all rows, or some. */
  async overwrite(rows: RowSource<T>, options: OverwriteOptions = {}): Promise<WriteResult> {
    checkOptions('overwrite', options, [
      'mergeSchema',
      'replaceWhere',
      'partitionOverwriteMode',
      'overwriteSchema',
      'partitionBy',
      ...WRITE_KEYS,
    ]);
    assertConditionMeant('overwrite', options, 'replaceWhere');
    return writeRows(this.handle, rows, true, options);
  }

  async update(options: UpdateOptions<T>): Promise<WriteResult> {
    assertConditionMeant('update', options, 'where');
    return updateRows(this.handle, options);
  }

  /** Deletes the rows that match. With no condition, that is all of them. */
  async delete(...given: [filter?: string | DeleteOptions]): Promise<WriteResult> {
    const filter = given.length === 0 ? {} : given[0];
    const options = typeof filter === 'object' ? filter : { where: filter };
    assertConditionMeant('delete', options, 'where');
    return deleteRows(this.handle, options);
  }

  /** Starts a MERGE. Add clauses, then call `execute()`. */
  merge(source: RowSource<object>, options: MergeOptions): MergeBuilder {
    return new MergeBuilder(this.handle, source, options);
  }

  /**
   * Makes the calls on `transaction` one version: they see each other's writes, and land together
   * when `work` returns or not at all. After a conflict `work` is not run again.
   */
  async transaction(
    work: (transaction: DeltaTable<T>) => Promise<unknown>,
    options: WriteOptions = {},
  ): Promise<WriteResult> {
    if (typeof work !== 'function')
      throw invalidOptions(`transaction takes a function, not ${shown(work)}.`);
    return inTransaction(this.handle, options, (handle, close) =>
      work(new DeltaTable(handle, close)),
    );
  }

  /** The change feed: each changed row, with its `_change_type`, `_commit_version` and `_commit_timestamp`. */
  changes(options: ChangesOptions): Rows<Change<T>> {
    return this.handle.rows(options, (context, log) =>
      changeFeed(context, log, changeRangeOf(options)),
    );
  }

  /** The rows that differ between two versions or times, each with its `_change_type`. It needs no change feed. */
  diff(options: DiffOptions): Rows<Difference<T>> {
    return diffRows(this.handle, options);
  }

  /** The table's new rows, or its change feed, as batches to loop over or to pipe into another table. */
  readStream(options: StreamOptions & { readonly changeFeed: true }): TableStream<Change<T>>;
  readStream(options?: StreamOptions): TableStream<T>;
  readStream(options: StreamOptions = {}): TableStream<T> | TableStream<Change<T>> {
    return new TableStream<T>(this.handle, options);
  }

  /** What the table was made from, and what was made from it. */
  async lineage(options: LineageOptions = {}): Promise<LineageEdge[]> {
    return tableLineage(this.handle, options);
  }

  /** Compacts small files, and Z-orders or clusters them. */
  async optimize(options: OptimizeOptions = {}): Promise<WriteResult> {
    return optimizeTable(this.handle, options);
  }

  /** Lists the files that no retained version needs, and with `dryRun: false` deletes them. */
  async vacuum(options: VacuumOptions = {}): Promise<VacuumResult> {
    return vacuumTable(this.handle, options);
  }

  /** Makes a new version that equals an earlier one. */
  async restore(target: VersionOrTime | RestoreOptions): Promise<WriteResult> {
    return restoreTable(this.handle, target);
  }

  /** Rewrites the files that still hold deleted rows or dropped columns. */
  async purge(options: PurgeOptions = {}): Promise<WriteResult> {
    return purgeFiles(this.handle, options);
  }

  /** Removes from the log the files that are missing from storage. */
  async repair(options: RepairOptions = {}): Promise<RepairResult> {
    return repairFiles(this.handle, options);
  }

  /** Copies the table, at this handle's version, to another location. */
  async clone(location: string, options: CloneOptions = {}): Promise<WriteResult> {
    return cloneTo(this.handle, location, options);
  }

  /** The commits, newest first. */
  async history(options: number | { readonly limit?: number } = {}): Promise<HistoryItem[]> {
    const given = typeof options === 'number' ? { limit: options } : options;
    checkOptions('history', given, ['limit']);
    const { limit } = given;
    return this.handle.read({}, ({ job }, log) =>
      describeHistory(job, log, limit, this.handle.reference.asOf && this.version),
    );
  }

  async detail(): Promise<TableDetail> {
    return tableDetail(this.handle);
  }

  /** Verifies the log, and the latest version's files and statistics. It changes nothing. */
  async check(options: RunOptions = {}): Promise<CheckResult> {
    return checkNamed(this.handle.caller(), this.handle.reference, options);
  }

  /** The actions of one commit, as the log has them. */
  async actions(version: number): Promise<Action[]> {
    return commitActions(this.handle, version);
  }

  /** Frees the handle's share of the engine. Work already under way finishes. */
  async close(): Promise<void> {
    await this.session.settled();
    await this.release();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  /** @internal */
  [inspect.custom](): string {
    return `DeltaTable ${inspect({ location: this.location, version: this.version })}`;
  }
}
