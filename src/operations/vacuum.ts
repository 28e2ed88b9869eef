import type { Job } from '../engine/job.js';
import { SiltError } from '../errors.js';
import { cleanUpLog } from '../log/clean-up.js';
import { readCommits } from '../log/commits.js';
import type { DeltaLog } from '../log/delta-log.js';
import { filesOfHeldCommits } from '../log/held-commits.js';
import type { Snapshot } from '../log/snapshot.js';
import { Transaction } from '../log/transaction.js';
import type { WriteResult } from '../log/transaction.js';
import type { Action, RemoveFile } from '../protocol/actions.js';
import { HOUR } from '../protocol/durations.js';
import { property } from '../protocol/properties.js';
import { mapConcurrently, PARALLEL_REQUESTS } from '../storage/concurrency.js';
import { isInside } from '../storage/location.js';
import type { Entry } from '../storage/storage.js';
import type { OperationContext } from '../table/context.js';
import { locationsOf } from '../table/file-locations.js';
import { totalBytes } from '../table/write-files.js';
import { foldersOf, garbageIn, matcherFor } from './vacuum/garbage.js';
import type { Garbage } from './vacuum/garbage.js';

export interface VacuumRequest {
  /** By default, the table's `delta.deletedFileRetentionDuration`. */
  readonly retentionHours?: number;
  readonly dryRun?: boolean;
  /** Look for files in the log, and do not list the folder. Files that were never committed stay. */
  readonly lite?: boolean;
  /** False allows a retention below the table's, which can break running readers and writers. */
  readonly enforceRetentionDuration?: boolean;
}

export interface VacuumResult extends WriteResult {
  /** The locations of the files that were deleted, or in a dry run would be. */
  readonly files: readonly string[];
}

const LOG_FILE = /^_delta_log\/\d/;
const RETENTION_CHECK = 'spark.databricks.delta.retentionDurationCheck.enabled';

function assertSafe(retentionHours: number, configured: number, isChecked: boolean): void {
  if (!(retentionHours >= 0))
    throw new SiltError(
      'DELTA_VACUUM_RETENTION_PERIOD_NEGATIVE',
      `The retention is ${retentionHours} hours, but must be 0 or more.`,
    );
  if (!isChecked || retentionHours * HOUR >= configured) return;
  throw new SiltError(
    'DELTA_VACUUM_RETENTION_PERIOD_TOO_SHORT',
    `A retention of ${retentionHours} hours is below the table's ${Math.ceil(configured / HOUR)}, and could delete files that running readers and writers need. If there are none, first SET ${RETENTION_CHECK} = false, or pass enforceRetentionDuration: false to the library.`,
  );
}

async function actionsSince(log: DeltaLog, time: number): Promise<Action[]> {
  const { commits } = await log.commits.list(0);
  const read = await readCommits(
    log.environment.storage,
    commits.filter(({ modificationTime }) => modificationTime >= time),
  );
  return read.flatMap(({ actions }) => actions);
}

function locationsIn(
  { location }: Snapshot,
  files: readonly Pick<RemoveFile, 'path' | 'deletionVector'>[],
): string[] {
  return files.flatMap((file) => {
    const { data, vector } = locationsOf(location, file);
    return vector ? [data, vector] : [data];
  });
}

/** Those of the files that the log has ever named which still exist in the table's folder. */
async function listFromLog(
  log: DeltaLog,
  snapshot: Snapshot,
  tombstones: readonly RemoveFile[],
  isNeeded: (name: string) => boolean,
): Promise<Entry[]> {
  const logged = (await actionsSince(log, -Infinity)).flatMap(
    ({ remove, cdc }) => remove ?? cdc ?? [],
  );
  const names = [...new Set(locationsIn(snapshot, [...tombstones, ...logged]))]
    .filter((location) => isInside(location, log.location))
    .map((location) => location.slice(log.location.length + 1))
    .filter((name) => !isNeeded(name));
  const found = await mapConcurrently(names, PARALLEL_REQUESTS, async (name) => {
    const file = await snapshot.storage.head(`${log.location}/${name}`);
    return file ? [{ ...file, name, isFolder: false }] : [];
  });
  return found.flat();
}

