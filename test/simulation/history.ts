// What the processes were told, held against the one serial order that the log gives.
import assert from 'node:assert/strict';

export const ACCOUNTS = 4;
export const OPENING_BALANCE = 1000;

const asRows = (balances) => [...balances].sort(([a], [b]) => a - b);

/** Runs a write on a map of balances, as if it were alone. */
function apply(balances, write) {
  const { kind, from, to, amount, id, seen } = write;
  if (kind === 'transfer') {
    if (seen !== undefined)
      assert.equal(
        seen,
        balances.get(from),
        `${write.tag} read a balance that was stale at its commit`,
      );
    balances.set(from, balances.get(from) - amount).set(to, balances.get(to) + amount);
  } else {
    assert(!balances.has(id), `${write.tag} added the row ${id} a second time`);
    balances.set(id, 0);
  }
}

export class History {
  /** By version, the first commit that the store took. It outlasts log clean-up. */
  readonly commits: Buffer[] = [];
  readonly writes = new Map();
  readonly reads = [];
  /** The latest version that other engines have been shown. */
  published = -1;
  /** Whether a pause has been acknowledged and no resume begun. */
  isPaused = false;
  private readonly breaches = [];

  created(location, bytes) {
    const [, digits, place] = /_delta_log\/(\d{20})\.(json|held)$/.exec(location) ?? [];
    if (!digits) return;
    const version = Number(digits);
    this.commits[version] ??= bytes;
    if (place === 'held' || version <= this.published) return;
    if (this.isPaused) this.breaches.push(`version ${version} was published during a pause`);
    if (version !== this.published + 1)
      this.breaches.push(`version ${version} was published out of order`);
    if (!bytes.equals(this.commits[version])) this.breaches.push(`version ${version} forked`);
    this.published = version;
  }

  verify() {
    assert.deepEqual(this.breaches, []);
    const balances = new Map(Array.from({ length: ACCOUNTS }, (_, id) => [id, OPENING_BALANCE]));
    const applied = new Set();
    const states = Array.from(this.commits, (bytes) => {
      const write = this.writes.get(
        JSON.parse(bytes.toString().split('\n')[0]).commitInfo.userMetadata,
      );
      if (write) {
        assert(!applied.has(write), `${write.tag} was committed twice`);
        assert.notEqual(write.outcome, 'refused', `${write.tag} was refused, but is in the log`);
        applied.add(write);
        apply(balances, write);
      }
      return asRows(balances);
    });
    for (const write of this.writes.values()) {
      // An insertion rightly makes no commit if its row is already there.
      const isThere = write.kind === 'transfer' ? applied.has(write) : balances.has(write.id);
      assert(
        isThere || write.outcome !== 'acknowledged',
        `${write.tag} was acknowledged, but is lost`,
      );
    }
    for (const { version, earliest, latest, rows } of this.reads) {
      assert.equal(
        rows.reduce((sum, [, balance]) => sum + balance, 0),
        ACCOUNTS * OPENING_BALANCE,
        `the total is wrong at version ${version}`,
      );
      assert(
        earliest <= version && version <= latest,
        `a reader saw version ${version}, not one from ${earliest} to ${latest}`,
      );
      assert.deepEqual(
        asRows(rows),
        states[version],
        `version ${version} is not what its commits give in order`,
      );
    }
  }
}
