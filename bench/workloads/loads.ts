// Files into a new table.
import { execFileSync } from 'node:child_process';
import { COPY, digestOf, LARGE_FILES, linkParquet, ORDERS } from '../data/orders.js';
import { PLAIN, rowsOf } from '../data/shapes.js';
import { CLI, coldStatement, onLake, script } from '../silt.js';
import { counting, weighing } from '../workload.js';
import type { Data, Job, Workload } from '../workload.js';

const CSV_ROW_BYTES = 68;
const PARTITION_ROWS = 100;

const readParquet = ({ folder }: Job): string => `SELECT * FROM parquet.\`${folder}/parquet\``;

export function loading(data: Data, partitionBy: string[] = []): Workload {
  const clause = partitionBy.length > 0 ? `PARTITIONED BY (${partitionBy.join()})` : '';
  const library = onLake(async (lake, trial) => {
    const { DeltaTable } = await import('silt-delta');
    await trial.time(async () => {
      const rows = lake.query(readParquet(trial));
      await (await DeltaTable.create(`${trial.folder}/copy`, { rows, partitionBy })).close();
    });
  });
  return {
    name: 'load',
    title: 'Load from Parquet',
    data,
    ways: {
      SQL: coldStatement((job) => `CREATE TABLE ${COPY} ${clause} AS ${readParquet(job)}`),
      library,
    },
    peers: { 'delta-rs': { python: 'delta_rs.load', args: () => ({ partition_by: partitionBy }) } },
    goals: { 'delta-rs': 2 },
    check: digestOf('copy'),
  };
}

async function writeCsv({ folder, size }: Job): Promise<void> {
  const query = rowsOf(PLAIN, `range(${size})`);
  execFileSync(
    process.execPath,
    [CLI, 'sql', '-w', folder, '-e', query, '--output', `${folder}/orders.csv`],
    { stdio: 'pipe' },
  );
}

const IMPORT: Workload = {
  name: 'import',
  title: 'Import CSV',
  data: {
    size: 1e9 / CSV_ROW_BYTES,
    grain: 1000,
    describe: weighing(CSV_ROW_BYTES),
    steps: [writeCsv],
  },
  // Into a table that does not exist yet, this does what `silt import` does.
  ways: {
    SQL: coldStatement(
      ({ folder }) => `COPY INTO ${COPY} FROM '${folder}/orders.csv' FILEFORMAT = CSV`,
    ),
  },
  peers: { 'delta-rs': { python: 'delta_rs_arrow.import_csv' } },
  goals: { 'delta-rs': 2 },
  check: digestOf('copy'),
};

export const LOADS: Workload[] = [
  loading(LARGE_FILES),
  {
    ...loading(LARGE_FILES, ['shop']),
    name: 'load-partitioned',
    title: 'Load into 1,000 partitions',
  },
  IMPORT,
];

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
