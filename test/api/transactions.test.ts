import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { failure, scratchLake } from '../support/lake.js';

async function bank(properties = "'a' = 'b'") {
  const scratch = await scratchLake();
  await scratch.sql(
    `CREATE TABLE accounts TBLPROPERTIES (${properties}) AS SELECT * FROM VALUES (1, 100), (2, 0) AS t(id, balance); CREATE TABLE other (n INT)`,
  );
  const balances = async (lake = scratch.lake) =>
    (await lake.sql('SELECT balance FROM accounts ORDER BY id')).rows.map((row) => row.balance);
  return { ...scratch, balances };
}

const DEBIT = 'UPDATE accounts SET balance = balance - 30 WHERE id = 1';
const CREDIT = 'UPDATE accounts SET balance = balance + 30 WHERE id = 2';

test.each(["'a' = 'b'", "'delta.enableDeletionVectors' = true, 'delta.enableRowTracking' = true"])(
  'statements see their own writes and land as one version (%s)',
  async (properties) => {
    const { lake, balances, actionsOf } = await bank(properties);
    const session = lake.session();
    await session.sql(
      `BEGIN; ${DEBIT}; ${CREDIT}; ${CREDIT}; INSERT INTO accounts VALUES (3, 5); DELETE FROM accounts WHERE id = 3`,
    );
    expect([await balances(session), await balances()]).toEqual([
      [70, 60],
      [100, 0],
    ]);
    expect(await session.sql('COMMIT')).toMatchObject({ version: 1 });
    expect(await balances()).toEqual([70, 60]);
    expect((await actionsOf('accounts', 1)).filter(({ remove }) => remove)).toHaveLength(1);
  },
);

test('the change feed has every statement of a transaction', async () => {
  const { sql, values } = await bank("'delta.enableChangeDataFeed' = true");
  await sql(`BEGIN; INSERT INTO accounts VALUES (3, 5); ${DEBIT}; COMMIT`);
  expect(
    await values("SELECT _change_type, id, balance FROM table_changes('accounts', 1) ORDER BY 1"),
  ).toEqual([
    ['insert', 3, 5],
    ['update_postimage', 1, 70],
    ['update_preimage', 1, 100],
  ]);
});

test('a rollback, or a failure before the commit, leaves no trace', async () => {
  const { lake, sql, balances, locationOf } = await bank();
  const files = async () => readdirSync(await locationOf('accounts'));
  const before = await files();
  await sql(`BEGIN; ${DEBIT}; ROLLBACK`);
  await failure(sql(`BEGIN; ${DEBIT}; UPDATE accounts SET nothing = 1; COMMIT`));
  const session = lake.session();
  await session.sql(`BEGIN; ${DEBIT}`);
  await failure(session.sql('UPDAT accounts'));
  expect(await failure(session.sql('COMMIT'))).toMatchObject({ code: 'TRANSACTION_ABORTED' });
  expect([await balances(session), await files()]).toEqual([[100, 0], before]);
});

test('what one commit cannot cover is refused before it is written', async () => {
  const { sql, balances, locationOf } = await bank();
  const refusal = async (script) => (await failure(sql(script))).code;
  expect(await refusal(`BEGIN; ${DEBIT}; INSERT INTO other VALUES (1); COMMIT`)).toBe(
    'TRANSACTION_NOT_SUPPORTED.MULTIPLE_TABLES',
  );
  expect(await refusal('BEGIN; DROP TABLE other; COMMIT')).toBe(
    'TRANSACTION_NOT_SUPPORTED.COMMAND',
  );
  expect(await refusal(`${CREDIT}; BEGIN; ${DEBIT}`)).toBe('TRANSACTION_NOT_COMMITTED');
  expect([await balances(), readdirSync(await locationOf('other'))]).toEqual([
    [100, 0],
    ['_delta_log'],
  ]);
});

test('a transaction that read what another writer then changed does not commit', async () => {
  const { lake, sql, balances } = await bank();
  const accounts = await lake.table('accounts');
  const overtaken = accounts.transaction(async (transaction) => {
    const [{ balance }] = await transaction.scan({ where: 'id = 1' }).toArray();
    await sql(DEBIT);
    await transaction.append([{ id: 3, balance }]);
  });
  expect((await failure(overtaken)).code).toMatch(/^DELTA_CONCURRENT_/);
  expect(await balances()).toEqual([70, 0]);
});

test('a write with an appId and version happens once, even in a race', async () => {
  const { lake, balances } = await bank();
  const accounts = await lake.table('accounts');
  const once = { appId: 'payroll', version: 9007199254740993n };
  await Promise.all([1, 2, 3].map(() => accounts.append([{ id: 3, balance: 1 }], once)));
  await lake.sql(DEBIT, once);
  await accounts.transaction((transaction) => transaction.delete(), once);
  expect(await balances()).toEqual([100, 0, 1]);
  await lake.sql(`BEGIN; ${DEBIT}; ${CREDIT}; COMMIT`, { ...once, version: once.version + 1n });
  expect(await balances()).toEqual([70, 30, 1]);
  expect(await failure(accounts.delete({ appId: 'payroll' }))).toMatchObject({
    code: 'DELTA_INVALID_IDEMPOTENT_WRITES_OPTIONS',
  });
});
