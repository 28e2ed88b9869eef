import { execFileSync } from 'node:child_process';
import { DeltaTable, Lakehouse } from '../../src/index.js';
import type { Trial, Workload } from '../workload.js';

const SCHEMA =
  'id BIGINT, quantity INT, price DOUBLE, paid BOOLEAN, city STRING, note STRING, day DATE, at TIMESTAMP';

async function createEmpty({ folder }: Trial): Promise<void> {
  await DeltaTable.create(`${folder}/t`, { schema: SCHEMA });
}

async function fill({ folder }: Trial, rows: number, commits: number): Promise<void> {
  const lake = await Lakehouse.open(folder);
  await lake.sql(`CREATE TABLE delta.\`dbfs:/t\` (${SCHEMA})`);
  for (let commit = 0; commit < commits; commit++) {
    await lake.sql(`INSERT INTO delta.\`dbfs:/t\` SELECT id, id % 100, id / 8, id % 2 = 0, 'city ' || id % 50, 'a note about order ' || id,
      date_add(DATE'2024-01-01', CAST(id % 365 AS INT)), timestamp_seconds(1700000000 + id) FROM range(${rows * commit}, ${rows * (commit + 1)})`);
  }
}

const millionRows = (trial: Trial): Promise<void> => fill(trial, Math.ceil(1e6 * trial.scale), 1);
const fewCommits = (trial: Trial): Promise<void> => fill(trial, 1000, 25);

function noteLengths(rows: readonly { readonly note?: unknown }[]): number {
  return rows.reduce((sum, { note }) => sum + (note as string).length, 0);
}

function oneShot(
  name: string,
  title: string,
  sql: string,
  read: (rows: Record<string, unknown>[]) => unknown,
): Workload {
  const silt = ({ folder, time }: Trial): Promise<unknown> =>
    time(async () =>
      read(
        JSON.parse(
          execFileSync(
            process.execPath,
            ['dist/cli.js', 'sql', '-w', folder, '-f', 'json', '-e', sql],
            { encoding: 'utf8' },
          ),
        ),
      ),
    );
  return {
    name: `command-${name}`,
    title: `One-shot command: ${title} (memory is not comparable)`,
    goals: { 'delta-rs': 2 },
    prepare: fewCommits,
    contenders: { silt, 'delta-rs': `${name}_command` },
  };
}

export default [
  {
    name: 'from-objects',
    title: '1M objects of 8 columns into a table',
    goals: { 'delta-rs': 2 },
    prepare: createEmpty,
    contenders: {
      async silt({ folder, scale, time }) {
        const rows = Array.from({ length: Math.ceil(1e6 * scale) }, (_, id) => ({
          id,
          quantity: id % 100,
          price: id / 8,
          paid: id % 2 === 0,
          city: `city ${id % 50}`,
          note: `a note about order ${id}`,
          day: new Date(Date.UTC(2024, 0, 1 + (id % 365))),
          at: new Date((1700000000 + id) * 1000),
        }));
        const table = await DeltaTable.open(`${folder}/t`);
        await time(() => table.append(rows));
        return table.count({ where: 'paid' });
      },
      'delta-rs': 'from_dicts',
    },
  },
  {
    name: 'to-objects',
    title: '1M rows of 8 columns to objects',
    goals: { 'delta-rs': 2 },
    prepare: millionRows,
    contenders: {
      async silt({ folder, time }) {
        const table = await DeltaTable.open<{ note: string }>(`${folder}/t`);
        return noteLengths(await time(() => table.scan().toArray()));
      },
      async 'silt sql'({ folder, time }) {
        const lake = await Lakehouse.open(folder);
        return noteLengths((await time(() => lake.sql('SELECT * FROM delta.`dbfs:/t`'))).rows);
      },
      'delta-rs': 'to_dicts',
    },
  },
  {
    name: 'to-arrow',
    title: '1M rows of 8 columns to Arrow',
    goals: { 'delta-rs': 0.5 },
    prepare: millionRows,
    contenders: {
      async silt({ folder, time }) {
        const table = await DeltaTable.open(`${folder}/t`);
        await table.scan({ limit: 1 }).toArrow();
        const notes = (await time(() => table.scan().toArrow())).getChild('note')!;
        return [...notes].reduce((sum: number, note: string) => sum + note.length, 0);
      },
      'delta-rs': 'to_arrow',
    },
  },
  oneShot('history', 'history', 'DESCRIBE HISTORY delta.`dbfs:/t`', (rows) => rows.length),
  oneShot('count', 'a count', 'SELECT count(*) AS n FROM delta.`dbfs:/t`', ([row]) => row!.n),
  oneShot(
    'insert',
    'a one-row insert',
    "INSERT INTO delta.`dbfs:/t` (id, city) VALUES (1, 'Oslo')",
    ([row]) => row!.num_inserted_rows,
  ),
] satisfies Workload[];
