// A clock, an object store and processes, all driven from one seed.
import { createHash } from 'node:crypto';
import { setImmediate } from 'node:timers/promises';
import { SiltError } from '../../src/errors.js';
import { LocalStorage } from '../../src/storage/local.js';
import { isLocal } from '../../src/storage/location.js';
import { MemoryBucket } from '../../src/storage/object/memory.js';
import { ObjectStorage } from '../../src/storage/object/object-storage.js';
import { intercepted } from '../support/storage.js';

export function randomness(seed: string) {
  let count = 0;
  const digest = () => createHash('md5').update(`${seed} ${count++}`).digest();
  const random = () => digest().readUInt32LE() / 2 ** 32;
  const below = (limit) => Math.floor(random() * limit);
  return {
    random,
    below,
    pick: (items) => items[below(items.length)],
    uuid: () =>
      digest()
        .toString('hex')
        .replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-'),
  };
}

const FAULTS = [
  'fails',
  'loses the reply',
  'meets its own retry',
  'lands late',
  'dies before',
  'dies after',
];
const injected = (what) => new SiltError('STORAGE_ERROR', `Injected: the call ${what}.`);
const local = new LocalStorage();

/** One life of a process. */
class Process {
  /** Calls that have yet to reach the store. */
  readonly calls = [];
  /** Replies, held until all its calls have one, so that it never runs while another process does. */
  readonly replies = [];
  wakesAt = 0;
  faults = 0;
  isDead = false;
  failsReads = false;
  readonly environment;

  constructor(
    readonly name: string,
    private readonly world: World,
  ) {
    const { random, uuid } = randomness(`${world.seed} ${name}`);
    const storage = intercepted(
      (method, args, proceed) => this.call(method, args, proceed),
      world.store,
    );
    const sleep = async (milliseconds) => {
      this.wakesAt = world.now + milliseconds;
      if (!this.isDead) await this.call('sleep', [''], () => undefined);
    };
    this.environment = { storage, random, uuid, sleep, now: () => world.now };
  }

  private async call(method, args, proceed) {
    const [location] = args;
    if (method === 'createStagingFolder') return proceed();
    if (!['upload', 'delete', 'sleep'].includes(method) && isLocal(location))
      return local[method](...args);
    // Ranged reads come in an order that depends on the local disk. They change nothing, so they take no turn.
    const isRanged = method === 'get' && args[1];
    if (this.isDead || (isRanged && this.failsReads)) {
      this.faults++;
      throw injected('fails');
    }
    if (isRanged) return proceed();
    return new Promise((resolve, reject) => {
      this.calls.push({ method, args, proceed, resolve, reject });
      this.world.wake();
    });
  }
}

/**
 * Runs one process at a time, from the replies to its calls until its next calls. So the seed alone
 * decides the order in which calls reach the store, however long the engine takes between them.
 */
export class World {
  now = Date.UTC(2030, 0, 1);
  faultRate = 0;
  /** Every call that reached the store or failed to, in order. */
  readonly trace = [];
  readonly faultsSeen = new Set();
  readonly chance;
  readonly store;
  wake = () => undefined;
  private processes = [];
  private late = [];

  constructor(
    readonly seed: number,
    origin: string,
    /** Told of each file that a conditional put creates. */
    private readonly onCreate: (location: string, bytes: Buffer) => void,
  ) {
    this.chance = randomness(`${seed} world`);
    const bucket = new MemoryBucket(() => this.now);
    this.store = new ObjectStorage(origin, async () => bucket);
  }

  spawn(name) {
    const process = new Process(`${name}#${this.processes.length}`, this);
    this.processes.push(process);
    return process;
  }

  /** Runs tasks to their ends. Each makes its calls through one process at a time. */
  async run(tasks) {
    const failures = [];
    for (const task of tasks)
      await this.untilBlocked(
        () =>
          void task()
            .catch((error) => failures.push(error))
            .finally(() => this.wake()),
      );
    for (
      let waiting;
      (waiting = this.processes.filter(({ calls }) => calls.length > 0)).length > 0;
    ) {
      this.now = Math.ceil(
        Math.max(
          this.now + 1 + this.chance.below(3),
          Math.min(...waiting.map(({ wakesAt }) => wakesAt)),
        ),
      );
      await this.landLate(this.now);
      const process = this.chance.pick(waiting.filter(({ wakesAt }) => wakesAt <= this.now));
      await this.serve(
        process,
        process.calls.splice(this.chance.below(process.calls.length), 1)[0],
      );
      if (process.calls.length === 0)
        await this.untilBlocked(() => process.replies.splice(0).forEach((reply) => reply()));
    }
    await this.landLate(Infinity);
    if (failures.length > 0) throw failures[0];
  }

  private async untilBlocked(start) {
    await new Promise((resolve) => {
      this.wake = () => resolve(undefined);
      start();
    });
    await setImmediate();
  }

  private async landLate(time) {
    const due = this.late.filter(({ at }) => at <= time);
    this.late = this.late.filter(({ at }) => at > time);
    for (const { call } of due) await this.apply(call);
  }

  private async apply({ method, args, proceed }) {
    const result = await proceed();
    if (method === 'putIfAbsent' && result) this.onCreate(args[0], Buffer.from(args[1]));
    return result;
  }

  private async serve(process, call) {
    const { chance } = this;
    const { method, args } = call;
    if (method === 'sleep') return void process.replies.push(call.resolve);
    // Most faults go where they matter most.
    const rate = this.faultRate * (method === 'putIfAbsent' ? 8 : 1);
    let fault = process.isDead ? 'fails' : chance.random() < rate ? chance.pick(FAULTS) : undefined;
    if (method !== 'putIfAbsent' && /retry|late/.test(fault)) fault = 'fails';
    if (fault) {
      process.faults++;
      this.faultsSeen.add(fault);
    }
    process.isDead ||= /dies/.test(fault);
    process.failsReads = chance.random() < this.faultRate;
    if (chance.random() < 0.03) process.wakesAt = this.now + chance.pick([30, 100, 600]);
    this.trace.push(
      `${this.now} ${process.name} ${method} ${args[method === 'upload' ? 1 : 0]} ${fault ?? ''}`,
    );

    if (fault === 'lands late') this.late.push({ at: this.now + chance.below(200), call });
    const isLost = /fails|late|before/.test(fault);
    if (isLost && method === 'delete')
      await this.store.delete(args[0].filter(() => chance.below(2)));
    const result = isLost ? undefined : await this.apply(call);
    if (fault === 'meets its own retry') process.replies.push(() => call.resolve(undefined));
    else process.replies.push(() => (fault ? call.reject(injected(fault)) : call.resolve(result)));
  }
}
