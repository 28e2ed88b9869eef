import { randomUUID } from 'node:crypto';
import { Client, credentials, Metadata } from '@grpc/grpc-js';
import type { ServiceError } from '@grpc/grpc-js';
import type { Job } from '../../engine/job.js';
import { throwIfCancelled } from '../../errors.js';
import type { ClusterAddress } from './connection-string.js';
import { remoteFailure } from './failures.js';
import { methodOf } from './messages.js';
import type { Responses, WireType } from './messages.js';

const BY_OPERATION_ID = 3;
const FAREWELL_MS = 5000;
const CHANNEL_OPTIONS = {
  // A request that is sent twice could write twice.
  'grpc.enable_retries': 0,
  'grpc.max_receive_message_length': -1,
  // A new session must not inherit the wait that follows another's failure to connect.
  'grpc.use_local_subchannel_pool': 1,
  // Notices a peer that has vanished. By default a server allows a ping only every five minutes.
  'grpc.keepalive_time_ms': 310_000,
};

function fractionOf({ stages }: NonNullable<Responses['ExecutePlan']['progress']>): number {
  const total = (key: 'tasks' | 'completedTasks'): number =>
    stages.reduce((sum, stage) => sum + (stage[key] ?? 0), 0);
  return total('completedTasks') / (total('tasks') || 1);
}

/** One session on a Spark Connect server, with its own connection. */
export class SparkSession {
  readonly #address: ClusterAddress;
  readonly #client: Client;
  readonly #headers = new Metadata();
  private readonly id: string;
  /** Has the server refuse a request if it has lost the session, and so its settings. */
  private serverSessionId?: string;
  /** Work that was cut off may go on at the server, and still read the session's settings. */
  hasLooseEnds = false;
  private settingNames: readonly string[] = [];

  constructor(address: ClusterAddress, givenId?: string) {
    this.#address = address;
    this.id = givenId ?? randomUUID();
    this.#client = new Client(
      `dns:${address.target}`,
      address.usesTls ? credentials.createSsl() : credentials.createInsecure(),
      CHANNEL_OPTIONS,
    );
    for (const [name, value] of address.headers) this.#headers.set(name, value);
    if (address.token) this.#headers.set('authorization', `Bearer ${address.token}`);
  }

  private request(members: object): object {
    const { userId, userAgent } = this.#address;
    return {
      sessionId: this.id,
      serverSessionId: this.serverSessionId,
      user: { id: userId },
      clientType: userAgent,
      ...members,
    };
  }

  private async ask<M extends keyof Responses>(
    method: M,
    members: object,
    signal?: AbortSignal,
  ): Promise<Responses[M]> {
    throwIfCancelled(signal);
    try {
      return await new Promise((resolve, reject) => {
        const cancel = (): void => call.cancel();
        const call = this.#client.makeUnaryRequest(
          ...methodOf(method),
          this.request(members),
          this.#headers,
          (error, response) => {
            signal?.removeEventListener('abort', cancel);
            if (error) reject(error);
            else resolve(response!);
          },
        );
        signal?.addEventListener('abort', cancel);
      });
    } catch (error) {
      throwIfCancelled(signal);
      throw remoteFailure(error as ServiceError, this.#address);
    }
  }

  /** Tells the server something that it would work out for itself in the end. */
  private async notify(method: keyof Responses, members: object): Promise<void> {
    await this.ask(method, members, AbortSignal.timeout(FAREWELL_MS)).catch(() => undefined);
  }

  async unset(job: Job, keys: readonly string[]): Promise<void> {
    if (keys.length > 0)
      await this.ask('Config', { operation: { unset: { keys } } }, job.options.signal);
  }

  /** Replaces the settings of the last call. */
  async configure(job: Job, settings: ReadonlyMap<string, string>): Promise<void> {
    await this.unset(
      job,
      this.settingNames.filter((name) => !settings.has(name)),
    );
    const pairs = [...settings].map(([key, value]) => ({ key, value }));
    this.settingNames = [...settings.keys()];
    ({ serverSessionId: this.serverSessionId } = await this.ask(
      'Config',
      { operation: { set: { pairs } } },
      job.options.signal,
    ));
  }

  async settings(keys: readonly string[]): Promise<(string | undefined)[]> {
    return (await this.ask('Config', { operation: { get: { keys } } })).pairs.map(
      ({ value }) => value,
    );
  }

  async rowType(job: Job, query: string): Promise<WireType> {
    return (
      await this.ask(
        'AnalyzePlan',
        { schema: { plan: { root: { sql: { query } } } } },
        job.options.signal,
      )
    ).schema.type;
  }

  /** A query's rows as Arrow streams. The next is taken off the wire only when it is asked for. */
  async *query(job: Job, query: string): AsyncGenerator<Uint8Array> {
    for await (const { batch } of this.execute(job, { root: { sql: { query } } }))
      if (batch) yield batch.data;
  }

  /** Runs a command once, and gives its rows, if it has any, as an Arrow stream. */
  async command(job: Job, query: string): Promise<Uint8Array | undefined> {
    let rows: Uint8Array | undefined;
    for await (const { commandResult } of this.execute(job, {
      command: { sqlCommand: { input: { sql: { query } } } },
    }))
      rows ??= commandResult?.relation?.localRelation?.data;
    return rows;
  }

  private async *execute(job: Job, plan: object): AsyncGenerator<Responses['ExecutePlan']> {
    job.throwIfCancelled();
    const { signal, onProgress } = job.options;
    const operationId = randomUUID();
    const call = this.#client.makeServerStreamRequest(
      ...methodOf('ExecutePlan'),
      this.request({ plan, operationId }),
      this.#headers,
    );
    let stopping: Promise<void> | undefined;
    const stop = (): Promise<void> =>
      (stopping ??= this.notify('Interrupt', { by: BY_OPERATION_ID, operationId }).then(() =>
        call.cancel(),
      ));
    const onAbort = (): void => void stop();
    signal?.addEventListener('abort', onAbort);
    let hasEnded = false;
    try {
      for await (const response of call as AsyncIterable<Responses['ExecutePlan']>) {
        if (response.batch) job.throwIfCancelled();
        if (response.progress) onProgress?.({ fraction: fractionOf(response.progress) });
        yield response;
      }
      hasEnded = true;
    } catch (error) {
      job.throwIfCancelled();
      if (!(error instanceof Error && 'metadata' in error)) throw error;
      const failure = remoteFailure(error as ServiceError, this.#address);
      hasEnded = failure.code !== 'REMOTE_CONNECTION_FAILED';
      throw failure;
    } finally {
      signal?.removeEventListener('abort', onAbort);
      // Cancelling a call that is no longer read raises an error that nobody awaits.
      call.on('error', () => undefined);
      this.hasLooseEnds ||= !hasEnded;
      if (!hasEnded) await stop();
    }
  }

  async close(): Promise<void> {
    // A session that the connection string named is its owner's to end.
    if (this.serverSessionId !== undefined && this.id !== this.#address.sessionId)
      await this.notify('ReleaseSession', {});
    this.#client.close();
  }
}
