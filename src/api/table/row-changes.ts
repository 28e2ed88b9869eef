import type { WriteResult } from '../../log/transaction.js';
import { deleteFrom } from '../../operations/delete.js';
import { update } from '../../operations/update.js';
import { checkOptions, invalidOptions } from '../option-checks.js';
import type { WriteOptions } from '../options.js';
import type { RowInput } from '../row-source.js';
import { assignmentsOf, conditionSyntax, WRITE_KEYS } from './arguments.js';
import type { TableHandle } from './handle.js';
import { valueAssignmentsOf } from './plain-values.js';
import type { FilterOptions } from './reading.js';

export interface DeleteOptions extends FilterOptions, WriteOptions {}

export interface UpdateOptions<T> extends DeleteOptions {
  /** SQL expressions by column, such as `{ total: 'total * 1.1' }`. */
  readonly set?: Readonly<Record<string, string>>;
  /** Plain values by column, such as `{ status: 'paid' }`. */
  readonly values?: RowInput<T>;
}

export function updateRows<T>(
  handle: TableHandle,
  options: UpdateOptions<T>,
): Promise<WriteResult> {
  checkOptions('update', options, ['set', 'values', 'where', ...WRITE_KEYS]);
  const { set = {}, values = {}, where, params } = options;
  return handle.write(options, { transactional: true }, (context, log) => {
    const assignments = [
      ...assignmentsOf(set, handle.definition.schema.fields, params),
      ...valueAssignmentsOf(values, handle.definition.schema),
    ];
    if (assignments.length === 0)
      throw invalidOptions('update needs set, with SQL expressions, or values, with plain ones.');
    return update(context, log, {
      qualifier: handle.qualifier,
      where: conditionSyntax(where, params),
      assignments,
    });
  });
}

export function deleteRows(handle: TableHandle, options: DeleteOptions): Promise<WriteResult> {
  checkOptions('delete', options, ['where', ...WRITE_KEYS]);
  return handle.write(options, { transactional: true }, (context, log) =>
    deleteFrom(context, log, {
      qualifier: handle.qualifier,
      where: conditionSyntax(options.where, options.params),
    }),
  );
}
