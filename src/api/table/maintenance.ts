import type { WriteResult } from '../../log/transaction.js';
import { optimize } from '../../operations/optimize.js';
import type { RunOptions } from '../options.js';
import { checkOptions, columnSyntax, conditionSyntax, RUN_KEYS } from './arguments.js';
import type { TableHandle } from './handle.js';

export interface OptimizeOptions extends RunOptions {
  /** A condition on partition columns. */
  readonly where?: string;
  readonly zOrderBy?: readonly string[];
  /** Also reclusters files that were clustered by other columns. */
  readonly full?: boolean;
  /** In bytes. Default: the table's `delta.targetFileSize`. */
  readonly targetSize?: number;
}

export function optimizeTable(handle: TableHandle, options: OptimizeOptions): Promise<WriteResult> {
  checkOptions('optimize', options, ['where', 'zOrderBy', 'full', 'targetSize', ...RUN_KEYS]);
  return handle.write(options, {}, (context, log) =>
    optimize(context, log, {
      ...options,
      where: conditionSyntax(options.where, options.params),
      zOrderBy: options.zOrderBy?.map(
        (name) => columnSyntax(name, handle.definition.schema.fields).parts,
      ),
    }),
  );
}
