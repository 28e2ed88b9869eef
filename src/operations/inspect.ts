import type { Job } from '../engine/job.js';
import { formatTimestamp } from '../engine/values/text.js';
import type { DeltaLog } from '../log/delta-log.js';
import { readHistory } from '../log/history.js';
import { latestVersion } from '../log/segment.js';
import { tableNotFound } from '../log/snapshot.js';
import type { Snapshot } from '../log/snapshot.js';
import { clusteringColumns } from '../protocol/clustering.js';
import { featuresOf } from '../protocol/features.js';
import { toJson } from '../protocol/json.js';
import {
  arrayOf,
  BOOLEAN,
  field,
  INT,
  LONG,
  mapOf,
  STRING,
  structOf,
  TIMESTAMP,
} from '../protocol/types.js';
import type { DataType } from '../protocol/types.js';

const STRING_MAP = mapOf(STRING, STRING);
const strings = (...names: string[]): DataType =>
  structOf(names.map((name) => field(name, STRING)));

export const HISTORY_COLUMNS = {
  version: LONG,
  timestamp: TIMESTAMP,
  userId: STRING,
  userName: STRING,
  operation: STRING,
  operationParameters: STRING_MAP,
  job: strings('jobId', 'jobName', 'jobRunId', 'runId', 'jobOwnerId', 'triggerType'),
  notebook: strings('notebookId'),
  clusterId: STRING,
  readVersion: LONG,
  isolationLevel: STRING,
  isBlindAppend: BOOLEAN,
  operationMetrics: STRING_MAP,
  userMetadata: STRING,
  engineInfo: STRING,
};

export const DETAIL_COLUMNS = {
  format: STRING,
  id: STRING,
  name: STRING,
  description: STRING,
  location: STRING,
  createdAt: TIMESTAMP,
  lastModified: TIMESTAMP,
  partitionColumns: arrayOf(STRING),
  clusteringColumns: arrayOf(STRING),
  numFiles: LONG,
  sizeInBytes: LONG,
  properties: STRING_MAP,
  minReaderVersion: INT,
  minWriterVersion: INT,
  tableFeatures: arrayOf(STRING),
  tableType: STRING,
};

type Texts = Record<string, string | null>;

export function timestampText(milliseconds: number): string {
  return `${formatTimestamp(BigInt(Math.round(milliseconds)) * 1000n)}Z`;
}

export interface TableDetail {
  readonly format: 'delta';
  readonly id: string;
  readonly name: string | null;
  readonly description: string | null;
  readonly location: string;
  readonly createdAt: string | null;
  readonly lastModified: string;
  readonly partitionColumns: string[];
  readonly clusteringColumns: string[];
  readonly numFiles: number;
  readonly sizeInBytes: number;
  readonly properties: Record<string, string>;
  readonly minReaderVersion: number;
  readonly minWriterVersion: number;
  readonly tableFeatures: string[];
  readonly tableType: 'MANAGED' | 'EXTERNAL';
}

export async function describeDetail(
  job: Job,
  snapshot: Snapshot,
  place: { readonly name?: readonly string[]; readonly url: string; readonly managed: boolean },
): Promise<TableDetail> {
  const { table, timestamp } = snapshot;
  const { metadata, protocol } = table;
  const { count, bytes } = await snapshot.size(job);
  return {
    format: 'delta',
    id: metadata.id,
    name: place.name?.join('.') ?? metadata.name ?? null,
    description: metadata.description ?? null,
    location: place.url,
    createdAt: metadata.createdTime === undefined ? null : timestampText(metadata.createdTime),
    lastModified: timestampText(timestamp),
    partitionColumns: [...metadata.partitionColumns],
    clusteringColumns: clusteringColumns(table, snapshot.state.domains).map((path) =>
      path.map(({ name }) => name).join('.'),
    ),
    numFiles: count,
    sizeInBytes: bytes,
    properties: { ...metadata.configuration },
    minReaderVersion: protocol.minReaderVersion,
    minWriterVersion: protocol.minWriterVersion,
    tableFeatures: featuresOf(protocol).toSorted(),
    tableType: place.managed ? 'MANAGED' : 'EXTERNAL',
  };
}

export interface HistoryItem {
  readonly version: number;
  readonly timestamp: string;
  readonly userId: string | null;
  readonly userName: string | null;
  readonly operation: string | null;
  readonly operationParameters: Texts | null;
  readonly job: Texts | null;
  readonly notebook: Texts | null;
  readonly clusterId: string | null;
  readonly readVersion: number | null;
  readonly isolationLevel: string | null;
  readonly isBlindAppend: boolean | null;
  readonly operationMetrics: Texts | null;
  readonly userMetadata: string | null;
  readonly engineInfo: string | null;
}

// Any writer may put anything in `commitInfo`, so each member is made to fit its type.

function text(value: unknown): string | null {
  if (value === undefined || value === null) return null;
  return typeof value === 'object' ? toJson(value) : String(value);
}

function texts(value: unknown): Texts | null {
  return value instanceof Object
    ? Object.fromEntries(Object.entries(value).map(([key, item]) => [key, text(item)]))
    : null;
}

/** At most `limit` commits, newest first, from `latest` back. */
export async function describeHistory(
  job: Job,
  log: DeltaLog,
  limit?: number,
  latest?: number,
): Promise<HistoryItem[]> {
  const entries = await readHistory(log, limit, latest);
  // A catalog-managed table's folder may lack commits, and loading its snapshot refuses that.
  // Every such table has in-commit timestamps, so no other needs the load.
  if (entries[0]?.info.inCommitTimestamp !== undefined) await log.latest(job);
  if (entries.length === 0 && latestVersion(await log.commits.list(0)) < 0)
    throw tableNotFound(log.location);
  return entries.map(({ version, timestamp, info }) => ({
    version,
    timestamp: timestampText(timestamp),
    userId: text(info.userId),
    userName: text(info.userName),
    operation: text(info.operation),
    operationParameters: texts(info.operationParameters),
    job: texts(info.job),
    notebook: texts(info.notebook),
    clusterId: text(info.clusterId),
    readVersion: Number.isInteger(info.readVersion) ? info.readVersion! : null,
    isolationLevel: text(info.isolationLevel),
    isBlindAppend: typeof info.isBlindAppend === 'boolean' ? info.isBlindAppend : null,
    operationMetrics: texts(info.operationMetrics),
    userMetadata: text(info.userMetadata),
    engineInfo: text(info.engineInfo),
  }));
}
