import type { QueryStatement } from '../../sql/statements/query.js';
import type { Handlers } from '../outcome.js';

export const QUERY_HANDLERS: Handlers<QueryStatement> = {
  query: async ({ analyzer }, { query }) => ({ plan: await analyzer.query(query) }),
};
