import type { Job } from '../engine/job.js';
import type { DeltaLog } from '../log/delta-log.js';
import { sourcedCommits } from '../log/source-history.js';
import type { LoggedSource } from '../log/sources.js';
import { toUrl } from '../storage/location.js';
import { timestampText } from './inspect.js';

export type LineageDirection = 'upstream' | 'downstream';

/** One source of one table. The versions, operation, time and files are those of the latest read. */
export interface LineageEdge {
  readonly direction: LineageDirection;
  /** 1 for an edge that touches the table which was asked about. */
  readonly depth: number;
  /** A name in the catalog, or else a location. */
  readonly source: string;
  readonly sourceType: 'table' | 'files';
  readonly sourceLocation: string;
  readonly sourceVersion: number | null;
  readonly target: string;
  readonly targetLocation: string;
  readonly targetVersion: number;
  readonly operation: string | null;
  readonly timestamp: string;
  /** How many of the target's commits read the source. */
  readonly numCommits: number;
  readonly numFiles: number;
  /** Paths below `sourceLocation`. Of many, only the first. */
  readonly files: string[];
}

export interface LineageTable {
  readonly log: DeltaLog;
  readonly id: string;
  readonly label: string;
}

/** The tables that lineage can reach. */
export interface LineageScope {
  /** The table that a commit read, unless it is gone. */
  find(source: LoggedSource): Promise<LineageTable | undefined>;
  /** Every table that might have read another. */
  all(): Promise<LineageTable[]>;
}

interface Link {
  readonly from?: LineageTable;
  readonly to: LineageTable;
  readonly edge: Omit<LineageEdge, 'direction' | 'depth'>;
}

async function linksInto(job: Job, scope: LineageScope, to: LineageTable): Promise<Link[]> {
  const links = new Map<LineageTable | string, Link>();
  for (const { version, timestamp, operation, sources } of await sourcedCommits(job, to.log)) {
    for (const source of sources) {
      const from = source.id === undefined ? undefined : await scope.find(source);
      const key = from ?? `${source.id} ${source.location}`;
      const last = links.get(key)?.edge;
      const edge: Link['edge'] = {
        source: from?.label ?? source.name ?? source.location,
        sourceType: source.id === undefined ? 'files' : 'table',
        sourceLocation: from ? toUrl(from.log.location) : source.location,
        sourceVersion: source.version ?? null,
        target: to.label,
        targetLocation: toUrl(to.log.location),
        targetVersion: version,
        operation: operation ?? null,
        timestamp: timestampText(timestamp),
        numCommits: (last?.numCommits ?? 0) + Number(last?.targetVersion !== version),
        numFiles: source.numFiles,
        files: [...source.files],
      };
      links.set(key, { from, to, edge });
    }
  }
  return [...links.values()];
}

/** Breadth first, and from each table once, so that a cycle ends. */
async function walk(
  start: LineageTable,
  direction: LineageDirection,
  linksAt: (table: LineageTable) => Promise<readonly Link[]>,
): Promise<LineageEdge[]> {
  const edges: LineageEdge[] = [];
  const depths = new Map([[start, 1]]);
  for (const [table, depth] of depths) {
    for (const { from, to, edge } of await linksAt(table)) {
      edges.push({ direction, depth, ...edge });
      const next = direction === 'upstream' ? from : to;
      if (next && !depths.has(next)) depths.set(next, depth + 1);
    }
  }
  return edges;
}

/** What a table was made from and what was made from it, at any distance. */
export async function lineageOf(
  job: Job,
  scope: LineageScope,
  start: LineageTable,
  only?: LineageDirection,
): Promise<LineageEdge[]> {
  const known = new Map<LineageTable, Link[]>();
  const into = async (table: LineageTable): Promise<Link[]> => {
    if (!known.has(table)) known.set(table, await linksInto(job, scope, table));
    return known.get(table)!;
  };
  const upstream = only === 'downstream' ? [] : await walk(start, 'upstream', into);
  if (only === 'upstream') return upstream;
  // A table does not know who read it. A path outside the catalog is found through its own readers.
  const tables = new Set([start, ...(await scope.all())]);
  const outOf = new Map<LineageTable, Link[]>();
  for (const table of tables) {
    for (const link of await into(table)) {
      if (!link.from) continue;
      tables.add(link.from);
      if (!outOf.has(link.from)) outOf.set(link.from, []);
      outOf.get(link.from)!.push(link);
    }
  }
  return [
    ...upstream,
    ...(await walk(start, 'downstream', async (table) => outOf.get(table) ?? [])),
  ];
}
