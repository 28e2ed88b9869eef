// A pipe's position is part of the commit that holds its rows, as `txn` actions. They
// never expire, or the pipe would start again and write every row twice.
import { SiltError } from '../errors.js';
import type { DeltaLog } from '../log/delta-log.js';
import type { Snapshot } from '../log/snapshot.js';
import type { WriteResult } from '../log/transaction.js';
import { lastingTransaction } from '../protocol/actions.js';
import type { Plan } from '../sql/plan.js';
import type { OperationContext } from '../table/context.js';
import { batchRows, noteBatch } from '../table/stream/batch.js';
import type { StreamBatch, StreamPosition } from '../table/stream/batch.js';
import { stageInsert } from './insert.js';

export interface PipeState {
  /** The number of the last batch that landed. */
  readonly epoch: number;
  readonly position?: StreamPosition;
}

const COUNTERS = ['epoch', 'version', 'inSnapshot', 'row'] as const;

function counterId(
  appId: string,
  { tableId, changeFeed }: Pick<StreamPosition, 'tableId' | 'changeFeed'>,
  counter: string,
): string {
  return `${appId}#${tableId}/${changeFeed ? 'changes' : 'rows'}/${counter}`;
}

export function pipeState(
  { state: { transactions }, location }: Snapshot,
  appId: string,
): PipeState {
  for (const id of transactions.keys()) {
    const match =
      id.startsWith(appId) && /^#([^#]+)\/(changes|rows)\/version$/.exec(id.slice(appId.length));
    if (!match) continue;
    const stream = { tableId: match[1]!, changeFeed: match[2] === 'changes' };
    const valueOf = (counter: (typeof COUNTERS)[number]): number =>
      Number(transactions.get(counterId(appId, stream, counter))?.version);
    return {
      epoch: valueOf('epoch'),
      position: {
        ...stream,
        version: valueOf('version'),
        inSnapshot: valueOf('inSnapshot') === 1,
        row: valueOf('row'),
      },
    };
  }
  if (!transactions.has(appId)) return { epoch: -1 };
  throw new SiltError(
    'STREAM_APP_ID_IN_USE',
    `The table at ${location} has writes with the appId ${appId} that no stream made. Give the stream an appId of its own.`,
  );
}

export interface BatchCommit {
  readonly appId: string;
  readonly epoch: number;
  readonly batch: StreamBatch;
  /** Absent if the caller writes the rows, in the same transaction. */
  readonly append?: { readonly mergeSchema?: boolean };
}

export function overtaken(appId: string): SiltError {
  return new SiltError(
    'DELTA_CONCURRENT_TRANSACTION',
    `Another stream with the appId ${appId} wrote meanwhile.`,
  );
}

/** Commits the position after a batch. A rival with the same `appId` is seen here, or else conflicts. */
export async function commitBatch(
  context: OperationContext,
  log: DeltaLog,
  { appId, epoch, batch, append }: BatchCommit,
): Promise<WriteResult> {
  const { job } = context;
  const transaction = await context.begin(log);
  if (pipeState(transaction.snapshot, appId).epoch !== epoch - 1) throw overtaken(appId);
  const rows = async (): Promise<Plan> => batchRows(job, batch, false);
  const staged =
    append && batch.slices.length > 0
      ? await stageInsert(context, transaction, {
          ...append,
          overwrite: false,
          columns: 'frame',
          rows,
        })
      : undefined;
  const values = { ...batch.end, epoch };
  const counters = COUNTERS.map((counter) =>
    lastingTransaction(counterId(appId, batch.end, counter), BigInt(values[counter])),
  );
  noteBatch(job, batch);
  return transaction.commit(
    job,
    {
      name: 'STREAMING UPDATE',
      parameters: { outputMode: 'Append', queryId: appId, epochId: epoch },
      metrics: staged?.operation.metrics,
    },
    [...counters, ...(staged?.actions ?? [])],
  );
}
