import { fork } from 'node:child_process';
import { once } from 'node:events';
import { DeltaTable, Lakehouse } from '../../src/index.js';
import type { Trial, Workload } from '../workload.js';

const BATCH_ROWS = 10;

function batch(number: number): { id: number; name: string; amount: number }[] {
  return Array.from({ length: BATCH_ROWS }, (_, row) => {
    const id = number * BATCH_ROWS + row;
    return { id, name: `item ${id}`, amount: id / 4 };
  });
}

async function prepare({ folder }: Trial): Promise<void> {
  await DeltaTable.create(`${folder}/t`, { schema: 'id BIGINT, name STRING, amount DOUBLE' });
}

async function answer(folder: string): Promise<unknown> {
  const lake = await Lakehouse.open(folder);
  return Object.values((await lake.sql('SELECT count(*), sum(id) FROM delta.`dbfs:/t`')).rows[0]!);
}

/** `width` loops share `count` appends. */
function appending(
  count: number,
  width: number,
  open: (folder: string) => Promise<(number: number) => Promise<unknown>>,
) {
  return async ({ folder, scale, time }: Trial): Promise<unknown> => {
    const append = await open(folder);
    let next = 0;
    const loop = async (): Promise<void> => {
      while (next < Math.ceil(count * scale)) await append(next++);
    };
    await time(() => Promise.all(Array.from({ length: width }, loop)));
    return answer(folder);
  };
}

async function byLibrary(folder: string): Promise<(number: number) => Promise<unknown>> {
  const table = await DeltaTable.open(`${folder}/t`);
  return (number) => table.append(batch(number));
}

async function bySql(folder: string): Promise<(number: number) => Promise<unknown>> {
  const lake = await Lakehouse.open(folder);
  return (number) =>
    lake.sql(
      `INSERT INTO delta.\`dbfs:/t\` VALUES ${batch(number)
        .map(({ id, name, amount }) => `(${id}, '${name}', ${amount})`)
        .join()}`,
    );
}

const PROCESSES = 8;
const APPENDS_EACH = 50;

/** Runs again in each child, which opens the table, says so, and appends when told. */
async function inProcesses({ folder, scale, time }: Trial): Promise<unknown> {
  const each = Math.ceil(APPENDS_EACH * scale);
  if (process.env.WRITER) {
    const append = await byLibrary(folder);
    process.send!('ready');
    await once(process, 'message');
    for (let number = 0; number < each; number++)
      await append(Number(process.env.WRITER) * each + number);
    process.exit();
  }
  const writers = Array.from({ length: PROCESSES }, (_, index) =>
    fork(process.argv[1]!, process.argv.slice(2), {
      env: { ...process.env, WRITER: String(index) },
    }),
  );
  await Promise.all(writers.map((writer) => once(writer, 'message')));
  await time(() => Promise.all(writers.map((writer) => writer.send('go') && once(writer, 'exit'))));
  return answer(folder);
}

export default [
  {
    name: 'append',
    title: '1,000 appends of 10 rows, one writer',
    goals: { 'delta-rs': 5 },
    prepare,
    contenders: {
      silt: appending(1000, 1, byLibrary),
      'silt sql': appending(1000, 1, bySql),
      'delta-rs': 'one_writer',
    },
  },
  {
    name: 'append-concurrent',
    title: '256 appends of 10 rows, 64 calls at a time',
    goals: { 'delta-rs': 20 },
    prepare,
    contenders: {
      silt: appending(256, 64, byLibrary),
      'silt sql': appending(256, 64, bySql),
      'delta-rs': 'threads',
    },
  },
  {
    name: 'append-processes',
    title: '8 processes of 50 appends each (memory is not comparable)',
    goals: { 'delta-rs': 3 },
    prepare,
    contenders: { silt: inProcesses, 'delta-rs': 'processes' },
  },
] satisfies Workload[];
