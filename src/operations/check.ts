import { Job } from '../engine/job.js';
import type { DeltaLog } from '../log/delta-log.js';
import { latestVersion } from '../log/segment.js';
import { tableNotFound } from '../log/snapshot.js';
import type { Snapshot } from '../log/snapshot.js';
import type { AddFile } from '../protocol/actions.js';
import { mapConcurrently, PARALLEL_REQUESTS } from '../storage/concurrency.js';
import type { OperationContext } from '../table/context.js';
import { readDeletionVector } from '../table/deletion-vectors.js';
import { locationsOf } from '../table/file-locations.js';
import { checkLog } from './check/log.js';
import { unlessDamaged } from './check/problem.js';
import type { Problem } from './check/problem.js';
import { checkStatistics } from './check/statistics.js';

export interface CheckResult {
  /** The latest version in the log. */
  readonly version: number;
  /** The live data files. */
  readonly numFiles: number;
  /** Empty for a sound table. */
  readonly problems: readonly Problem[];
}

const FILES_AT_A_TIME = 1000;

async function checkPresent({ storage, location }: Snapshot, file: AddFile): Promise<Problem[]> {
  const problems: Problem[] = [];
  const { data } = locationsOf(location, file);
  const size = (await storage.head(data))?.size;
  if (size !== file.size)
    problems.push({
      kind: 'file',
      message: `The data file ${data} ${size === undefined ? 'is missing' : `has ${size} bytes, but the log says ${file.size}`}.`,
    });
  const vector = file.deletionVector;
  if (vector)
    await unlessDamaged(problems, 'deletionVector', () =>
      readDeletionVector(storage, location, vector),
    );
  return problems;
}

/** Reads files together, and halves them after a failure until each unreadable one stands alone. */
async function checkContents(
  job: Job,
  snapshot: Snapshot,
  files: readonly AddFile[],
): Promise<Problem[]> {
  if (files.length === 0) return [];
  const failures: Problem[] = [];
  // Its own job, so that copies of remote files are freed as it goes.
  const part = new Job(job.engine, job.options);
  const found = await unlessDamaged(failures, 'file', () =>
    checkStatistics(part, snapshot, files),
  ).finally(() => part.close());
  if (found || files.length === 1) return found ?? failures;
  const half = files.length >> 1;
  return (await checkContents(job, snapshot, files.slice(0, half))).concat(
    await checkContents(job, snapshot, files.slice(half)),
  );
}

async function checkFiles(
  job: Job,
  snapshot: Snapshot,
  files: readonly AddFile[],
): Promise<Problem[]> {
  const found = await mapConcurrently(files, PARALLEL_REQUESTS, (file) =>
    checkPresent(snapshot, file),
  );
  const present = files.filter((_, index) => found[index]!.length === 0);
  for (let start = 0; start < present.length; start += FILES_AT_A_TIME)
    found.push(await checkContents(job, snapshot, present.slice(start, start + FILES_AT_A_TIME)));
  return found.flat();
}

/** Verifies the whole log, and the files of the latest version. It changes nothing. */
export async function checkTable({ job }: OperationContext, log: DeltaLog): Promise<CheckResult> {
  const failures: Problem[] = [];
  // Not the remembered snapshot, which would hide damage that has happened since.
  const snapshot = await unlessDamaged(failures, 'log', () => log.loader.load(job, {}));
  const listing = await unlessDamaged(failures, 'log', () => log.commits.list(0));
  if (snapshot && !snapshot.exists) throw tableNotFound(log.location);
  const files =
    (snapshot && (await unlessDamaged(failures, 'checkpoint', () => snapshot.files(job)))) ?? [];
  const version = snapshot?.version ?? (listing ? latestVersion(listing) : -1);
  // A listing may have gaps among the commits that writers made during it.
  const inLog = listing ? await checkLog(job, log, listing, version) : [];
  const inFiles = snapshot ? await checkFiles(job, snapshot, files) : [];
  return {
    version,
    numFiles: files.length,
    problems: (inLog.length > 0 ? inLog : failures.slice(0, 1)).concat(inFiles),
  };
}
