import type { Workload } from './workload.js';

/** The figures of one contender's median run. */
export interface Figures {
  readonly seconds: number;
  readonly peakBytes: number;
  readonly writtenBytes: number;
  /** How many runs it is the median of. */
  readonly runs: number;
}

/** `--output` writes a list of these. */
export interface Result extends Pick<Workload, 'name' | 'title' | 'goals'> {
  /** Ratios are to the first. */
  readonly contenders: Readonly<Record<string, Figures>>;
}

export interface Comparison {
  readonly peer: string;
  readonly ours: Figures;
  readonly theirs: Figures;
  /** How many times faster Silt is. */
  readonly ratio: number;
  readonly goal: number;
}

export function comparisonsOf({ contenders, goals }: Result): Comparison[] {
  const ours = Object.values(contenders)[0]!;
  return Object.entries(goals).map(([peer, goal]) => {
    const theirs = contenders[peer]!;
    return { peer, ours, theirs, ratio: theirs.seconds / ours.seconds, goal };
  });
}

export function timeText(seconds: number): string {
  return seconds < 1 ? `${Math.round(seconds * 1000)} ms` : `${seconds.toFixed(2)} s`;
}

export function megabytes(bytes: number): string {
  return (bytes / 1e6).toFixed(bytes > 0 && bytes < 1e7 ? 1 : 0);
}

/** Rounded down, so that a miss never reads as the goal. */
export function ratioText(ratio: number): string {
  const unit = ratio < 1 ? 100 : ratio < 10 ? 10 : 1;
  return `${Math.floor(ratio * unit) / unit}x`;
}
