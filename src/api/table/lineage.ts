import { describeLineage } from '../../catalog/lineage.js';
import type { LineageDirection, LineageEdge } from '../../operations/lineage.js';
import { checkOptions } from '../option-checks.js';
import type { RunOptions } from '../options.js';
import { RUN_KEYS } from './arguments.js';
import type { TableHandle } from './handle.js';

export interface LineageOptions extends RunOptions {
  /** By default, both. */
  readonly direction?: LineageDirection;
}

export function tableLineage(handle: TableHandle, options: LineageOptions): Promise<LineageEdge[]> {
  checkOptions('lineage', options, ['direction', ...RUN_KEYS]);
  return handle.read(options, ({ job, names }, log) =>
    describeLineage(job, names.warehouse, log, options.direction),
  );
}
