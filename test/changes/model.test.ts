import { expect, test } from 'vitest';
import { scratchLake } from '../support/lake.js';
import { History, sorted } from './model.js';

const SEEDS = Number(process.env.SILT_MODEL_SEEDS ?? 8);
const STEPS = 14;

function expectNetChange(feed, before, after) {
  const ofType = (type) => feed.filter((row) => row[0] === type).map((row) => row.slice(1));
  expect(sorted([...before.map(History.flat), ...ofType('insert')])).toEqual(
    sorted([...after.map(History.flat), ...ofType('delete')]),
  );
}

test.each(Array.from({ length: SEEDS }, (_, seed) => seed))(
  'a random history from seed %i matches the model',
  async (seed) => {
    const { sql, values } = await scratchLake();
    const history = new History(seed, 'items');
    const has = (feature) => history.features.includes(feature);
    const script = [history.creation];
    await sql(history.creation);
    const versions = [0];
    const rowIds = new Map();

    for (let step = 1; step <= STEPS; step++) {
      const before = history.rows;
      const { sql: written, source, changes } = history.step((earlier) => versions[earlier]);
      // A source that is a table is read again, where any other is stored.
      const statement =
        source && step % 2
          ? `CREATE OR REPLACE TABLE source AS ${source}; ${written.replace(`(${source})`, 'source')}`
          : written;
      script.push(statement);
      const said = script.join(';\n');
      await sql(statement);
      const version = Number((await sql('DESCRIBE HISTORY items LIMIT 1'))[0].version);
      versions.push(version);

      if (has('feed') && version > versions[step - 1]) {
        const feed = await values(
          `SELECT _change_type, ${History.selection(history)} FROM table_changes('items', ${version}, ${version})`,
        );
        if (changes)
          expect(sorted(feed), said).toEqual(
            sorted(changes.map(([type, row]) => [type, ...History.flat(row)])),
          );
        else expectNetChange(feed, before, history.rows);
      }
      if (has('tracking')) {
        const tracked = await values(
          'SELECT id, _metadata.row_id, _metadata.row_commit_version FROM items',
        );
        for (const { id, born } of history.rows)
          if (!rowIds.has(born)) rowIds.set(born, tracked.find((row) => row[0] === id)?.[1]);
        expect(new Set(rowIds.values()).size, said).toBe(rowIds.size);
        expect(sorted(tracked), said).toEqual(
          sorted(
            history.rows.map(({ id, born, changed }) => [id, rowIds.get(born), versions[changed]]),
          ),
        );
      }
    }
    for (const [step, state] of history.states.entries()) {
      const rows = await values(
        `SELECT ${History.selection(state)} FROM items VERSION AS OF ${versions[step]}`,
      );
      expect(sorted(rows), script.slice(0, step + 1).join(';\n')).toEqual(
        sorted(state.rows.map(History.flat)),
      );
    }
  },
);
