import { diffTable } from '../../operations/diff.js';
import { checkOptions, invalidOptions } from '../option-checks.js';
import type { RunOptions } from '../options.js';
import type { Rows } from '../rows.js';
import { RUN_KEYS, tableVersionOf, timeTravelOf } from './arguments.js';
import type { VersionOrTime } from './arguments.js';
import type { Change } from './changes.js';
import type { TableHandle } from './handle.js';

export interface DiffOptions extends RunOptions {
  readonly from: VersionOrTime;
  /** By default, the version that the handle reads. It may be earlier than `from`. */
  readonly to?: VersionOrTime;
  /** The column or columns that identify a row. Its old and new values then show as an update. */
  readonly key?: string | readonly string[];
}

export type Difference<T> = T & Pick<Change<T>, '_change_type'>;

export function diffRows<T>(handle: TableHandle, options: DiffOptions): Rows<Difference<T>> {
  return handle.rows(options, (context, log) => {
    checkOptions('diff', options, ['from', 'to', 'key', ...RUN_KEYS]);
    const from = timeTravelOf(tableVersionOf(options.from));
    if (!from) throw invalidOptions('diff needs from, a version or a time.');
    return diffTable(context, log, {
      from,
      to: timeTravelOf(tableVersionOf(options.to)) ?? handle.reference.asOf,
      key: options.key === undefined ? undefined : [options.key].flat().map(String),
    });
  });
}
