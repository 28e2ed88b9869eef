import { parse, stringify } from 'lossless-json';
import type { Job } from '../../engine/job.js';
import { readLogFile } from '../../log/commits.js';
import type { DeltaLog } from '../../log/delta-log.js';
import { completeCheckpoints, missingCommit } from '../../log/segment.js';
import { decodePath, parseAction } from '../../protocol/actions.js';
import { liveRowCount } from '../../protocol/statistics.js';
import type { CommitActions, CommitSummary, LoggedAction } from '../../protocol/survey.js';
import { describeHistory } from '../inspect.js';

const KIND = /^\s*\{\s*"(\w+)"/;
const KIND_BYTES = 64;
const MAX_JSON_LENGTH = 100_000;

/** At most `limit` commits, newest first, from `latest` back. */
export async function listCommits(
  job: Job,
  log: DeltaLog,
  limit: number,
  latest?: number,
): Promise<CommitSummary[]> {
  const commits = await describeHistory(job, log, limit, latest);
  if (commits.length === 0) return [];
  const checkpoints = new Set(
    completeCheckpoints(await log.commits.list(commits.at(-1)!.version)).map(
      ({ version }) => version,
    ),
  );
  return commits.map((commit) => ({ ...commit, hasCheckpoint: checkpoints.has(commit.version) }));
}

function loggedAction(kind: string, line: string): LoggedAction {
  const { add, remove, cdc, commitInfo, txn, domainMetadata } = parseAction(line);
  const file = add ?? remove ?? cdc;
  const subject = file
    ? decodePath(file.path)
    : (commitInfo?.operation ?? txn?.appId ?? domainMetadata?.domain);
  return {
    kind,
    subject: subject?.toString(),
    bytes: file?.size,
    rows: add && liveRowCount(add),
    json:
      line.length > MAX_JSON_LENGTH
        ? `${line.slice(0, MAX_JSON_LENGTH)}…`
        : stringify(parse(line), null, 2)!,
  };
}

/** A page of a commit's actions. Only that page is parsed, since a commit can be huge. */
export async function listActions(
  log: DeltaLog,
  version: number,
  wanted: { readonly kind?: string; readonly offset: number; readonly limit: number },
): Promise<CommitActions> {
  const file = await log.commits.find(version);
  if (!file) throw missingCommit(log.location, version, 'its actions cannot be shown');
  const bytes = await readLogFile(log.environment.storage, file.location);
  const counts = new Map<string, number>();
  const items: LoggedAction[] = [];
  let total = 0;
  for (let start = 0, end; start < bytes.length; start = end + 1) {
    end = bytes.indexOf('\n', start);
    if (end < 0) end = bytes.length;
    const kind = KIND.exec(bytes.toString('utf8', start, Math.min(end, start + KIND_BYTES)))?.[1];
    if (!kind) continue;
    counts.set(kind, (counts.get(kind) ?? 0) + 1);
    if (kind !== (wanted.kind ?? kind) || total++ < wanted.offset || items.length === wanted.limit)
      continue;
    items.push(loggedAction(kind, bytes.toString('utf8', start, end).trim()));
  }
  return { total, items, counts: Object.fromEntries(counts) };
}
