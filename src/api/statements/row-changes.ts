import type { DeltaLog } from '../../log/delta-log.js';
import { deleteFrom, truncate } from '../../operations/delete.js';
import { merge } from '../../operations/merge.js';
import { update } from '../../operations/update.js';
import type { RowChangeStatement } from '../../sql/statements/row-changes.js';
import { countsOutcome, NO_RESULT } from '../outcome.js';
import type { Handlers } from '../outcome.js';
import type { StatementContext } from '../statement-context.js';

async function targetOf(
  context: StatementContext,
  { table, alias }: RowChangeStatement,
): Promise<{ log: DeltaLog; qualifier: readonly string[] }> {
  const { log, name } = await context.names.table(table);
  return { log, qualifier: alias ? [alias] : (name ?? table.parts) };
}

export const ROW_CHANGE_HANDLERS: Handlers<RowChangeStatement> = {
  async update(context, statement) {
    const { log, qualifier } = await targetOf(context, statement);
    const result = await update(context, log, { ...statement, qualifier });
    return countsOutcome(result, { num_affected_rows: result.metrics.numUpdatedRows });
  },

  async delete(context, statement) {
    const { log, qualifier } = await targetOf(context, statement);
    const result = await deleteFrom(context, log, { ...statement, qualifier });
    return countsOutcome(result, { num_affected_rows: result.metrics.numDeletedRows });
  },

  async truncate(context, statement) {
    const { log } = await targetOf(context, statement);
    return { ...NO_RESULT, write: await truncate(context, log) };
  },

  async merge(context, statement) {
    const { log, qualifier } = await targetOf(context, statement);
    const result = await merge(context, log, {
      ...statement,
      qualifier,
      source: () => context.analyzer.relation(statement.source),
    });
    const {
      numTargetRowsUpdated = 0,
      numTargetRowsDeleted = 0,
      numTargetRowsInserted = 0,
    } = result.metrics;
    return countsOutcome(result, {
      num_affected_rows: numTargetRowsUpdated + numTargetRowsDeleted + numTargetRowsInserted,
      num_updated_rows: numTargetRowsUpdated,
      num_deleted_rows: numTargetRowsDeleted,
      num_inserted_rows: numTargetRowsInserted,
    });
  },
};
