import { expect, test } from 'vitest';
import { QUERIES, tableQueries } from '../../bench/tpch/data.js';
import { scratchLake } from '../support/lake.js';
import { siltAnswer, sparkAnswers } from './support/peers.js';

test('the 22 TPC-H query shapes give the same names, types and rows as Spark on the same tables', async () => {
  const { lake, locationOf } = await scratchLake();
  const views = [];
  for (const [table, query] of Object.entries(tableQueries(0.005))) {
    await lake.sql(`CREATE TABLE ${table} AS ${query}`);
    views.push(
      `CREATE TEMPORARY VIEW ${table} AS SELECT * FROM delta.\`${await locationOf(table)}\``,
    );
  }
  const answers = (await sparkAnswers([...views, ...QUERIES])).slice(views.length);
  expect(answers).toHaveLength(22);
  for (const [index, query] of QUERIES.entries()) {
    const { names, types, rows, message } = answers[index];
    expect
      .soft(rows?.[0]?.[0] ?? null, `query ${index + 1} finds rows ${message ?? ''}`)
      .not.toBeNull();
    expect
      .soft(await siltAnswer(lake, query), `query ${index + 1}`)
      .toEqual({ names, types, rows });
  }
}, 300_000);
