import type { LocatedTable } from '../../catalog/names.js';
import { publishingState } from '../../log/publishing.js';
import { tableNotFound } from '../../log/snapshot.js';
import type { Snapshot } from '../../log/snapshot.js';
import { describeDetail } from '../../operations/inspect.js';
import { listActions, listCommits } from '../../operations/survey/commits.js';
import {
  boundedColumns,
  columnStatistics,
  fileLayout,
  listFiles,
  listPartitions,
} from '../../operations/survey/files.js';
import type { FileRequest } from '../../operations/survey/files.js';
import { growthOf } from '../../operations/survey/growth.js';
import { schemaChanges, schemaTree } from '../../operations/survey/schema.js';
import { vacuum } from '../../operations/vacuum.js';
import { constraintsOf } from '../../protocol/constraints.js';
import type {
  ColumnStatistics,
  CommitActions,
  CommitSummary,
  FileLayout,
  FilePage,
  Growth,
  Page,
  PartitionTotals,
  SchemaChange,
} from '../../protocol/survey.js';
import { parseExpression } from '../../sql/parser/expressions.js';
import { parseWhole } from '../../sql/parser/parser.js';
import type { TableName } from '../../sql/syntax.js';
import type { RunOptions } from '../options.js';
import { perform } from '../runner.js';
import type { Caller } from '../session-state.js';
import type { StatementContext } from '../statement-context.js';
import type { TableOverview, ViewOverview } from './shapes.js';

interface Paging {
  readonly offset: number;
  readonly limit: number;
}

/** What there is to show of one table, at its latest version or at `version`. */
export class ServedTable {
  private readonly reference: TableName;

  constructor(
    private readonly caller: Caller,
    private readonly options: RunOptions,
    name: readonly string[],
    private readonly version?: number,
  ) {
    this.reference = { parts: name, at: 0 };
  }

  private withTable<T>(
    work: (context: StatementContext, table: LocatedTable) => Promise<T>,
  ): Promise<T> {
    return perform(this.caller, this.options, {
      run: async (context) => work(context, await context.names.table(this.reference)),
    });
  }

  private withSnapshot<T>(
    work: (context: StatementContext, snapshot: Snapshot, table: LocatedTable) => Promise<T>,
  ): Promise<T> {
    return this.withTable(async (context, table) => {
      const { log } = table;
      const snapshot = await (this.version === undefined
        ? log.latest(context.job)
        : log.at(context.job, this.version));
      if (snapshot.exists) return work(context, snapshot, table);
      throw tableNotFound(table.url);
    });
  }

  async overview(): Promise<TableOverview | ViewOverview> {
    const found = await perform(this.caller, this.options, {
      run: ({ names }) => names.require(this.reference),
    });
    if (found.kind === 'view') return { kind: 'view', comment: found.comment, query: found.query };
    return this.withSnapshot(async ({ job }, snapshot, located) => {
      const { table, version } = snapshot;
      const [detail, totals, latest] = await Promise.all([
        describeDetail(job, snapshot, located),
        snapshot.totals(job),
        located.log.latest(job),
      ]);
      return {
        kind: 'table',
        comment: table.metadata.description,
        version,
        latestVersion: latest.version,
        id: detail.id,
        location: detail.location,
        isManaged: located.managed,
        createdAt: detail.createdAt,
        modifiedAt: detail.lastModified,
        files: totals.count,
        bytes: totals.bytes,
        rows: totals.rows ?? null,
        schema: schemaTree(table.schema),
        constraints: constraintsOf(table.metadata),
        partitionColumns: detail.partitionColumns,
        clusteringColumns: detail.clusteringColumns,
        boundedColumns: boundedColumns(table).map(({ name }) => name),
        properties: detail.properties,
        readerVersion: detail.minReaderVersion,
        writerVersion: detail.minWriterVersion,
        features: detail.tableFeatures,
        publishing: await publishingState(located.log, latest),
      };
    });
  }

  statistics(): Promise<Page<ColumnStatistics>> {
    return this.withSnapshot(({ job }, snapshot) => columnStatistics(job, snapshot));
  }

  layout(): Promise<FileLayout> {
    return this.withSnapshot(({ job }, snapshot) => fileLayout(job, snapshot));
  }

  partitions(choice: Paging & { readonly removed?: boolean }): Promise<Page<PartitionTotals>> {
    return this.withSnapshot(({ job }, snapshot) => listPartitions(job, snapshot, choice));
  }

  files({
    where,
    ...request
  }: Omit<FileRequest, 'where'> & { readonly where?: string }): Promise<FilePage> {
    return this.withSnapshot((context, snapshot) =>
      listFiles(context, snapshot, {
        ...request,
        where: where ? parseWhole(where, parseExpression) : undefined,
      }),
    );
  }

  /** What VACUUM would delete now. */
  reclaimable(): Promise<{ files: number; bytes: number }> {
    return this.withTable(async (context, { log }) => {
      const { files, metrics } = await vacuum(context, log, { dryRun: true });
      return { files: files.length, bytes: metrics.sizeOfDataToDelete ?? 0 };
    });
  }

  /** Commits from the version back. */
  commits(limit: number): Promise<CommitSummary[]> {
    return this.withTable(({ job }, { log }) => listCommits(job, log, limit, this.version));
  }

  actions(version: number, wanted: Paging & { readonly kind?: string }): Promise<CommitActions> {
    return this.withTable((_, { log }) => listActions(log, version, wanted));
  }

  growth(): Promise<Growth> {
    return this.withTable(({ job }, { log }) => growthOf(job, log));
  }

  schemaChangesSince(from: number): Promise<SchemaChange[]> {
    return this.withSnapshot(async ({ job }, snapshot, { log }) =>
      schemaChanges((await log.at(job, from)).table.schema, snapshot.table.schema),
    );
  }
}