async function findGarbage(
  job: Job,
  log: DeltaLog,
  snapshot: Snapshot,
  retention: number,
  lite: boolean,
): Promise<Garbage> {
  const { table, location, storage } = snapshot;
  const cutoff = log.environment.now() - retention;
  // Checkpoints forget tombstones after the table's retention, so a longer one needs the commits.
  const isLonger = retention > property(table.metadata, 'delta.deletedFileRetentionDuration');
  const forgotten = isLonger
    ? (await actionsSince(log, cutoff)).flatMap(({ remove }) => remove ?? [])
    : [];
  const tombstones = [...(await snapshot.tombstones(job)), ...forgotten];
  const recent = tombstones.filter(({ deletionTimestamp = 0 }) => deletionTimestamp > cutoff);
  const isNeeded = matcherFor(
    location,
    locationsIn(snapshot, [
      ...(await snapshot.files(job)),
      ...recent,
      ...(await filesOfHeldCommits(log, snapshot)),
    ]),
  );
  const entries = lite
    ? await listFromLog(log, snapshot, tombstones, isNeeded)
    : await storage.list(location, {
        recursive: true,
        skips: (name) => LOG_FILE.test(name) || isNeeded(name),
      });
  return garbageIn(entries, table, isNeeded, cutoff);
}

/** A commit since the search, such as a RESTORE, may have made some of the files live again. */
async function withoutRevived(
  job: Job,
  searched: Snapshot,
  latest: Snapshot,
  files: readonly Entry[],
): Promise<readonly Entry[]> {
  if (latest.version === searched.version + 1) return files;
  const isLive = matcherFor(latest.location, locationsIn(latest, await latest.files(job)));
  return files.filter(({ name }) => !isLive(name));
}

/** Deletes files, and then the folders that this emptied. Gives the number of those. */
async function deleteAll(
  { storage, location }: Snapshot,
  files: readonly Entry[],
): Promise<number> {
  await storage.delete(files.map((file) => file.location));
  const parents = new Set<string>();
  for (const { name } of files) parents.add(name.slice(0, name.lastIndexOf('/') + 1));
  const folders = [...new Set([...parents].flatMap(foldersOf))].sort(
    (left, right) => right.length - left.length,
  );
  let count = 0;
  for (const folder of folders)
    if (await storage.deleteFolderIfEmpty(`${location}/${folder}`)) count++;
  return count;
}

/** Deletes the files in a table's folder that no version within the retention period needs. */
export async function vacuum(
  context: OperationContext,
  log: DeltaLog,
  request: VacuumRequest = {},
): Promise<VacuumResult> {
  const { job } = context;
  const { retentionHours, dryRun = false, lite = false } = request;
  const transaction = await context.begin(log);
  const { snapshot, table } = transaction;
  // A feature that Silt does not know may keep files that it cannot see the use of.
  transaction.assertWritable();
  const defaultRetentionMillis = property(table.metadata, 'delta.deletedFileRetentionDuration');
  const retentionCheckEnabled =
    request.enforceRetentionDuration ?? context.setting(RETENTION_CHECK)?.toLowerCase() !== 'false';
  if (retentionHours !== undefined)
    assertSafe(retentionHours, defaultRetentionMillis, retentionCheckEnabled);
  const specifiedRetentionMillis =
    retentionHours === undefined ? undefined : Math.round(retentionHours * HOUR);
  const garbage = await findGarbage(
    job,
    log,
    snapshot,
    specifiedRetentionMillis ?? defaultRetentionMillis,
    lite,
  );
  const found = {
    numFilesToDelete: garbage.files.length,
    sizeOfDataToDelete: totalBytes(garbage.files),
  };
  if (dryRun)
    return {
      version: snapshot.version,
      metrics: found,
      files: garbage.files.map(({ location }) => location),
    };

  const parameters = { retentionCheckEnabled, defaultRetentionMillis, specifiedRetentionMillis };
  await transaction.commit(
    job,
    { name: 'VACUUM START', parameters, metrics: found, evenIfEmpty: true },
    [],
  );
  const started = await log.latest(job);
  const files = await withoutRevived(job, snapshot, started, garbage.files);
  const metrics = {
    numDeletedFiles: files.length,
    numVacuumedDirectories: await deleteAll(snapshot, files.concat(garbage.litter)),
  };
  const end = {
    name: 'VACUUM END',
    parameters: { status: 'COMPLETED' },
    metrics,
    evenIfEmpty: true,
  };
  const { version } = await new Transaction(log, await log.latest(job)).commit(job, end, []);
  if (property(table.metadata, 'delta.enableExpiredLogCleanup')) await cleanUpLog(job, log);
  return {
    version,
    metrics: { ...found, ...metrics },
    files: files.map(({ location }) => location),
  };
}
