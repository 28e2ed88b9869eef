export { DeltaTable } from './api/delta-table.js';
export { rowsToJson } from './api/formats.js';
export { Lakehouse } from './api/lakehouse.js';
export type { OpenOptions, RunOptions, WriteOptions } from './api/options.js';
export type { Column, Cursor, QueryResult, Row } from './api/results.js';
export type { RowInput, RowSource } from './api/row-source.js';
export type { Rows } from './api/rows.js';
export type { Step } from './api/script.js';
export type { StreamOptions } from './api/stream/options.js';
export type { PipeOptions } from './api/stream/pipe.js';
export type { TableStream } from './api/stream/table-stream.js';
export type { TableProperties, TableVersion, VersionOrTime } from './api/table/arguments.js';
export type { Change, ChangesOptions } from './api/table/changes.js';
export type { ColumnDefinition, CreateOptions, SchemaDefinition } from './api/table/creation.js';
export type { Difference, DiffOptions } from './api/table/diff.js';
export type { LineageOptions } from './api/table/lineage.js';
export type {
  CloneOptions,
  OptimizeOptions,
  PurgeOptions,
  RepairOptions,
  RepairResult,
  RestoreOptions,
  VacuumOptions,
  VacuumResult,
} from './api/table/maintenance.js';
export type { MergeBuilder, MergeOptions } from './api/table/merge-builder.js';
export type { FilterOptions, ScanOptions } from './api/table/reading.js';
export type { DeleteOptions, UpdateOptions } from './api/table/row-changes.js';
export type { AppendOptions, OverwriteOptions } from './api/table/writing.js';
export type { UnityOptions } from './catalog/attached.js';
export type { Progress } from './engine/job.js';
export type { Value } from './engine/values/decode.js';
export { SiltError } from './errors.js';
export type { ErrorCode, SourcePosition } from './errors.js';
export type { WriteResult } from './log/transaction.js';
export type { CheckResult } from './operations/check.js';
export type { Problem } from './operations/check/problem.js';
export type { HistoryItem, TableDetail } from './operations/inspect.js';
export type { LineageEdge } from './operations/lineage.js';
export type { Action } from './protocol/actions.js';
export type { StorageOptions } from './storage/options.js';
export type { Environment, Storage } from './storage/storage.js';
