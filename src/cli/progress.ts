import type { Progress } from '../engine/job.js';

const BAR_WIDTH = 30;
const QUIET_MILLISECONDS = 500;

/** A bar on standard error, if that is a terminal and the work takes a while. */
export class ProgressBar {
  private startedAt = Date.now();
  private isShown = false;

  readonly update = ({ fraction }: Progress): void => {
    const elapsed = Date.now() - this.startedAt;
    if (!process.stderr.isTTY || elapsed < QUIET_MILLISECONDS) return;
    const bar = '█'.repeat(Math.round(Math.min(fraction, 1) * BAR_WIDTH)).padEnd(BAR_WIDTH, '░');
    process.stderr.write(
      `\r${bar} ${Math.floor(fraction * 100)}%  ${(elapsed / 1000).toFixed(0)}s\x1b[K`,
    );
    this.isShown = true;
  };

  /** Call before printing anything else. */
  readonly clear = (): void => {
    if (this.isShown) process.stderr.write('\r\x1b[K');
    this.isShown = false;
    this.startedAt = Date.now();
  };
}
