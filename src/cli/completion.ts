import type { Lakehouse } from '../api/lakehouse.js';
import { FUNCTIONS } from '../engine/functions/registry.js';

const KEYWORDS =
  `ALTER AND BEGIN BETWEEN BY CASE CATALOG CATALOGS CLONE CLUSTER COLUMN COMMENT COMMIT CONSTRAINT CREATE DELETE DESCRIBE DETAIL
  DISTINCT DROP ELSE END EXISTS EXPLAIN EXTENDED FROM GROUP HAVING HISTORY INSERT INTO JOIN LEFT LIKE LIMIT LOCATION MATCHED MERGE NOT NULL OPTIMIZE
  ORDER OVERWRITE PARTITIONED REPLACE RESTORE ROLLBACK SCHEMA SCHEMAS SELECT SET SHOW TABLE TABLES TBLPROPERTIES THEN TIMESTAMP UNION UPDATE USE USING
  VACUUM VALUES VERSION VIEW WHEN WHERE WITH ZORDER`.split(/\s+/);

/** Tables, and the columns of those that the statement mentions. */
async function namesFor(lake: Lakehouse, statement: string): Promise<string[]> {
  const tables = (await lake.sql<{ tableName: string }>('SHOW TABLES')).rows.map(
    ({ tableName }) => tableName,
  );
  const words = new Set(statement.toLowerCase().split(/[^\p{L}\p{N}_]+/u));
  const names = [...tables];
  for (const table of tables.filter((name) => words.has(name))) {
    const { rows } = await lake.sql<{ col_name: string }>('SHOW COLUMNS IN IDENTIFIER(:table)', {
      params: { table },
    });
    names.push(...rows.map((row) => row.col_name).filter((name) => /^\w+$/.test(name)));
  }
  return names;
}

/** The ways to finish the last word of a statement, and that word. Keywords follow the case typed. */
export async function complete(lake: Lakehouse, statement: string): Promise<[string[], string]> {
  const word = /\w*$/.exec(statement)![0];
  // A table that cannot be read must not break typing.
  const names = await namesFor(lake, statement).catch(() => []);
  const keywords =
    word === word.toLowerCase() ? KEYWORDS.map((keyword) => keyword.toLowerCase()) : KEYWORDS;
  const candidates = word ? [...names, ...keywords, ...FUNCTIONS.names] : names;
  return [[...new Set(candidates)].filter((candidate) => candidate.startsWith(word)).sort(), word];
}
