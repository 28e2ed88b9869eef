// A whole process for one small job: the `silt` command, against a Python script.
import { PYTHON } from '../../test/interop/support/install.js';
import { digestOf, fillOrders, ORDERS } from '../data/orders.js';
import type { Shape } from '../data/shapes.js';
import { CLI } from '../silt.js';
import { counting } from '../workload.js';
import type { Data, PythonCall, Workload } from '../workload.js';
import { operationsOf } from './log.js';

const COMMIT_ROWS = 1000;

function command(argvOf: (folder: string) => string[]): PythonCall {
  return { python: 'command.run', args: ({ folder }) => ({ argv: argvOf(folder) }) };
}

/** Both print a line of JSON for each row. */
function oneShot(data: Data, name: string, title: string, sql: string): Workload {
  const silt = (folder: string): string[] => [
    process.execPath,
    CLI,
    'sql',
    '-w',
    folder,
    '-f',
    'jsonl',
    '-e',
    sql,
  ];
  return {
    name: `command-${name}`,
    title: `One-shot command: ${title}`,
    data,
    ways: { command: command(silt) },
    peers: {
      'delta-rs': command((folder) => [
        PYTHON,
        'bench/python/one_shot.py',
        name,
        `${folder}/orders`,
      ]),
    },
    goals: { 'delta-rs': 2 },
  };
}

export function commandWorkloads(shape: Shape): Workload[] {
  const data = {
    size: 25 * COMMIT_ROWS,
    grain: COMMIT_ROWS,
    describe: counting('files', COMMIT_ROWS),
    steps: fillOrders(shape, (rows) => rows / COMMIT_ROWS),
  };
  const insert = `INSERT INTO ${ORDERS} (id, quantity) VALUES (-1, 1)`;
  return [
    { ...oneShot(data, 'history', 'history', `DESCRIBE HISTORY ${ORDERS}`), essence: operationsOf },
    oneShot(data, 'count', 'a count', `SELECT count(*) AS n FROM ${ORDERS}`),
    { ...oneShot(data, 'insert', 'a one-row insert', insert), check: digestOf('orders') },
  ];
}
