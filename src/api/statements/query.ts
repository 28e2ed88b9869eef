import { explain } from '../../operations/explain.js';
import { STRING } from '../../protocol/types.js';
import type { QueryStatement } from '../../sql/statements/query.js';
import { countedFromLog } from '../../table/count.js';
import { rowsOutcome } from '../outcome.js';
import type { Handlers } from '../outcome.js';

export const QUERY_HANDLERS: Handlers<QueryStatement> = {
  query: async ({ analyzer }, { query }) => ({
    plan: await countedFromLog(await analyzer.query(query)),
  }),
  async explain({ analyzer, job, names }, { query, mode, write }) {
    const command = write && {
      name: write.command,
      summary: ((await names.table(write.table)).name ?? write.table.parts).join('.'),
    };
    const text = await explain(job, await analyzer.query(query), mode, { parsed: query, command });
    return rowsOutcome({ plan: STRING }, [[text]]);
  },
};
