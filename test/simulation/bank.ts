// Processes that share a table of accounts.
import assert from 'node:assert/strict';
import { Lakehouse } from '../../src/index.js';
import { isConflict } from '../../src/log/conflicts.js';
import { ACCOUNTS, History, OPENING_BALANCE } from './history.js';
import { randomness, World } from './world.js';

const DAY = 86_400_000;
const ENGINE = { threads: 1 };
const publishing = (mode) => `ALTER DATABASE CURRENT SET DATA_LAKE_LOG_PUBLISHING = ${mode}`;

/** A process, which starts again with no memory after it dies. */
class Actor {
  readonly chance;
  process;
  lake;
  private tables = {};
  /** Its next append. It stays the same until one is acknowledged. */
  batch = 0;

  constructor(
    readonly bank: Bank,
    readonly name: string,
  ) {
    this.chance = randomness(`${bank.world.seed} ${name}`);
  }

  /** Gives whether the work was acknowledged, refused, or neither. */
  async attempt(work) {
    if (!this.process || this.process.isDead) {
      await this.lake?.close();
      this.process = this.bank.world.spawn(this.name);
      this.lake = await Lakehouse.open(this.bank.location, {
        ...ENGINE,
        environment: this.process.environment,
      });
      this.tables = {};
    }
    const faults = this.process.faults;
    try {
      await work();
      return this.process.isDead ? 'unknown' : 'acknowledged';
    } catch (error) {
      const isUnknown = error.code === 'DELTA_COMMIT_STATE_UNKNOWN';
      const isInjected =
        this.process.faults > faults && (isUnknown || error.code === 'STORAGE_ERROR');
      if (!isInjected && !isConflict(error) && !(isUnknown && this.bank.keepsNoLog)) throw error;
      return isUnknown ? 'unknown' : 'refused';
    }
  }

  async table(published = false) {
    return (this.tables[`${published}`] ??= await this.lake.table('accounts', { published }));
  }

  async write(facts, work) {
    const { writes } = this.bank.history;
    const write = { ...facts, tag: `write ${writes.size} of ${this.name}` };
    writes.set(write.tag, write);
    return (write.outcome = await this.attempt(() => work({ userMetadata: write.tag }, write)));
  }
}

function transfer(actor, work) {
  const { below } = actor.chance;
  const from = below(ACCOUNTS);
  return actor.write(
    {
      kind: 'transfer',
      from,
      to: (from + 1 + below(ACCOUNTS - 1)) % ACCOUNTS,
      amount: 1 + below(99),
    },
    work,
  );
}

const byUpdate = (actor) =>
  transfer(actor, (options, { from, to, amount }) =>
    actor.lake.sql(
      `UPDATE accounts SET balance = balance + if(id = ${from}, -${amount}, ${amount}) WHERE id IN (${from}, ${to})`,
      options,
    ),
  );

const byMerge = (actor) =>
  transfer(actor, (options, { from, to, amount }) =>
    actor.lake.sql(
      `MERGE INTO accounts t USING (VALUES (${from}, -${amount}), (${to}, ${amount})) s(id, amount) ON t.id = s.id WHEN MATCHED THEN UPDATE SET balance = balance + amount`,
      options,
    ),
  );

/** It writes back what it read, so a lost update shows in the total. */
const byTransaction = (actor) =>
  transfer(actor, async (options, write) => {
    const { from, to, amount } = write;
    const session = actor.lake.session();
    try {
      write.seen = (
        await session.sql(`BEGIN; SELECT balance FROM accounts WHERE id = ${from}`)
      ).rows[0].balance;
      await session.sql(
        `UPDATE accounts SET balance = ${write.seen - amount} WHERE id = ${from}; UPDATE accounts SET balance = balance + ${amount} WHERE id = ${to}; COMMIT`,
        options,
      );
    } finally {
      await session.close();
    }
  });

/** Rivals insert the same key. */
const openAccount = (actor) =>
  actor.write({ kind: 'insert', id: 100 + actor.bank.round }, (options, { id }) =>
    actor.lake.sql(
      `MERGE INTO accounts t USING (SELECT ${id} AS id, 0 AS balance) s ON t.id = s.id WHEN NOT MATCHED THEN INSERT *`,
      options,
    ),
  );

/** Every appender sends the same batches. */
async function append(actor) {
  const outcome = await actor.write(
    { kind: 'insert', id: 1000 + actor.batch },
    async (options, { id }) =>
      (await actor.table()).append([{ id, balance: 0 }], {
        ...options,
        appId: 'feed',
        version: actor.batch,
      }),
  );
  if (outcome === 'acknowledged') actor.batch++;
}

const read = (published) => (actor) =>
  actor.attempt(async () => {
    const { history } = actor.bank;
    const newest = () => (published ? history.published : history.commits.length - 1);
    const earliest = newest();
    const table = await actor.table(published);
    const rows = (await table.scan().toArray()).map(({ id, balance }) => [id, balance]);
    history.reads.push({ version: table.version, earliest, latest: newest(), rows });
  });

const statement = (text) => (actor) => actor.attempt(() => actor.lake.sql(text));

async function flipPublishing(actor) {
  const { history } = actor.bank;
  const mode = history.isPaused || actor.chance.below(5) === 0 ? 'AUTO' : 'PAUSED';
  history.isPaused = false;
  history.isPaused =
    (await statement(publishing(mode))(actor)) === 'acknowledged' && mode === 'PAUSED';
}

