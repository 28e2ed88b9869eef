import type { Value } from '../engine/values/decode.js';
import { formatTimestamp } from '../engine/values/text.js';
import type { DeltaLog } from '../log/delta-log.js';
import { readHistory } from '../log/history.js';
import { featuresOf } from '../protocol/features.js';
import { toJson } from '../protocol/json.js';
import {
  arrayOf,
  BOOLEAN,
  fieldsOf,
  INT,
  LONG,
  mapOf,
  STRING,
  structOf,
  TIMESTAMP,
} from '../protocol/types.js';
import type { OperationContext } from '../table/context.js';

const STRING_MAP = mapOf(STRING, STRING);

export function timestampText(milliseconds: number): string {
  return `${formatTimestamp(BigInt(Math.round(milliseconds)) * 1000n)}Z`;
}

export interface TableDetail {
  readonly format: 'delta';
  readonly id: string;
  readonly description: string | null;
  readonly createdAt: string | null;
  readonly lastModified: string | null;
  readonly partitionColumns: string[];
  readonly clusteringColumns: string[];
  readonly numFiles: number;
  readonly sizeInBytes: number;
  readonly properties: Record<string, string>;
  readonly minReaderVersion: number;
  readonly minWriterVersion: number;
  readonly tableFeatures: string[];
}

export async function describeDetail(
  context: OperationContext,
  log: DeltaLog,
): Promise<TableDetail> {
  const { snapshot } = await context.begin(log);
  const { metadata, protocol } = snapshot.table;
  const { count, bytes } = await snapshot.totals(context.job);
  const modified = snapshot.state.commitFile?.modificationTime;
  return {
    format: 'delta',
    id: metadata.id,
    description: metadata.description ?? null,
    createdAt: metadata.createdTime === undefined ? null : timestampText(metadata.createdTime),
    lastModified: modified === undefined ? null : timestampText(modified),
    partitionColumns: [...metadata.partitionColumns],
    clusteringColumns: [],
    numFiles: count,
    sizeInBytes: bytes,
    properties: { ...metadata.configuration },
    minReaderVersion: protocol.minReaderVersion,
    minWriterVersion: protocol.minWriterVersion,
    tableFeatures: featuresOf(protocol).toSorted(),
  };
}

const JOB_FIELDS = ['jobId', 'jobName', 'jobRunId', 'runId', 'jobOwnerId', 'triggerType'];

export const HISTORY_COLUMNS = {
  version: LONG,
  timestamp: TIMESTAMP,
  userId: STRING,
  userName: STRING,
  operation: STRING,
  operationParameters: STRING_MAP,
  job: structOf(fieldsOf(Object.fromEntries(JOB_FIELDS.map((name) => [name, STRING])))),
  notebook: structOf(fieldsOf({ notebookId: STRING })),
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

/** Any writer may put anything in `commitInfo`, so each member is made to fit its column. */
function text(value: unknown): string | null {
  if (value === undefined || value === null) return null;
  return typeof value === 'string' ? value : toJson(value);
}

function textMap(value: unknown): Value {
  return value instanceof Object
    ? new Map(Object.entries(value).map(([key, item]) => [key, text(item)]))
    : null;
}

function textStruct(value: unknown, names: readonly string[]): Value {
  return value instanceof Object
    ? Object.fromEntries(
        names.map((name) => [name, text((value as Record<string, unknown>)[name])]),
      )
    : null;
}

/** Rows of `HISTORY_COLUMNS`, newest first. */
export async function describeHistory(log: DeltaLog, limit?: number): Promise<Value[][]> {
  return (await readHistory(log, limit)).map(({ version, timestamp, info }) => [
    BigInt(version),
    timestampText(timestamp),
    text(info.userId),
    text(info.userName),
    text(info.operation),
    textMap(info.operationParameters),
    textStruct(info.job, JOB_FIELDS),
    textStruct(info.notebook, ['notebookId']),
    text(info.clusterId),
    Number.isInteger(info.readVersion) ? BigInt(info.readVersion!) : null,
    text(info.isolationLevel),
    info.isBlindAppend ?? null,
    textMap(info.operationMetrics),
    text(info.userMetadata),
    text(info.engineInfo),
  ]);
}
