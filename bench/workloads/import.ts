import { createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { loading } from '../orders.js';
import type { Workload } from '../workload.js';

const BYTES = 1e9;
const ROWS_IN_BATCH = 10_000;

/** Rows like those of `ORDERS`. */
function* csvText(bytes: number): Generator<string> {
  yield 'id,customer,quantity,price,status,note,day,paid,shop\n';
  for (let id = 0, written = 0; written < bytes;) {
    const day = new Date(Date.UTC(2020, 0, 1 + id / ROWS_IN_BATCH)).toISOString().slice(0, 10);
    let text = '';
    for (const end = id + ROWS_IN_BATCH; id < end; id++)
      text += `${id},${(id * 7919) % 1000003},${id % 50},${((id * 104729) % 999983) / 100},status-${id % 7},note ${(id * 15485863) % 32452843},${day},${id % 3 === 0},${(id * 31) % 1000}\n`;
    written += text.length;
    yield text;
  }
}

export default [
  {
    name: 'import',
    title: 'Import 1 GB of CSV',
    goals: { 'delta-rs': 2 },
    prepare: ({ folder, scale }) =>
      pipeline(csvText(BYTES * scale), createWriteStream(`${folder}/orders.csv`)),
    contenders: {
      // Into a table that does not exist yet, this does what `silt import` does.
      silt: loading(
        (table, folder) => `COPY INTO ${table} FROM '${folder}/orders.csv' FILEFORMAT = CSV`,
      ),
      'delta-rs': 'from_csv',
    },
  },
] satisfies Workload[];
