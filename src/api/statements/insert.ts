import { appendLiterals } from '../../operations/insert-literals.js';
import { insert } from '../../operations/insert.js';
import type { InsertStatement } from '../../sql/statements/insert.js';
import { countsOutcome } from '../outcome.js';
import type { Handlers } from '../outcome.js';

export const INSERT_HANDLERS: Handlers<InsertStatement> = {
  async insert(context, statement) {
    const { log } = await context.names.table(statement.table);
    const small = statement.overwrite
      ? undefined
      : await appendLiterals(context, await context.begin(log), statement);
    const result = small ?? (await insert(context, log, statement));
    const rows = result.metrics.numOutputRows;
    return countsOutcome(result, { num_affected_rows: rows, num_inserted_rows: rows });
  },
};
