import { normalizeAction } from '../protocol/actions.js';
import type {
  Action,
  DomainMetadata,
  Metadata,
  Protocol,
  SetTransaction,
} from '../protocol/actions.js';
import { parseJson, toJson } from '../protocol/json.js';
import { property } from '../protocol/properties.js';
import type { Storage } from '../storage/storage.js';
import type { CommitFile } from './commit-store.js';
import { checksumLocation } from './file-names.js';
import type { TableSize } from './file-tail.js';
import type { Snapshot } from './snapshot.js';

/** The content of a `.crc` file. */
interface VersionChecksum {
  readonly txnId?: string;
  readonly tableSizeBytes: number;
  readonly numFiles: number;
  readonly numMetadata: 1;
  readonly numProtocol: 1;
  readonly inCommitTimestampOpt?: number;
  readonly setTransactions?: readonly SetTransaction[];
  readonly domainMetadata?: readonly DomainMetadata[];
  readonly metadata?: Metadata;
  readonly protocol?: Protocol;
}

export interface VersionSummary {
  readonly size: TableSize;
  /** All of the version's actions but its files, if the checksum lists every kind. */
  readonly tableActions?: Action[];
}

/** Longer lists are left out, so that the cost of a commit does not grow with them. */
const MAX_LISTED = 100;

function tableActionsOf({
  protocol,
  metadata,
  setTransactions,
  domainMetadata,
}: VersionChecksum): Action[] | undefined {
  if (!protocol || !metadata || !setTransactions || !domainMetadata) return undefined;
  return [
    { protocol },
    { metaData: metadata },
    ...setTransactions.map((txn) => ({ txn })),
    ...domainMetadata.map((entry) => ({ domainMetadata: entry })),
  ].map(normalizeAction);
}

/** What a commit's checksum says. Undefined if there is none to trust. */
export async function readChecksum(
  storage: Storage,
  table: string,
  commit: CommitFile,
): Promise<VersionSummary | undefined> {
  const location = checksumLocation(table, commit.version);
  const [file, bytes] = await Promise.all([storage.head(location), storage.get(location)]);
  // One that is older than its commit was left by an earlier commit of the same number.
  if (!file || !bytes || file.modificationTime < commit.modificationTime) return undefined;
  try {
    const checksum = parseJson(bytes.toString()) as VersionChecksum;
    const size = { count: checksum.numFiles, bytes: checksum.tableSizeBytes };
    return Object.values(size).every(Number.isSafeInteger)
      ? { size, tableActions: tableActionsOf(checksum) }
      : undefined;
  } catch {
    return undefined;
  }
}

export async function writeChecksum(
  snapshot: Snapshot,
  size: TableSize,
  txnId: string | undefined,
): Promise<void> {
  const { protocol, metadata } = snapshot.table;
  const listed = <T>(entries: ReadonlyMap<string, T>): T[] | undefined =>
    entries.size <= MAX_LISTED ? [...entries.values()] : undefined;
  // Which transactions are live would then depend on the time of reading.
  const transactionsExpire =
    property(metadata, 'delta.setTransactionRetentionDuration') !== undefined;
  const checksum: VersionChecksum = {
    txnId,
    tableSizeBytes: size.bytes,
    numFiles: size.count,
    numMetadata: 1,
    numProtocol: 1,
    inCommitTimestampOpt: snapshot.inCommitTimestamp,
    setTransactions: transactionsExpire ? undefined : listed(snapshot.state.transactions),
    domainMetadata: listed(snapshot.state.domains),
    metadata,
    protocol,
  };
  // Readers pass over a checksum that a power cut has lost or emptied, so it needs no flush.
  await snapshot.storage.putIfAbsent(
    checksumLocation(snapshot.location, snapshot.version),
    Buffer.from(`${toJson(checksum)}\n`),
    { flush: false },
  );
}
