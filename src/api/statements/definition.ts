import { createTable } from '../../operations/create.js';
import type { DefinitionStatement } from '../../sql/statements/definition.js';
import { defineTable } from '../define-table.js';
import { NO_RESULT } from '../outcome.js';
import type { Handlers } from '../outcome.js';

export const DEFINITION_HANDLERS: Handlers<DefinitionStatement> = {
  async createTable(context, statement) {
    const { columns, query, replace } = statement;
    await defineTable(context, statement, async ({ log, managed }) => {
      const adopts = !columns && !query && !replace && (await context.begin(log)).snapshot.exists;
      if (!adopts)
        await createTable(context, log, {
          ...statement,
          isManaged: managed,
          rows: query && (await context.analyzer.query(query)),
        });
    });
    return NO_RESULT;
  },
};
