// Runs one contender in Node, as python/worker.py does in Python.
import { Socket } from 'node:net';
import { Channel, CHANNEL_DESCRIPTOR } from './channel.js';
import type { Span } from './channel.js';
import { ROWS } from './rows.js';
import { contendersOf } from './workload.js';
import type { Trial } from './workload.js';

const now = (): number => Number(process.hrtime.bigint()) / 1e9;

const socket = new Socket({ fd: CHANNEL_DESCRIPTOR }).on('end', () => process.exit());
const harness = new Channel(socket);
const { row, contender, ...job } = await harness.receive<
  Omit<Trial, 'time'> & { row: string; contender: string }
>();
const { workload } = ROWS.find(({ name }) => name === row)!;
const run = contendersOf(workload)[contender] as (trial: Trial) => Promise<unknown>;
harness.send(
  await run({
    ...job,
    async time(work, pid = process.pid) {
      await harness.exchange();
      const start = now();
      const result = await work();
      await harness.exchange({ start, end: now(), pid } satisfies Span);
      return result;
    },
  }),
);
