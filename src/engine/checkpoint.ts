import { parseAction, serializeActions } from '../protocol/actions.js';
import type { Action, AddFile } from '../protocol/actions.js';
import {
  arrayOf,
  BOOLEAN,
  fieldsOf,
  INT,
  LONG,
  mapOf,
  STRING,
  structOf,
} from '../protocol/types.js';
import type { DataType } from '../protocol/types.js';
import { newAttribute } from '../sql/expression.js';
import { emitPlan } from './emit/plans.js';
import { columnName, quoteIdentifier, quoteString, sqlType, stringList } from './emit/quote.js';
import { filteredFilesSql } from './file-filter.js';
import type { FileFilter } from './file-filter.js';
import type { Job } from './job.js';
import { parquetScan } from './parquet/scan.js';

const struct = (members: Record<string, DataType>): DataType => structOf(fieldsOf(members));
const STRING_MAP = mapOf(STRING, STRING);
const STRING_LIST = arrayOf(STRING);
const FILE_MEMBERS = {
  path: STRING,
  partitionValues: STRING_MAP,
  size: LONG,
  dataChange: BOOLEAN,
  deletionVector: struct({
    storageType: STRING,
    pathOrInlineDv: STRING,
    offset: INT,
    sizeInBytes: INT,
    cardinality: LONG,
  }),
  baseRowId: LONG,
  defaultRowCommitVersion: LONG,
};

const ACTION_TYPES = {
  txn: struct({ appId: STRING, version: LONG, lastUpdated: LONG }),
  add: struct({
    ...FILE_MEMBERS,
    modificationTime: LONG,
    stats: STRING,
    tags: STRING_MAP,
    clusteringProvider: STRING,
  }),
  remove: struct({ ...FILE_MEMBERS, deletionTimestamp: LONG, extendedFileMetadata: BOOLEAN }),
  metaData: struct({
    id: STRING,
    name: STRING,
    description: STRING,
    format: struct({ provider: STRING, options: STRING_MAP }),
    schemaString: STRING,
    partitionColumns: STRING_LIST,
    configuration: STRING_MAP,
    createdTime: LONG,
  }),
  protocol: struct({
    minReaderVersion: INT,
    minWriterVersion: INT,
    readerFeatures: STRING_LIST,
    writerFeatures: STRING_LIST,
  }),
  domainMetadata: struct({ domain: STRING, configuration: STRING, removed: BOOLEAN }),
  sidecar: struct({ path: STRING, sizeInBytes: LONG }),
};
type ActionName = keyof typeof ACTION_TYPES;

/** A query with one column for each named kind of action. */
function actionsSql(paths: readonly string[], names: readonly ActionName[]): string {
  const columns = fieldsOf(Object.fromEntries(names.map((name) => [name, ACTION_TYPES[name]]))).map(
    (field) => ({ field, attribute: newAttribute(field.name, field.type) }),
  );
  const rows = emitPlan(parquetScan({ paths, columns }), new Map(), 'UTC');
  return `SELECT ${columns.map(({ attribute }) => `${columnName(attribute)} AS ${quoteIdentifier(attribute.name)}`).join(', ')} FROM (${rows})`;
}

/** A condition that the action's `fileKey` is not among `keys`. */
function notAmong(action: string, keys: readonly string[]): string {
  if (keys.length === 0) return 'true';
  const vector = `${action}.deletionVector`;
  const key = `url_decode(${action}.path) || coalesce(chr(10) || ${vector}.storageType || ${vector}.pathOrInlineDv || coalesce('@' || ${vector}."offset", ''), '')`;
  return `${key} NOT IN (SELECT unnest(${stringList(keys)}))`;
}

async function queryActions(job: Job, sql: string): Promise<Action[]> {
  return (await job.query(sql, [STRING])).map(([line]) => parseAction(line as string));
}

/** Everything in a checkpoint but its files. */
export function readTableActions(job: Job, paths: readonly string[]): Promise<Action[]> {
  const rows = actionsSql(paths, ['protocol', 'metaData', 'txn', 'domainMetadata', 'sidecar']);
  const present =
    'coalesce(protocol.minReaderVersion::VARCHAR, metaData.id, txn.appId, domainMetadata.domain, sidecar.path) IS NOT NULL';
  return queryActions(job, `SELECT to_json(actions) FROM (${rows}) actions WHERE ${present}`);
}

export async function readCheckpointFiles(
  job: Job,
  paths: readonly string[],
  filter: FileFilter | undefined,
): Promise<AddFile[]> {
  const files = `SELECT "add", "add".partitionValues AS partition_values, "add".stats AS stats FROM (${actionsSql(paths, ['add'])}) WHERE "add".path IS NOT NULL`;
  const actions = await queryActions(
    job,
    `SELECT to_json({'add': "add"}) FROM (${filter ? filteredFilesSql(job, files, filter) : files})`,
  );
  return actions.map(({ add }) => add!);
}

export async function sumCheckpointFiles(
  job: Job,
  paths: readonly string[],
  superseded: readonly string[],
): Promise<{ count: number; bytes: number }> {
  const sql = `SELECT count(*), CAST(coalesce(sum("add".size), 0) AS BIGINT) FROM (${actionsSql(paths, ['add'])}) WHERE "add".path IS NOT NULL AND ${notAmong('"add"', superseded)}`;
  const [[count, bytes]] = (await job.query(sql, [LONG, LONG])) as [[bigint, bigint]];
  return { count: Number(count), bytes: Number(bytes) };
}

export interface CheckpointContent {
  readonly actions: readonly Action[];
  /** An older checkpoint, whose file actions are carried over unless superseded or expired. */
  readonly previous: readonly string[];
  readonly superseded: readonly string[];
  readonly tombstonesAfter: number;
}

/** Writes a checkpoint to a local path, and gives its number of actions. */
export async function writeCheckpointFile(
  job: Job,
  content: CheckpointContent,
  path: string,
): Promise<number> {
  const { actions, previous, superseded, tombstonesAfter } = content;
  const rowType = structOf(fieldsOf(ACTION_TYPES).filter(({ name }) => name !== 'sidecar'));
  const lines = `string_split(${quoteString(serializeActions(actions).trimEnd())}, chr(10))`;
  let rows = `SELECT unnest(from_json(line, ${quoteString(JSON.stringify(sqlType(rowType)))})) FROM (SELECT unnest(${lines}) AS line)`;
  if (previous.length > 0) {
    const kept = `("add".path IS NOT NULL AND ${notAmong('"add"', superseded)}) OR (remove.deletionTimestamp > ${tombstonesAfter} AND ${notAmong('remove', superseded)})`;
    rows += ` UNION ALL BY NAME SELECT * FROM (${actionsSql(previous, ['add', 'remove'])}) WHERE ${kept}`;
  }
  const [[count]] = (await job.query(
    `COPY (${rows}) TO ${quoteString(path)} (FORMAT parquet, COMPRESSION snappy)`,
    [LONG],
  )) as [[bigint]];
  return Number(count);
}