const TRANSFERS = [byUpdate, byMerge, byTransaction].map(
  (kind) => (actor) => (actor.bank.opensAccount ? openAccount : kind)(actor),
);
/** How many processes have each role, what they may do, and how often in a round. */
const ROLES = [
  { name: 'teller', count: 2, choices: TRANSFERS, times: 1 },
  { name: 'feeder', count: 2, choices: [append], times: 2 },
  { name: 'reader', count: 1, choices: [read(false), read(true)], times: 1 },
  {
    name: 'janitor',
    count: 1,
    choices: ['OPTIMIZE', 'VACUUM', 'VACUUM'].map((verb) => statement(`${verb} accounts`)),
    times: 1,
  },
  { name: 'publisher', count: 1, choices: [flipPublishing], times: 1 },
];
const ROUNDS = 2;

class Bank {
  readonly history = new History();
  readonly world;
  readonly location;
  /** With no log retention, clean-up can overtake a commit under way, whose fate is then unknown. */
  readonly keepsNoLog;
  round = 0;
  /** Whether this round's tellers all open one account, in place of their transfers. */
  opensAccount = false;

  constructor(seed) {
    // A store that can list from a name is followed in another way. Both are in memory.
    const origin = seed % 2 ? 's3://simulated' : 'memory://simulated';
    this.world = new World(seed, origin, (location, bytes) =>
      this.history.created(location, bytes),
    );
    this.location = `${origin}/lake`;
    this.keepsNoLog = this.world.chance.below(3) === 0;
  }

  private async create(actor) {
    const { pick } = this.world.chance;
    const properties = Object.entries({
      checkpointInterval: pick([2, 3, 5]),
      checkpointPolicy: pick(['classic', 'classic', 'v2']),
      enableDeletionVectors: pick([false, true]),
      enableInCommitTimestamps: pick([false, false, true]),
      logRetentionDuration: this.keepsNoLog ? 'interval 0 seconds' : 'interval 7 days',
    }).map(([name, value]) => `'delta.${name}' = '${value}'`);
    const rows = Array.from({ length: ACCOUNTS }, (_, id) => `(${id}, ${OPENING_BALANCE})`);
    await statement(
      `CREATE TABLE accounts (id INT, balance INT) TBLPROPERTIES (${properties}); INSERT INTO accounts VALUES ${rows.slice(0, 2)}; INSERT INTO accounts VALUES ${rows.slice(2)}`,
    )(actor);
  }

  /** With no faults: both views are whole, a resume makes them one, and nothing is damaged. */
  private async audit(actor) {
    if (this.history.isPaused) await read(true)(actor);
    this.history.isPaused = false;
    await statement(`${publishing('AUTO')}; VACUUM accounts`)(actor);
    await read(false)(actor);
    assert.equal(this.history.published, this.history.commits.length - 1, 'a commit is still held');
    this.history.verify();
    assert.deepEqual((await (await actor.table()).check()).problems, []);
  }

  async run() {
    const { world } = this;
    const [founder, inspector] = [new Actor(this, 'founder'), new Actor(this, 'inspector')];
    const teams = ROLES.map((role) => ({
      ...role,
      actors: Array.from(
        { length: role.count },
        (_, index) => new Actor(this, `${role.name} ${index}`),
      ),
    }));
    const perform =
      (actor, { choices, times }) =>
      async () => {
        await actor.attempt(() => actor.process.environment.sleep(actor.chance.below(100)));
        for (let count = 0; count < times; count++) await actor.chance.pick(choices)(actor);
      };
    try {
      await world.run([() => this.create(founder)]);
      world.faultRate = world.chance.pick([0, 0.01, 0.03]);
      for (; this.round < ROUNDS; this.round++) {
        this.opensAccount = world.chance.below(4) === 0;
        const present = teams.filter(
          ({ name }) => world.chance.random() < (name === 'teller' ? 0.55 : 0.8),
        );
        await world.run(
          present.flatMap((team) => team.actors.map((actor) => perform(actor, team))),
        );
        // Past every retention, while the processes keep their handles.
        world.now += 9 * DAY;
      }
      world.faultRate = 0;
      await world.run([() => this.audit(inspector)]);
    } finally {
      for (const actor of [founder, inspector, ...teams.flatMap(({ actors }) => actors)])
        await actor.lake?.close();
    }
  }
}

/** Runs seeds in turn, and hands each one's world to `onDone`. A failure names its seed. */
export async function simulate(
  first,
  count,
  onDone: (world: World, history: History) => void = () => undefined,
) {
  // Keeps the engine running between seeds.
  const keeper = await Lakehouse.open('memory://unused', ENGINE);
  try {
    for (let seed = first; seed < first + count; seed++) {
      const bank = new Bank(seed);
      await bank.run().catch((cause) => {
        const message = `Seed ${seed} failed: ${cause.message}\nReplay it with SILT_FIRST_SEED=${seed} SILT_SEEDS=1 npx tsx test/simulation/run.ts`;
        throw Object.assign(new Error(message, { cause }), { trace: bank.world.trace });
      });
      onDone(bank.world, bank.history);
    }
  } finally {
    await keeper.close();
  }
}

export function seedsAskedFor(count) {
  return [Number(process.env.SILT_FIRST_SEED ?? 0), Number(process.env.SILT_SEEDS ?? count)];
}
