import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import type { Socket } from 'node:net';
import { buildSync } from 'esbuild';
import { PYTHON } from '../test/interop/support/install.js';
import { Channel, CHANNEL_DESCRIPTOR } from './channel.js';
import type { Span } from './channel.js';

const COMMANDS = {
  node: [process.execPath, '.bench/worker.js'],
  python: [PYTHON, 'bench/python/worker.py'],
} as const;

/** Bundled, so that no TypeScript loader adds to the time or memory. Silt itself comes from dist/. */
export function bundleWorker(): void {
  buildSync({
    entryPoints: ['bench/worker.ts'],
    outdir: '.bench',
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'node',
    packages: 'external',
    tsconfig: 'tsconfig.json',
  });
}

export interface Worker {
  readonly channel: Channel;
  stop(): Promise<unknown>;
}

export function startWorker(language: keyof typeof COMMANDS): Worker {
  const [command, program] = COMMANDS[language];
  const child = spawn(command, [program], {
    stdio: ['ignore', 'inherit', 'inherit', 'pipe'],
    // With this set, as it seldom is, Node parses every root certificate as it starts.
    env: { ...process.env, NODE_EXTRA_CA_CERTS: undefined },
  });
  const exited = once(child, 'exit');
  const socket = child.stdio[CHANNEL_DESCRIPTOR] as Socket;
  return {
    channel: new Channel(socket),
    stop() {
      socket.end();
      return exited;
    },
  };
}

/** Linux's own record. The figure from `getrusage` is at least the size of the parent process. */
function peakBytesOf({ pid, peakBytes }: Span): number {
  return (
    peakBytes ??
    1024 * Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))![1])
  );
}

export interface Timing {
  readonly seconds: number;
  /** Summed over the processes. */
  readonly peakBytes: number;
  readonly answer: unknown;
}

/** Has the workers run a contender. They start its timed part together, once all are ready. */
export async function timeOn(workers: readonly Worker[], request: object): Promise<Timing> {
  const exchange = <T>(message?: (index: number) => object): Promise<T[]> =>
    Promise.all(workers.map(({ channel }, index) => channel.exchange<T>(message?.(index))));
  await exchange((index) => ({ ...request, index }));
  const spans = await exchange<Span>();
  const seconds =
    Math.max(...spans.map(({ end }) => end)) - Math.min(...spans.map(({ start }) => start));
  const peakBytes = spans.reduce((sum, span) => sum + peakBytesOf(span), 0);
  const [answer] = await exchange();
  return { seconds, peakBytes, answer };
}
