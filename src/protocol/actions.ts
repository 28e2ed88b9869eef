import { messageOf, SiltError } from '../errors.js';
import { parseJson, toJson } from './json.js';

export type StringMap = Readonly<Record<string, string>>;
export type PartitionValues = Readonly<Record<string, string | null>>;

export interface Protocol {
  readonly minReaderVersion: number;
  readonly minWriterVersion: number;
  readonly readerFeatures?: readonly string[];
  readonly writerFeatures?: readonly string[];
}

export interface Metadata {
  readonly id: string;
  readonly name?: string;
  readonly description?: string;
  readonly format: { readonly provider: string; readonly options?: StringMap };
  readonly schemaString: string;
  readonly partitionColumns: readonly string[];
  readonly configuration: StringMap;
  readonly createdTime?: number;
}

export interface DeletionVectorDescriptor {
  readonly storageType: 'u' | 'i' | 'p';
  readonly pathOrInlineDv: string;
  readonly offset?: number;
  readonly sizeInBytes: number;
  readonly cardinality: number;
}

interface FileAction {
  /** URL-encoded, and repeated byte for byte by the `remove` that ends the file. */
  readonly path: string;
  readonly dataChange: boolean;
  readonly stats?: string;
  readonly tags?: PartitionValues;
  readonly deletionVector?: DeletionVectorDescriptor;
  readonly baseRowId?: number;
  readonly defaultRowCommitVersion?: number;
}

export interface AddFile extends FileAction {
  readonly partitionValues: PartitionValues;
  readonly size: number;
  readonly modificationTime: number;
  readonly clusteringProvider?: string;
}

export interface RemoveFile extends FileAction {
  readonly deletionTimestamp?: number;
  readonly extendedFileMetadata?: boolean;
  readonly partitionValues?: PartitionValues;
  readonly size?: number;
}

export interface ChangeDataFile {
  readonly path: string;
  readonly partitionValues: PartitionValues;
  readonly size: number;
  readonly dataChange: false;
}

export interface SetTransaction {
  readonly appId: string;
  readonly version: number | bigint;
  readonly lastUpdated?: number;
}

export interface DomainMetadata {
  readonly domain: string;
  readonly configuration: string;
  readonly removed: boolean;
}

export interface CommitInfo {
  readonly inCommitTimestamp?: number;
  readonly timestamp?: number;
  readonly operation?: string;
  readonly operationParameters?: Readonly<Record<string, unknown>>;
  readonly operationMetrics?: Readonly<Record<string, unknown>>;
  readonly readVersion?: number;
  readonly isolationLevel?: string;
  readonly isBlindAppend?: boolean;
  readonly userMetadata?: string;
  readonly engineInfo?: string;
  readonly txnId?: string;
  readonly [other: string]: unknown;
}

/** One line of a commit. Exactly one member is set; unknown members are ignored. */
export interface Action {
  readonly commitInfo?: CommitInfo;
  readonly protocol?: Protocol;
  readonly metaData?: Metadata;
  readonly add?: AddFile;
  readonly remove?: RemoveFile;
  readonly cdc?: ChangeDataFile;
  readonly txn?: SetTransaction;
  readonly domainMetadata?: DomainMetadata;
  readonly sidecar?: {
    readonly path: string;
    readonly sizeInBytes: number;
    readonly modificationTime?: number;
  };
  readonly checkpointMetadata?: { readonly version: number };
}

/** Writers spell an absent field as null or leave it out; the rest of the code sees one form. */
function dropNulls(members: Record<string, unknown>): void {
  for (const name in members) if (members[name] === null) members[name] = undefined;
}

/** Brings a freshly decoded action into the one form that the rest of the code knows. */
export function normalizeAction(decoded: object): Action {
  const action = decoded as Record<string, Record<string, unknown> | undefined>;
  dropNulls(action);
  for (const name in action) {
    const body = action[name];
    if (typeof body !== 'object') continue;
    dropNulls(body);
    if (body.deletionVector) dropNulls(body.deletionVector as Record<string, unknown>);
  }
  const { add, remove, metaData } = action;
  if (add) add.partitionValues ??= {};
  if (metaData) {
    metaData.configuration ??= {};
    metaData.partitionColumns ??= [];
  }
  const file = add ?? remove;
  if (file && typeof file.path !== 'string') throw new TypeError('The file action has no path.');
  return action;
}

export function parseAction(line: string): Action {
  const action = JSON.parse(line) as Action | null;
  if (typeof action !== 'object' || !action) throw new TypeError('It is not a JSON object.');
  // Only `txn` can hold an integer that a number would round, and the exact parser is slow.
  return normalizeAction(action.txn ? (parseJson(line) as Action) : action);
}

/** A commit may be longer than the longest string, so it is decoded a block of lines at a time. */
const BLOCK_BYTES = 1 << 24;

export function parseActions(bytes: Buffer, location: string): Action[] {
  const actions: Action[] = [];
  let lineNumber = 0;
  try {
    for (let start = 0, end; start < bytes.length; start = end + 1) {
      end = bytes.length - start > BLOCK_BYTES ? bytes.indexOf('\n', start + BLOCK_BYTES) : -1;
      if (end < 0) end = bytes.length;
      for (const line of bytes.toString('utf8', start, end).split('\n')) {
        lineNumber++;
        const text = line.trim();
        if (text) actions.push(parseAction(text));
      }
    }
  } catch (cause) {
    throw new SiltError(
      'DELTA_MALFORMED_LOG_FILE',
      `Line ${lineNumber} of ${location} is not a valid action: ${messageOf(cause)}`,
      { cause },
    );
  }
  return actions;
}

export function serializeActions(actions: readonly Action[]): string {
  // Only `txn` can hold a bigint, and the built-in writer is several times faster.
  return actions
    .map((action) => `${action.txn ? toJson(action) : JSON.stringify(action)}\n`)
    .join('');
}

/** A file's identity in log replay: its decoded path with its deletion vector. */
export function fileKey({ path, deletionVector: vector }: FileAction): string {
  const decoded = decodePath(path);
  if (!vector) return decoded;
  const offset = vector.offset === undefined ? '' : `@${vector.offset}`;
  return `${decoded}\n${vector.storageType}${vector.pathOrInlineDv}${offset}`;
}

/** Decodes a logged path once. A stray `%`, which some writers leave, stays as it is. */
export function decodePath(path: string): string {
  if (!path.includes('%')) return path;
  return path.replace(/(?:%[0-9a-f]{2})+/gi, (run) =>
    Buffer.from(run.replaceAll('%', ''), 'hex').toString(),
  );
}

export function encodePath(path: string): string {
  return encodeURI(path).replace(/[?#]/g, encodeURIComponent);
}

export function removalOf(file: AddFile, deletionTimestamp: number, dataChange = true): RemoveFile {
  return {
    path: file.path,
    deletionTimestamp,
    dataChange,
    extendedFileMetadata: true,
    partitionValues: file.partitionValues,
    size: file.size,
    tags: file.tags,
    deletionVector: file.deletionVector,
    baseRowId: file.baseRowId,
    defaultRowCommitVersion: file.defaultRowCommitVersion,
  };
}

const END_OF_9999 = 253_402_300_799_000;

/** A `txn` that `delta.setTransactionRetentionDuration` never expires. */
export function lastingTransaction(appId: string, version: bigint): Action {
  return { txn: { appId, version, lastUpdated: END_OF_9999 } };
}
