// A web server cannot list `_delta_log`, so its files are found by guessing their names.
import { mapConcurrently, PARALLEL_REQUESTS } from '../storage/concurrency.js';
import { nameOf } from '../storage/location.js';
import type { Storage, StoredFile } from '../storage/storage.js';
import type { CommitFile, CommitStore, LogListing } from './commit-store.js';
import { logFolder, versionPrefix } from './file-names.js';

interface LastCheckpoint {
  readonly version: number;
  readonly parts?: number;
  readonly v2Checkpoint?: { readonly path: string };
}

function checkpointNames({ version, parts, v2Checkpoint }: LastCheckpoint): string[] {
  const stem = `${versionPrefix(version)}.checkpoint`;
  const padded = (count: number): string => String(count).padStart(10, '0');
  if (v2Checkpoint) return [nameOf(v2Checkpoint.path)];
  return parts
    ? Array.from(
        { length: parts },
        (_, index) => `${stem}.${padded(index + 1)}.${padded(parts)}.parquet`,
      )
    : [`${stem}.parquet`];
}

async function lastCheckpoint(
  storage: Storage,
  folder: string,
): Promise<{ version: number; files: StoredFile[] }> {
  const text = (await storage.get(`${folder}/_last_checkpoint`))?.toString();
  if (!text?.trimEnd().endsWith('}')) return { version: -1, files: [] };
  const hint = JSON.parse(text) as LastCheckpoint;
  const files = await mapConcurrently(checkpointNames(hint), PARALLEL_REQUESTS, (name) =>
    storage.head(`${folder}/${name}`),
  );
  return { version: hint.version, files: files.filter((file) => file !== undefined) };
}

/** The commits from `first` on, in steps of 1 or -1, until one is missing or `most` are found. */
export async function probeCommits(
  store: CommitStore,
  first: number,
  step: 1 | -1,
  most = Infinity,
): Promise<CommitFile[]> {
  const found: CommitFile[] = [];
  for (
    let file;
    found.length < most && (file = await store.find(first + step * found.length, 'published'));
  )
    found.push(file);
  return found;
}

export async function guessListing(
  storage: Storage,
  table: string,
  store: CommitStore,
  fromVersion: number,
): Promise<LogListing> {
  const { version, files } = await lastCheckpoint(storage, logFolder(table));
  const upToCheckpoint = await probeCommits(store, version, -1, version - fromVersion + 1);
  const later = await probeCommits(store, Math.max(version + 1, fromVersion), 1);
  return {
    commits: [...upToCheckpoint.reverse(), ...later],
    others: version >= fromVersion ? files : [],
  };
}
