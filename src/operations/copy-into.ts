import { SiltError } from '../errors.js';
import type { DeltaLog } from '../log/delta-log.js';
import { noteFiles } from '../log/sources.js';
import type { WriteResult } from '../log/transaction.js';
import { notYetLoaded, recordLoaded } from '../protocol/loaded-files.js';
import type { Plan } from '../sql/plan.js';
import { mapConcurrently, PARALLEL_REQUESTS } from '../storage/concurrency.js';
import { isLocal, parentOf, nameOf } from '../storage/location.js';
import type { OperationContext } from '../table/context.js';
import { findFiles, globPattern, isPattern, noFilesAt } from '../table/source-files.js';
import type { SourceFile } from '../table/source-files.js';
import { stageLoad, trialLoad } from './load.js';
import type { LoadRequest } from './load.js';

export interface CopyRequest extends Pick<
  LoadRequest,
  'options' | 'mergeSchema' | 'transform' | 'columns'
> {
  /** A file, a folder or a pattern. */
  readonly location: string;
  /** Paths below `location`. */
  readonly names?: readonly string[];
  /** A glob for paths below `location`. */
  readonly pattern?: string;
  /** Loads files again that were loaded before. */
  readonly force?: boolean;
}

async function namedFile(
  { environment }: OperationContext,
  folder: string,
  name: string,
): Promise<SourceFile> {
  if (name.split(/[/\\]/).some((part) => /^\.{0,2}$/.test(part)))
    throw new SiltError(
      'INVALID_LOCATION',
      `FILES takes plain paths below the source folder, not '${name}'.`,
    );
  const file = await environment.storage.head(`${folder}/${name}`);
  if (!file) throw noFilesAt(`${folder}/${name}`);
  return { ...file, name };
}

/** An empty folder is no error, as files may yet arrive. A local one that is missing is a likely typo. */
async function assertSourceExists(
  { environment: { storage } }: OperationContext,
  location: string,
): Promise<void> {
  const parent = parentOf(location);
  if (!parent || !isLocal(location) || isPattern(location)) return;
  if (!(await storage.list(parent)).some(({ name }) => name === nameOf(location)))
    throw noFilesAt(location);
}

async function filesToLoad(
  context: OperationContext,
  log: DeltaLog,
  { location, names, pattern, options, force }: CopyRequest,
): Promise<SourceFile[]> {
  const found = names
    ? await mapConcurrently([...new Set(names)], PARALLEL_REQUESTS, (name) =>
        namedFile(context, location, name),
      )
    : await findFiles(context, location, options);
  if (found.length === 0) await assertSourceExists(context, location);
  const wanted = pattern === undefined ? undefined : globPattern(pattern);
  // An empty file may be one that is about to be written, so it does not count as loaded.
  const files = found.filter(({ name, size }) => size > 0 && (wanted?.test(name) ?? true));
  return force
    ? files
    : notYetLoaded((await context.begin(log)).snapshot.state.transactions, files);
}

/** Loads the files that the table has not had yet, and records them in the same commit. */
export async function copyInto(
  context: OperationContext,
  log: DeltaLog,
  request: CopyRequest,
): Promise<WriteResult> {
  const transaction = await context.begin(log);
  const { snapshot } = transaction;
  const files = await filesToLoad(context, log, request);
  if (files.length === 0) {
    if (snapshot.exists) return { version: snapshot.version, metrics: {} };
    throw noFilesAt(request.location);
  }
  noteFiles(context.job, files, request.location);
  const { operation, actions } = await stageLoad(context, transaction, { ...request, files });
  const metrics = { ...operation.metrics, numSourceFiles: files.length };
  return transaction.commit(context.job, { name: 'COPY INTO', metrics }, [
    ...recordLoaded(snapshot.state.transactions, files),
    ...actions,
  ]);
}

/** The first `count` rows that `copyInto` would load, or all, once they have passed the table's rules. */
export async function validateCopy(
  context: OperationContext,
  log: DeltaLog,
  request: CopyRequest,
  count?: number,
): Promise<Plan | undefined> {
  const files = await filesToLoad(context, log, request);
  return files.length > 0
    ? trialLoad(context, await context.begin(log), { ...request, files }, count)
    : undefined;
}
