// Files into a new table.
import { execFileSync } from 'node:child_process';
import { COPY, digestOf, linkParquet, ORDERS } from '../data/orders.js';
import type { Orders } from '../data/orders.js';
import { PLAIN, rowsOf } from '../data/shapes.js';
import type { Shape } from '../data/shapes.js';
import { CLI, coldStatement, onLake, script } from '../silt.js';
import { counting, weighing } from '../workload.js';
import type { Contender, Data, Job, Workload } from '../workload.js';

const PARTITION_ROWS = 100;

const readParquet = ({ folder }: Job): string => `SELECT * FROM parquet.\`${folder}/parquet\``;

function creatingFrom(query: (job: Job) => string, partitionBy: string[] = []): Contender {
  return onLake(async (lake, trial) => {
    const { DeltaTable } = await import('silt-delta');
    const rows = lake.query(query(trial));
    await trial.time(async () =>
      (await DeltaTable.create(`${trial.folder}/copy`, { rows, partitionBy })).close(),
    );
  });
}

export function loading(data: Data, partitionBy: string[] = []): Workload {
  const clause = partitionBy.length > 0 ? `PARTITIONED BY (${partitionBy.join()})` : '';
  return {
    name: 'load',
    title: 'Load from Parquet',
    data,
    ways: {
      SQL: coldStatement((job) => `CREATE TABLE ${COPY} ${clause} AS ${readParquet(job)}`),
      library: creatingFrom(readParquet, partitionBy),
    },
    peers: { 'delta-rs': { python: 'delta_rs.load', args: () => ({ partition_by: partitionBy }) } },
    goals: { 'delta-rs': 2 },
    check: digestOf('copy'),
  };
}

async function writeCsv(shape: Shape, { folder, size }: Job): Promise<void> {
  const query = rowsOf(shape, `range(${size})`);
  execFileSync(
    process.execPath,
    [CLI, 'sql', '-w', folder, '-e', query, '--output', `${folder}/orders.csv`],
    { stdio: 'pipe' },
  );
}

function importing(shape: Shape): Workload {
  const { csvRowBytes } = shape;
  return {
    name: 'import',
    title: 'Import CSV',
    data: {
      size: 1e9 / csvRowBytes!,
      grain: 1000,
      describe: weighing(csvRowBytes!),
      steps: [(job) => writeCsv(shape, job)],
    },
    ways: {
      // Into a table that does not exist yet, this does what `silt import` does.
      SQL: coldStatement(
        ({ folder }) => `COPY INTO ${COPY} FROM '${folder}/orders.csv' FILEFORMAT = CSV`,
      ),
      library: creatingFrom(({ folder }) => `SELECT * FROM read_files('${folder}/orders.csv')`),
    },
    peers: { 'delta-rs': { python: 'delta_rs_arrow.import_csv' } },
    goals: { 'delta-rs': 2 },
    check: digestOf('copy'),
  };
}

export function loadWorkloads({ shape, largeFiles }: Orders): Workload[] {
  return [
    loading(largeFiles),
    {
      ...loading(largeFiles, ['shop']),
      name: 'load-partitioned',
      title: 'Load into 1,000 partitions',
    },
    importing(shape),
  ];
}

const MANY_SHOPS: Data = {
  size: 1000,
  grain: 1,
  describe: counting('partitions'),
  steps: [
    script(
      ({ size }) =>
        `CREATE TABLE ${ORDERS} AS ${rowsOf({ ...PLAIN, shop: `id % ${size}` }, `range(${size * PARTITION_ROWS})`)}`,
    ),
    linkParquet,
  ],
};

export const LOAD_PARTITIONS: Workload = {
  ...loading(MANY_SHOPS, ['shop']),
  name: 'load-partitions',
  title: `Load ${PARTITION_ROWS} rows into each partition`,
};
