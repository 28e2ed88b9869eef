import { updateOrDelete } from '../../operations/row-changes.js';
import type { RowChangeStatement } from '../../sql/statements/row-changes.js';
import { countsOutcome } from '../outcome.js';
import type { Handlers } from '../outcome.js';

export const ROW_CHANGE_HANDLERS: Handlers<RowChangeStatement> = {
  async changeRows(context, statement) {
    const { log, name } = await context.names.table(statement.table);
    const result = await updateOrDelete(context, log, {
      ...statement,
      qualifier: statement.alias ? [statement.alias] : (name ?? statement.table.parts),
    });
    return countsOutcome(result, {
      num_affected_rows: result.metrics.numUpdatedRows ?? result.metrics.numDeletedRows,
    });
  },
};
