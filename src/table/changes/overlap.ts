import type { Job } from '../../engine/job.js';
import { ROW_GROUP_ROWS } from '../../engine/parquet/write.js';

/**
 * Whether writes of about this many rows gain from running at once. A larger one keeps the cores
 * busy by itself, and under a memory limit each may need all that there is.
 */
export function suitsOverlap({ engine }: Job, rows: number): boolean {
  return engine.options.memoryLimit === undefined && rows <= 2 * ROW_GROUP_ROWS;
}
