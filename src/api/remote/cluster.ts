import type { Job } from '../../engine/job.js';
import { parseConnectionString } from './connection-string.js';
import type { ClusterAddress } from './connection-string.js';
import type { SparkSession } from './spark-session.js';

/**
 * A Spark Connect server. Each statement has a session of it to itself, since settings such as an
 * `appId` belong to the session. Nothing is loaded or connected until the first one.
 */
export class Cluster {
  /** The tables, by id and location, that the cluster has been seen to share. */
  readonly sharedTables = new Set<string>();
  readonly #address: ClusterAddress;
  readonly #idle: SparkSession[] = [];
  #givenSessionId?: string;

  constructor(connectionString: string) {
    this.#address = parseConnectionString(connectionString);
    this.#givenSessionId = this.#address.sessionId;
  }

  get safeLogStore(): string | undefined {
    return this.#address.safeLogStore;
  }

  /** A session with exactly these settings, until the job ends. */
  async borrow(job: Job, settings: ReadonlyMap<string, string>): Promise<SparkSession> {
    const used = this.#idle.pop();
    const session = used ?? (await this.connect());
    try {
      await session.configure(job, settings);
    } catch (error) {
      await session.close();
      // The server may have let an idle session expire, or been restarted.
      if (used) return this.borrow(job, settings);
      throw error;
    }
    job.defer(async () => (session.hasLooseEnds ? session.close() : this.#idle.push(session)));
    return session;
  }

  private async connect(): Promise<SparkSession> {
    const id = this.#givenSessionId;
    this.#givenSessionId = undefined;
    return new (await import('./spark-session.js')).SparkSession(this.#address, id);
  }

  /** Ends the sessions that are not in use. */
  async release(): Promise<void> {
    await Promise.all(this.#idle.splice(0).map((session) => session.close()));
  }
}
