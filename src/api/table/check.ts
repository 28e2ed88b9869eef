import { checkTable } from '../../operations/check.js';
import type { CheckResult } from '../../operations/check.js';
import type { TableName } from '../../sql/syntax.js';
import { checkOptions } from '../option-checks.js';
import type { RunOptions } from '../options.js';
import { perform } from '../runner.js';
import type { Caller } from '../session-state.js';
import { RUN_KEYS } from './arguments.js';

/** It needs no handle, since a damaged table may not open. */
export function checkNamed(
  caller: Caller,
  name: TableName,
  options: RunOptions,
): Promise<CheckResult> {
  checkOptions('check', options, RUN_KEYS);
  return perform(caller, options, {
    run: async (context) => checkTable(context, (await context.names.table(name)).log),
    onlyReads: true,
  });
}
