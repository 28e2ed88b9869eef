import { describeLineage } from '../../catalog/lineage.js';
import { SiltError } from '../../errors.js';
import type { LineageDirection, LineageEdge } from '../../operations/lineage.js';
import type { RunOptions } from '../options.js';
import { checkOptions, RUN_KEYS } from './arguments.js';
import type { TableHandle } from './handle.js';

export interface LineageOptions extends RunOptions {
  /** By default, both. */
  readonly direction?: LineageDirection;
}

export function tableLineage(handle: TableHandle, options: LineageOptions): Promise<LineageEdge[]> {
  checkOptions('lineage', options, ['direction', ...RUN_KEYS]);
  const { direction } = options;
  if (![undefined, 'upstream', 'downstream'].includes(direction))
    throw new SiltError(
      'INVALID_OPTIONS',
      `A direction is 'upstream' or 'downstream', not ${direction}.`,
    );
  return handle.read(options, ({ job, names }, log) =>
    describeLineage(job, names.warehouse, log, direction),
  );
}
