import {
  arrayOf,
  BOOLEAN,
  fieldsOf,
  INT,
  LONG,
  mapOf,
  STRING,
  structOf,
} from '../../protocol/types.js';
import type { DataType, StructType } from '../../protocol/types.js';

const struct = (members: Record<string, DataType>): StructType => structOf(fieldsOf(members));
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

/** A checkpoint's columns. The first member of each is one that its action always has. */
export const ACTION_TYPES = {
  txn: struct({ appId: STRING, version: LONG, lastUpdated: LONG }),
  add: struct({
    ...FILE_MEMBERS,
    modificationTime: LONG,
    tags: STRING_MAP,
    clusteringProvider: STRING,
    stats: STRING,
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

export type ActionName = keyof typeof ACTION_TYPES;
export type FileActionName = 'add' | 'remove';

export const FILE_ACTIONS: readonly FileActionName[] = ['add', 'remove'];
export const TABLE_ACTIONS: readonly ActionName[] = [
  'txn',
  'metaData',
  'protocol',
  'domainMetadata',
];
