// A whole process for one small job: the `silt` command, against a Python script.
import { PYTHON } from '../../test/interop/support/install.js';
import { digestOf, fillOrders, ORDERS } from '../data/orders.js';
import { PLAIN } from '../data/shapes.js';
import { CLI } from '../silt.js';
import { counting } from '../workload.js';
import type { Data, PythonCall, Workload } from '../workload.js';
import { operationsOf } from './log.js';

const COMMIT_ROWS = 1000;

const FEW_COMMITS: Data = {
  size: 25 * COMMIT_ROWS,
  grain: COMMIT_ROWS,
  describe: counting('files', COMMIT_ROWS),
  steps: fillOrders(PLAIN, (rows) => rows / COMMIT_ROWS),
};

function command(argvOf: (folder: string) => string[]): PythonCall {
  return { python: 'command.run', args: ({ folder }) => ({ argv: argvOf(folder) }) };
}

/** Both print a line of JSON for each row. */
function oneShot(name: string, title: string, sql: string): Workload {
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
    data: FEW_COMMITS,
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

export const COMMANDS: Workload[] = [
  {
    ...oneShot('history', 'history', `DESCRIBE HISTORY ${ORDERS}`),
    essence: operationsOf,
  },
  oneShot('count', 'a count', `SELECT count(*) AS n FROM ${ORDERS}`),
  {
    ...oneShot(
      'insert',
      'a one-row insert',
      `INSERT INTO ${ORDERS} (id, note) VALUES (-1, 'One more')`,
    ),
    check: digestOf('orders'),
  },
];
