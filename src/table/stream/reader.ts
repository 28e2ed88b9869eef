import type { Job } from '../../engine/job.js';
import { hasCode } from '../../errors.js';
import { cleanedUp, CommitFollower } from '../../log/commit-follower.js';
import type { DeltaLog } from '../../log/delta-log.js';
import { readHistory } from '../../log/history.js';
import type { TimedCommit } from '../../log/history.js';
import type { Snapshot } from '../../log/snapshot.js';
import { assertReadable } from '../../protocol/features.js';
import { TableDefinition } from '../../protocol/table-definition.js';
import { readsAs } from '../change-feed.js';
import { feedFiles } from '../changes/feed-rows.js';
import type { OperationContext } from '../context.js';
import type { Slice, StreamBatch, StreamPosition } from './batch.js';
import {
  appendedFiles,
  assertRecordsChanges,
  schemaChanged,
  schemaReplaced,
} from './commit-rules.js';
import type { StreamRules } from './commit-rules.js';
import { FileQueue, hasRoom } from './file-queue.js';
import type { Room } from './file-queue.js';
import { startingPosition } from './start.js';
import type { StreamStart } from './start.js';

export interface StreamRequest extends StreamRules, StreamStart {
  readonly limits: Readonly<Room>;
  /** Otherwise the stream ends at the version that was the latest when it began. */
  readonly follow?: boolean;
}

function snapshotAt(job: Job, log: DeltaLog, version: number): Promise<Snapshot> {
  return log.at(job, version).catch((error: unknown) => {
    throw hasCode(
      error,
      'DELTA_VERSION_NOT_FOUND',
      'DELTA_TRUNCATED_TRANSACTION_LOG',
      'DELTA_VERSIONS_NOT_CONTIGUOUS',
    )
      ? cleanedUp(log, version, error)
      : error;
  });
}

/** Cuts a table's history into batches. After a failure, open another. */
export class StreamReader {
  private readonly folder: StreamBatch['folder'];
  private readonly follower: CommitFollower;
  /** The definition under which rows are given. */
  private table: TableDefinition;
  private queue?: FileQueue;

  private constructor(
    private readonly log: DeltaLog,
    private readonly request: StreamRequest,
    private position: StreamPosition,
    private readonly openedAt: Pick<Snapshot, 'version' | 'table'>,
    /** The definition as of the last commit read. */
    private current: TableDefinition,
  ) {
    const { tableId, version, inSnapshot } = position;
    this.folder = { storage: log.environment.storage, location: log.location };
    this.follower = new CommitFollower(
      log,
      tableId,
      version + Number(inSnapshot),
      openedAt.version,
    );
    this.table = readsAs(current, openedAt.table) ? openedAt.table : current;
  }

  static async open(
    context: OperationContext,
    log: DeltaLog,
    request: StreamRequest,
  ): Promise<StreamReader> {
    const { job } = context;
    const latest = await log.latest(job);
    const position = await startingPosition(
      context,
      log,
      latest,
      request,
      request.changeFeed === true,
    );
    const first =
      position.version < latest.version ? await snapshotAt(job, log, position.version) : latest;
    if (position.changeFeed) assertRecordsChanges(first.table, first.version);
    return new StreamReader(
      log,
      request,
      position,
      { version: latest.version, table: latest.table },
      first.table,
    );
  }

  /** A batch with no rows, which marks where the stream stands. */
  get standing(): StreamBatch {
    return { folder: this.folder, table: this.table, slices: [], end: this.position };
  }

  /** Undefined if the stream has caught up. */
  async next(job: Job): Promise<StreamBatch | undefined> {
    const start = this.position;
    const room = { ...this.request.limits };
    const slices: Slice[] = [];
    while (hasRoom(room)) {
      job.throwIfCancelled();
      const queue = (this.queue ??= await this.nextQueue(job).catch((error: unknown) => {
        // What came before the obstacle is given first. The next call meets it again.
        if (this.position === start) throw error;
        return undefined;
      }));
      if (!queue || (queue.table !== this.table && slices.length > 0)) break;
      this.table = queue.table;
      await queue.take(job, room, slices);
      const { position } = this;
      this.position = queue.isEmpty
        ? { ...position, version: position.version + 1, inSnapshot: false, row: 0 }
        : { ...position, row: queue.row };
      if (queue.isEmpty) this.queue = undefined;
    }
    return this.position === start ? undefined : { ...this.standing, slices };
  }

  private async nextQueue(job: Job): Promise<FileQueue | undefined> {
    const { request, position } = this;
    if (position.inSnapshot) return this.snapshotQueue(job);
    if (!request.follow && position.version > this.openedAt.version) return undefined;
    const commit = await this.follower.peek(job);
    if (!commit) return undefined;
    const { current, table } = await this.definitionsAfter(job, commit);
    if (position.changeFeed) assertRecordsChanges(current, commit.version);
    const files = position.changeFeed ? feedFiles(commit) : appendedFiles(commit, request);
    this.current = current;
    this.follower.advance();
    return new FileQueue(this.folder, table, files, position.row);
  }

  private async snapshotQueue(job: Job): Promise<FileQueue> {
    const { version, row, changeFeed } = this.position;
    const snapshot = await snapshotAt(job, this.log, version);
    const [entry] = changeFeed ? await readHistory(this.log, 1, version) : [];
    const commit = { version, timestamp: entry?.timestamp ?? snapshot.timestamp };
    // The order must be the same in every run, whether the files come from commits or a checkpoint.
    const files = (await snapshot.files(job)).sort(
      (a, b) => a.modificationTime - b.modificationTime || (a.path < b.path ? -1 : 1),
    );
    return new FileQueue(
      this.folder,
      this.table,
      files.map((file) => ({ commit, file, type: 'insert' })),
      row,
    );
  }

  private async definitionsAfter(
    job: Job,
    { actions, version }: TimedCommit,
  ): Promise<{ current: TableDefinition; table: TableDefinition }> {
    const {
      log,
      table,
      request: { resumed, allowSchemaChange, changeFeed },
    } = this;
    const protocol = actions.find((action) => action.protocol)?.protocol;
    const metadata = actions.find(({ metaData }) => metaData)?.metaData;
    if (!protocol && !metadata) return { current: this.current, table };
    if (protocol) assertReadable(protocol, log.location);
    const current = new TableDefinition(
      protocol ?? this.current.protocol,
      metadata ?? this.current.metadata,
    );
    // The first commit's change shows only against the version before. A restart must not pass it unseen.
    const isFirst = resumed?.version === version && resumed.row === 0 && version > 0;
    const onlyAdds = readsAs(
      isFirst ? (await snapshotAt(job, log, version - 1)).table : this.current,
      current,
    );
    if (!onlyAdds && changeFeed && actions.some(({ remove }) => remove?.dataChange))
      throw schemaReplaced(version);
    if (onlyAdds && readsAs(current, table)) return { current, table };
    if (allowSchemaChange || (onlyAdds && version <= this.openedAt.version))
      return { current, table: current };
    throw schemaChanged(version, onlyAdds);
  }
}
