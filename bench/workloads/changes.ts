// UPDATE, DELETE and MERGE.
import assert from 'node:assert/strict';
import { JARS } from '../../test/interop/support/install.js';
import { ONE_PERCENT, ORDERS, SOURCES } from '../data/orders.js';
import type { Orders, Spread } from '../data/orders.js';
import { onLake, script, tableAt } from '../silt.js';
import { weighing } from '../workload.js';
import type { Data, Job, PythonCall, Workload } from '../workload.js';
import { changing, WARM_UP } from './operation.js';
import type { Operation } from './operation.js';

type Method = 'copy-on-write' | 'deletion vectors';

const ENABLE_VECTORS = `ALTER TABLE ${ORDERS} SET TBLPROPERTIES ('delta.enableDeletionVectors' = 'true')`;

function updating(name: string, title: string, data: Data, where?: (job: Job) => string): Workload {
  const set = { quantity: 'quantity + 1' };
  const operation: Operation = {
    sql: (job) =>
      `UPDATE ${ORDERS} SET quantity = ${set.quantity} ${where ? `WHERE ${where(job)}` : ''}`,
    library: (orders, job) => orders.update({ set, ...(where && { where: where(job) }) }),
    deltaRs: {
      python: 'delta_rs.update',
      args: (job) => ({ updates: set, predicate: where?.(job) }),
    },
  };
  return { name, title, data, ...changing(operation, 5) };
}

export function updatingColumn(data: Data): Workload {
  return updating('update-column', 'UPDATE one column of every row', data);
}

function onSpark({ sql }: Operation): PythonCall {
  return {
    python: 'delta_spark.change',
    staysWarm: true,
    args: (job) => ({
      jars: JARS,
      statements: [ENABLE_VECTORS, WARM_UP, sql(job)].map((text) =>
        text.replaceAll('dbfs:', job.folder),
      ),
    }),
  };
}

/** delta-rs writes no deletion vectors, so it always rewrites the files. */
function changingOnePercent(
  verb: string,
  which: string,
  method: Method,
  data: Data,
  operation: Operation,
): Workload {
  const name = `${verb.toLowerCase()}-${which}`;
  const title = `${verb} 1%, ${which}, ${method}`;
  if (method === 'copy-on-write') return { name, title, data, ...changing(operation, 3) };
  const work = changing({ ...operation, setup: [ENABLE_VECTORS] }, 10);
  return {
    name: `${name}-vectors`,
    title,
    data,
    ...work,
    peers: { ...work.peers, Spark: onSpark(operation) },
    goals: { ...work.goals, Spark: 10 },
  };
}

export function deleting(data: Data, spread: Spread, method: Method): Workload {
  const where = ({ size }: Job): string => ONE_PERCENT[spread](size).where('id');
  return changingOnePercent('DELETE', spread, method, data, {
    sql: (job) => `DELETE FROM ${ORDERS} WHERE ${where(job)}`,
    library: (orders, job) => orders.delete(where(job)),
    deltaRs: { python: 'delta_rs.delete', args: (job) => ({ predicate: where(job) }) },
  });
}

const SAME_ID = 't.id = s.id';

function upsertFrom(source: string): string {
  return `MERGE INTO ${ORDERS} t USING ${tableAt(source)} s ON ${SAME_ID} WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *`;
}

export function merging(data: Data, source: keyof typeof SOURCES, method: Method): Workload {
  // The docs of delta-rs advise a predicate that prunes the target. Silt and Spark are given none.
  const predicate = ({ size }: Job): string =>
    source === 'clustered'
      ? `${SAME_ID} AND ${ONE_PERCENT.clustered(size).where('t.id')}`
      : SAME_ID;
  return changingOnePercent('MERGE', source, method, data, {
    sql: () => upsertFrom(source),
    library: async (orders, _, lake) =>
      orders
        .merge((await lake.table(tableAt(source))).scan(), { on: SAME_ID })
        .whenMatchedUpdateAll()
        .whenNotMatchedInsertAll()
        .execute(),
    deltaRs: { python: 'delta_rs.upsert', args: (job) => ({ source, predicate: predicate(job) }) },
  });
}

export function changeWorkloads({ largeFiles, smallFiles }: Orders): Workload[] {
  return [
    updating('update-row', 'UPDATE one row', largeFiles, ({ size }) => `id = ${size / 2}`),
    updatingColumn(largeFiles),
    ...(['copy-on-write', 'deletion vectors'] as const).flatMap((method) =>
      [merging, deleting].flatMap((change) =>
        (['clustered', 'scattered'] as const).map((spread) => change(largeFiles, spread, method)),
      ),
    ),
    {
      ...merging(largeFiles, 'one-column', 'copy-on-write'),
      title: 'MERGE 1%, scattered, where one column differs',
    },
    {
      ...merging(smallFiles, 'scattered', 'copy-on-write'),
      name: 'merge-small-files',
      title: 'MERGE 1%, scattered over small files',
    },
  ];
}

const HASH_ROW_BYTES = 260;

/** Each column is compressed by itself, so four copies of a hash compress no better than one. */
function hashRows(ids: string, seed: string): string {
  return `SELECT id, hash AS a, hash AS b, hash AS c, hash AS d FROM (SELECT id, sha2(concat(id, '${seed}'), 256) AS hash FROM ${ids})`;
}

export const MERGE_BEYOND_MEMORY: Workload = {
  name: 'merge-beyond-memory',
  title: 'MERGE 10%, scattered, with a memory limit of 1 GB',
  data: {
    size: 20_000_000,
    grain: 1000,
    describe: weighing(HASH_ROW_BYTES),
    steps: [
      script(
        ({ size }) => `CREATE TABLE ${ORDERS} AS ${hashRows(`range(${size})`, 'old')};
          CREATE TABLE ${tableAt('source')} AS ${hashRows(`range(0, ${size + size / 100}, 10)`, 'new')}`,
      ),
    ],
  },
  ways: {
    SQL: onLake(
      async (lake, { size, time }) => {
        const [counts] = (await time(() => lake.sql(upsertFrom('source')))).rows;
        assert.equal(counts!.num_updated_rows, BigInt(size / 10));
        assert.equal(counts!.num_inserted_rows, BigInt(size / 1000));
        return counts;
      },
      { options: { memoryLimit: 1e9 } },
    ),
  },
};
