import type { ScriptEntry, Statement } from '../../sql/statements/script.js';
import type { Handlers, Outcome } from '../outcome.js';
import { usesCluster } from '../session-state.js';
import type { StatementContext } from '../statement-context.js';
import { assertSupportedWhereAttached } from './attached.js';
import { CATALOG_HANDLERS } from './catalog.js';
import { DEFINITION_HANDLERS } from './definition.js';
import { INSERT_HANDLERS } from './insert.js';
import { INSPECTION_HANDLERS } from './inspection.js';
import { LOAD_HANDLERS } from './load.js';
import { MAINTENANCE_HANDLERS } from './maintenance.js';
import { QUERY_HANDLERS } from './query.js';
import { ROW_CHANGE_HANDLERS } from './row-changes.js';
import { TRANSACTION_HANDLERS } from './transaction.js';

const HANDLERS: Handlers<Statement> = {
  ...CATALOG_HANDLERS,
  ...DEFINITION_HANDLERS,
  ...INSERT_HANDLERS,
  ...INSPECTION_HANDLERS,
  ...LOAD_HANDLERS,
  ...MAINTENANCE_HANDLERS,
  ...QUERY_HANDLERS,
  ...ROW_CHANGE_HANDLERS,
  ...TRANSACTION_HANDLERS,
};

export async function runStatement(
  context: StatementContext,
  entry: ScriptEntry,
): Promise<Outcome> {
  const sent =
    usesCluster(context) &&
    (await (await import('../remote/statements.js')).runRemotely(context, entry));
  if (sent) return sent;
  const { statement } = entry;
  if (context.names.warehouse.attached)
    await assertSupportedWhereAttached(context.names, statement);
  const handler = HANDLERS[statement.kind] as (
    context: StatementContext,
    statement: Statement,
  ) => Promise<Outcome>;
  return handler(context, statement);
}
