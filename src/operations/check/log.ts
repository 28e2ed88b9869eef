import { isDeepStrictEqual } from 'node:util';
import type { Job } from '../../engine/job.js';
import { CheckpointReader } from '../../log/checkpoint.js';
import { readChecksum } from '../../log/checksum.js';
import type { CommitFile, LogListing } from '../../log/commit-store.js';
import { readActions } from '../../log/commits.js';
import type { DeltaLog } from '../../log/delta-log.js';
import { checksumLocation, commitLocation } from '../../log/file-names.js';
import { FileTail } from '../../log/file-tail.js';
import { completeCheckpoints } from '../../log/segment.js';
import type { CheckpointFiles } from '../../log/segment.js';
import { Snapshot } from '../../log/snapshot.js';
import { fileKey } from '../../protocol/actions.js';
import { featuresOf } from '../../protocol/features.js';
import { property } from '../../protocol/properties.js';
import { unlessDamaged } from './problem.js';
import type { Problem } from './problem.js';

/** A checkpoint on its own and in memory, with no other log file to fall back on. */
async function readAlone(
  job: Job,
  { environment: { storage }, location }: DeltaLog,
  checkpoint: CheckpointFiles,
): Promise<Snapshot> {
  const { actions, lazy } = await new CheckpointReader(job, storage, location).open(checkpoint);
  const files = (await lazy?.files(job, undefined)) ?? [];
  return Snapshot.empty(storage, location)
    .basedOn({ checkpoint, tail: FileTail.EMPTY })
    .advance([actions, files.map((add) => ({ add }))], checkpoint.version);
}

/** What a version consists of, by the name of each thing. */
async function contentsOf(job: Job, snapshot: Snapshot): Promise<Map<string, unknown>> {
  const { protocol, metadata } = snapshot.table;
  const { id, schemaString, partitionColumns, configuration } = metadata;
  const contents = new Map<string, unknown>([
    ['the protocol', [protocol.minReaderVersion, featuresOf(protocol).toSorted()]],
    [
      'the metadata',
      [id, JSON.parse(schemaString), partitionColumns, Object.entries(configuration).sort()],
    ],
  ]);
  for (const file of await snapshot.files(job)) {
    const partition = Object.entries(file.partitionValues).filter(([, value]) => value);
    contents.set(`the file ${fileKey(file).replace('\n', ' with the deletion vector ')}`, [
      file.size,
      partition.sort(),
    ]);
  }
  for (const { domain, configuration: value } of snapshot.state.domains.values())
    contents.set(`the domain ${domain}`, value);
  if (property(metadata, 'delta.setTransactionRetentionDuration') === undefined)
    for (const { appId, version } of snapshot.state.transactions.values())
      contents.set(`the application ${appId}`, BigInt(version));
  return contents;
}

async function disagreement(job: Job, replayed: Snapshot, summed: Snapshot): Promise<Problem[]> {
  const [expected, found] = [await contentsOf(job, replayed), await contentsOf(job, summed)];
  const differing = [...new Set([...expected.keys(), ...found.keys()])].filter(
    (name) => !isDeepStrictEqual(expected.get(name), found.get(name)),
  );
  if (differing.length === 0) return [];
  const more = differing.length > 1 ? `, and on ${differing.length - 1} more` : '';
  return [
    {
      kind: 'checkpoint',
      message: `The checkpoint ${summed.checkpoint!.files[0]!.location} disagrees with the commits on ${differing[0]}${more}.`,
    },
  ];
}

async function wrongChecksum(job: Job, snapshot: Snapshot, commit: CommitFile): Promise<Problem[]> {
  const claimed = (await readChecksum(snapshot.storage, snapshot.location, commit))?.size;
  const { count, bytes } = await snapshot.size(job);
  if (!claimed || (claimed.count === count && claimed.bytes === bytes)) return [];
  const message = `The checksum ${checksumLocation(snapshot.location, commit.version)} says ${claimed.count} files of ${claimed.bytes} bytes, but the log has ${count} of ${bytes}.`;
  return [{ kind: 'checksum', message }];
}

function gap(table: string, first: number, last: number): Problem {
  const through = last > first ? `, and so are those after it up to version ${last}` : '';
  return {
    kind: 'log',
    message: `The commit ${commitLocation(table, first)} is missing${through}.`,
  };
}

/** Replays the log up to `latest`, and holds each checkpoint and checksum against it. */
export async function checkLog(
  job: Job,
  log: DeltaLog,
  listing: LogListing,
  latest: number,
): Promise<Problem[]> {
  const {
    location,
    environment: { storage },
  } = log;
  const problems: Problem[] = [];
  const commits = new Map(listing.commits.map((commit) => [commit.version, commit]));
  const checkpoints = new Map<number, CheckpointFiles[]>();
  for (const checkpoint of completeCheckpoints(listing))
    checkpoints.set(checkpoint.version, [
      ...(checkpoints.get(checkpoint.version) ?? []),
      checkpoint,
    ]);
  const checksums = new Set(listing.others.map((file) => file.location));
  // Clean-up takes commits from the start, and only below a checkpoint.
  const oldest = listing.commits[0]?.version ?? Infinity;
  let next =
    [...checkpoints.keys()].some((version) => version + 1 >= oldest) || commits.size === 0
      ? oldest
      : 0;
  let replayed: Snapshot | undefined = Snapshot.empty(storage, location);
  for (const version of [...new Set([...commits.keys(), ...checkpoints.keys()])].sort(
    (a, b) => a - b,
  )) {
    if (version > latest) break;
    job.throwIfCancelled();
    const commit = commits.get(version);
    const lastMissing = commit ? version - 1 : version;
    if (next <= lastMissing) problems.push(gap(location, next, lastMissing));
    next = Math.max(next, version + 1);
    const actions =
      commit && (await unlessDamaged(problems, 'log', () => readActions(storage, commit.location)));
    const before: Snapshot | undefined = replayed?.version === version - 1 ? replayed : undefined;
    replayed =
      before &&
      actions &&
      (await unlessDamaged(problems, 'log', async () => before.advance([actions], version)));
    for (const checkpoint of checkpoints.get(version) ?? []) {
      const summed = await unlessDamaged(problems, 'checkpoint', () =>
        readAlone(job, log, checkpoint),
      );
      if (summed && replayed) problems.push(...(await disagreement(job, replayed, summed)));
      replayed ??= summed;
    }
    if (replayed && commit && checksums.has(checksumLocation(location, version)))
      problems.push(...(await wrongChecksum(job, replayed, commit)));
  }
  return problems;
}
