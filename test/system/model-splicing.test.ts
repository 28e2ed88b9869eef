import { expect, test } from 'vitest';
import { scratchLake } from '../support/lake.js';
import { History, sorted } from '../changes/model.js';

const SEEDS = Number(process.env.SILT_MODEL_SEEDS ?? 1);
/** A little more than one row group. */
const ROWS = 125_000;

// These seeds have no deletion vectors or row tracking, under which nothing is spliced.
test.each(Array.from({ length: SEEDS }, (_, index) => 2 + index * 24))(
  'random changes from seed %i to a file that is large enough to splice match the model',
  async (seed) => {
    const { sql, values } = await scratchLake();
    const history = new History(seed, 'items');
    const script = [history.creation, history.load(ROWS).sql];
    await sql(script.join(';'));
    for (const verbs of [
      ['update', 'alter', 'merge'],
      ['update', 'delete', 'merge'],
    ]) {
      const statements = verbs.map((verb) => history[verb]().sql);
      script.push(...statements);
      await sql(statements.join(';'));
      const rows = sorted(await values(`SELECT ${History.selection(history)} FROM items`));
      expect(
        rows.join() === sorted(history.rows.map(History.flat)).join(),
        script.join(';\n'),
      ).toBe(true);
    }
  },
);
