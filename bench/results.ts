import { readFileSync } from 'node:fs';
import type { Row } from './rows.js';
import type { Peer } from './workload.js';

/** The medians of one contender's runs. */
export interface Figures {
  readonly seconds: number;
  readonly peakBytes: number;
  readonly writtenBytes: number;
  readonly runs: number;
}

export interface Result {
  readonly size: number;
  /** The ways into Silt, and then the peers. Ratios are of the first. */
  readonly contenders: Readonly<Record<string, Figures>>;
}

/** By the name of the row. */
export type Results = Record<string, Result>;

export type MeasuredRow = Row & { readonly result: Result };

/** A later file's result for a row replaces an earlier one's. */
export function readResults(files: readonly string[]): Results {
  return Object.assign({}, ...files.map((file) => JSON.parse(readFileSync(file, 'utf8'))));
}

export function ourFigures({ result }: MeasuredRow): Figures {
  return Object.values(result.contenders)[0]!;
}

export function sizeText({ workload, result }: MeasuredRow): string {
  return workload.data.describe(result.size);
}

export interface Comparison {
  readonly peer: Peer;
  readonly ours: Figures;
  readonly theirs: Figures;
  /** How many times as fast Silt is. */
  readonly ratio: number;
  readonly goal?: number;
}

export function comparisonsOf(row: MeasuredRow): Comparison[] {
  const { peers = {}, goals } = row.workload;
  return (Object.keys(peers) as Peer[]).map((peer) => {
    const [ours, theirs] = [ourFigures(row), row.result.contenders[peer]!];
    return { peer, ours, theirs, ratio: theirs.seconds / ours.seconds, goal: goals?.[peer] };
  });
}

export function missesGoal({ ratio, goal = 0 }: Comparison): boolean {
  return ratio < goal;
}

export function timeText(seconds: number): string {
  if (seconds >= 1) return `${seconds.toFixed(2)} s`;
  return `${(seconds * 1000).toFixed(seconds < 0.01 ? 1 : 0)} ms`;
}

export function megabytes(bytes: number): string {
  return (bytes / 1e6).toFixed(bytes > 0 && bytes < 1e7 ? 1 : 0);
}

/** Rounded down, so that a miss never reads as the goal. */
export function ratioText(ratio: number): string {
  const unit = ratio < 1 ? 100 : ratio < 10 ? 10 : 1;
  return `${Math.floor(ratio * unit) / unit}x`;
}
