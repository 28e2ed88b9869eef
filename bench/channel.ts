import type { Socket } from 'node:net';
import { createInterface } from 'node:readline';

/** The file descriptor that joins a worker to the harness, which leaves its output free for messages. */
export const CHANNEL_DESCRIPTOR = 3;

/** What a worker says when its timed part ends. Times are seconds on the system's monotonic clock. */
export interface Span {
  readonly start: number;
  readonly end: number;
  /** The process whose peak memory counts. */
  readonly pid: number;
  /** The peak itself, when that process has ended. */
  readonly peakBytes?: number;
}

/**
 * Lines of JSON. The harness sends a request, and the worker replies with its answer. Between the two,
 * a worker that times its work says when it is ready and when it is done, and each time waits for a reply.
 */
export class Channel {
  private readonly lines: AsyncIterator<string>;

  constructor(private readonly socket: Socket) {
    this.lines = createInterface(socket)[Symbol.asyncIterator]();
  }

  async receive<T>(): Promise<T> {
    const { done, value } = await this.lines.next();
    if (done) throw new Error('The other process has stopped.');
    return JSON.parse(value) as T;
  }

  send(message: unknown = null): void {
    const json = JSON.stringify(message, (_, value: unknown) =>
      typeof value === 'bigint' ? Number(value) : value,
    );
    this.socket.write(`${json}\n`);
  }

  exchange<T>(message?: unknown): Promise<T> {
    this.send(message);
    return this.receive();
  }
}
