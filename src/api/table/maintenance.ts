import { SiltError } from '../../errors.js';
import type { WriteResult } from '../../log/transaction.js';
import { cloneTable } from '../../operations/clone.js';
import { optimize } from '../../operations/optimize.js';
import { purgeTable } from '../../operations/reorg.js';
import { repairTable } from '../../operations/repair.js';
import type { RepairResult } from '../../operations/repair.js';
import { restore } from '../../operations/restore.js';
import { vacuum } from '../../operations/vacuum.js';
import type { VacuumResult } from '../../operations/vacuum.js';
import { checkOptions } from '../option-checks.js';
import type { RunOptions } from '../options.js';
import { usesCluster } from '../session-state.js';
import {
  columnSyntax,
  conditionSyntax,
  propertyTexts,
  RUN_KEYS,
  tableVersionOf,
  timeTravelOf,
} from './arguments.js';
import type { TableProperties, TableVersion, VersionOrTime } from './arguments.js';
import type { TableHandle } from './handle.js';

export type { RepairResult, VacuumResult };

export interface OptimizeOptions extends RunOptions {
  /** A condition on partition columns. */
  readonly where?: string;
  readonly zOrderBy?: readonly string[];
  /** Also reclusters files that were clustered by other columns. */
  readonly full?: boolean;
  /** In bytes. Default: the table's `delta.targetFileSize`. */
  readonly targetSize?: number;
}

/** Without the details that only SQL's result shows. */
function summaryOf({ version, metrics }: WriteResult): WriteResult {
  return { version, metrics };
}

export function optimizeTable(handle: TableHandle, options: OptimizeOptions): Promise<WriteResult> {
  checkOptions('optimize', options, ['where', 'zOrderBy', 'full', 'targetSize', ...RUN_KEYS]);
  return handle.write(options, {}, async (context, log) => {
    const request = {
      ...options,
      where: conditionSyntax(options.where, options.params),
      zOrderBy: options.zOrderBy?.map(
        (name) => columnSyntax(name, handle.definition.schema.fields).parts,
      ),
    };
    const remote = usesCluster(context) && (await import('../remote/table-operations.js'));
    return (
      (remote && (await remote.optimizeRemotely(context, log, options))) ||
      summaryOf(await optimize(context, log, request))
    );
  });
}

export type PurgeOptions = Pick<OptimizeOptions, 'where' | keyof RunOptions>;

export function purgeFiles(handle: TableHandle, options: PurgeOptions): Promise<WriteResult> {
  checkOptions('purge', options, ['where', ...RUN_KEYS]);
  return handle.write(options, {}, async (context, log) =>
    summaryOf(
      await purgeTable(context, log, { where: conditionSyntax(options.where, options.params) }),
    ),
  );
}

export interface VacuumOptions extends RunOptions {
  /** Default: the table's `delta.deletedFileRetentionDuration`. */
  readonly retentionHours?: number;
  /** Default: true, which only lists the files. */
  readonly dryRun?: boolean;
  /** False allows a retention below the table's, which can break running readers and writers. */
  readonly enforceRetentionDuration?: boolean;
  /** Finds the files in the log, and does not list the folder. */
  readonly lite?: boolean;
}

export function vacuumTable(handle: TableHandle, options: VacuumOptions): Promise<VacuumResult> {
  checkOptions('vacuum', options, [
    'retentionHours',
    'dryRun',
    'enforceRetentionDuration',
    'lite',
    ...RUN_KEYS,
  ]);
  const { retentionHours, enforceRetentionDuration, lite } = options;
  return handle.write(options, {}, (context, log) =>
    vacuum(context, log, {
      retentionHours,
      enforceRetentionDuration,
      lite,
      dryRun: options.dryRun !== false,
    }),
  );
}

export interface RestoreOptions extends Omit<TableVersion, 'published'>, RunOptions {}

/** The target is a version, a time, or options that hold one of them. */
export function restoreTable(
  handle: TableHandle,
  target: VersionOrTime | RestoreOptions,
): Promise<WriteResult> {
  const options: RestoreOptions =
    typeof target === 'object' && !(target instanceof Date) ? target : tableVersionOf(target);
  checkOptions('restore', options, ['version', 'timestamp', ...RUN_KEYS]);
  const asOf = timeTravelOf(options);
  if (!asOf)
    throw new SiltError('INVALID_TIME_TRAVEL_SPEC', 'restore needs a version or a timestamp.');
  // To a write, `version` would mean that of an application's batch.
  const { signal, onProgress } = options;
  return handle.write({ signal, onProgress }, {}, (context, log) => restore(context, log, asOf));
}

export interface RepairOptions extends RunOptions {
  /** Only list the missing files. */
  readonly dryRun?: boolean;
}

export function repairFiles(handle: TableHandle, options: RepairOptions): Promise<RepairResult> {
  checkOptions('repair', options, ['dryRun', ...RUN_KEYS]);
  return handle.write(options, {}, (context, log) => repairTable(context, log, options));
}

export interface CloneOptions extends RunOptions {
  /** Share this table's files, and do not copy them. */
  readonly shallow?: boolean;
  readonly replace?: boolean;
  readonly properties?: TableProperties;
}

/** Clones the handle's version to a folder or URL. */
export function cloneTo(
  handle: TableHandle,
  location: string,
  options: CloneOptions,
): Promise<WriteResult> {
  checkOptions('clone', options, ['shallow', 'replace', 'properties', ...RUN_KEYS]);
  const { replace = false, shallow, properties } = options;
  const request = {
    replace,
    properties: propertyTexts(properties),
    deep: !shallow,
    asOf: handle.reference.asOf && { version: handle.version },
  };
  return handle.read(options, (context, source) =>
    cloneTable(context, context.names.atPath(location).log, { ...request, source }),
  );
}
