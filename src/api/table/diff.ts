import { SiltError } from '../../errors.js';
import { diffTable } from '../../operations/diff.js';
import type { TimeTravelSyntax } from '../../sql/syntax.js';
import type { RunOptions } from '../options.js';
import type { Rows } from '../rows.js';
import { checkOptions, RUN_KEYS, timeTravelOf } from './arguments.js';
import type { Change } from './changes.js';
import type { TableHandle } from './handle.js';

/** A number is a version, and a string or `Date` a time. */
export type VersionOrTime = number | bigint | string | Date;

export interface DiffOptions extends RunOptions {
  readonly from: VersionOrTime;
  /** By default, the version that the handle reads. It may be earlier than `from`. */
  readonly to?: VersionOrTime;
  /** The column or columns that identify a row. Its old and new values then show as an update. */
  readonly key?: string | readonly string[];
}

export type Difference<T> = T & Pick<Change<T>, '_change_type'>;

function boundOf(bound: VersionOrTime | undefined): TimeTravelSyntax | undefined {
  return timeTravelOf(
    typeof bound === 'string' || bound instanceof Date ? { timestamp: bound } : { version: bound },
  );
}

export function diffRows<T>(handle: TableHandle, options: DiffOptions): Rows<Difference<T>> {
  return handle.rows(options, (context, log) => {
    checkOptions('diff', options, ['from', 'to', 'key', ...RUN_KEYS]);
    const from = boundOf(options.from);
    if (!from) throw new SiltError('INVALID_OPTIONS', 'diff needs from, a version or a time.');
    return diffTable(context, log, {
      from,
      to: boundOf(options.to) ?? handle.reference.asOf,
      key: options.key === undefined ? undefined : [options.key].flat().map(String),
    });
  });
}
