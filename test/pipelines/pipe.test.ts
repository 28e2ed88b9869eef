import { expect, test } from 'vitest';
import { Lakehouse } from '../../src/index.js';
import { silt } from '../support/cli.js';
import { failure, scratchLake } from '../support/lake.js';

async function pipeline(target = 'CREATE TABLE copy (id BIGINT, k BIGINT)') {
  const scratch = await scratchLake();
  await scratch.sql(`CREATE TABLE source TBLPROPERTIES ('delta.enableChangeDataFeed' = true) AS SELECT id, id % 2 AS k FROM range(7);
    INSERT INTO source SELECT id, id % 2 FROM range(7, 12); ${target}`);
  return {
    ...scratch,
    source: await scratch.lake.table('source'),
    copy: await scratch.lake.table('copy'),
  };
}

const TOTALS = 'CREATE TABLE copy (k BIGINT, n BIGINT)';
const IDS = 'SELECT count(*), count(DISTINCT id) FROM copy';

/** Not idempotent: a row that came twice would be counted twice. */
function addUp(rows, transaction) {
  const totals = new Map();
  for (const { k, _change_type: type } of rows)
    totals.set(k, (totals.get(k) ?? 0) + (/delete|preimage/.test(type) ? -1 : 1));
  return transaction
    .merge(
      Array.from(totals, ([k, n]) => ({ k, n })),
      { on: 't.k = s.k' },
    )
    .whenMatchedUpdate({ n: 't.n + s.n' })
    .whenNotMatchedInsertAll()
    .execute();
}

test('a pipe appends each row once, however often it is run', async () => {
  const { source, copy, sql, values } = await pipeline();
  const run = (options?) => source.readStream(options).pipeTo(copy, { appId: 'p' });
  expect(await run({ maxRows: 5 })).toMatchObject({ metrics: { numBatches: 3 } });
  const { version } = copy;
  expect(await run()).toEqual({ version, metrics: { numBatches: 0 } });
  await sql('OPTIMIZE source; INSERT INTO source VALUES (12, 0)');
  await run();
  expect(await values(IDS)).toEqual([[13n, 13n]]);
  expect((await copy.history(1))[0]).toMatchObject({
    operation: 'STREAMING UPDATE',
    operationMetrics: { numOutputRows: '1' },
  });
});

test('a sink that fails after its MERGE leaves nothing, and a restart may cut batches differently', async () => {
  const { source, copy, sql, values } = await pipeline(TOTALS);
  const run = (maxRows, failsAt) => {
    let calls = 0;
    const write = async (rows, transaction) => {
      await addUp(rows, transaction);
      if (++calls === failsAt) throw new Error('Stopped.');
    };
    return source.readStream({ changeFeed: true, maxRows }).pipeTo(copy, { appId: 'p', write });
  };
  expect((await failure(run(5, 2))).message).toBe('Stopped.');
  await sql('UPDATE source SET k = 2 WHERE id < 3; DELETE FROM source WHERE id = 11');
  await failure(run(3, 4));
  await run(4, 0);
  expect(await values('SELECT * FROM copy ORDER BY k')).toEqual(
    await values('SELECT k, count(*) FROM source GROUP BY k ORDER BY k'),
  );
});

test.each([false, true])(
  'pipes that race under one appId write each row once (own sink: %s)',
  async (hasSink) => {
    const { folder, values } = await pipeline(hasSink ? TOTALS : undefined);
    await Promise.all(
      [2, 3, 5].map(async (maxRows) => {
        const lake = await Lakehouse.open(folder);
        await (
          await lake.table('source')
        )
          .readStream({ maxRows })
          .pipeTo(await lake.table('copy'), { appId: 'p', write: hasSink ? addUp : undefined });
        await lake.close();
      }),
    );
    expect(await values(hasSink ? 'SELECT min(n), max(n) FROM copy' : IDS)).toEqual([
      hasSink ? [6n, 6n] : [12n, 12n],
    ]);
  },
);

test('the position survives checkpoints, and a sink that writes nothing moves it on', async () => {
  const { source, copy, folder } = await pipeline(
    "CREATE TABLE copy (id BIGINT) TBLPROPERTIES ('delta.checkpointInterval' = 1)",
  );
  const seen = [];
  const options = { appId: 'p', write: async (rows) => seen.push(...rows) };
  await source.readStream().pipeTo(copy, options);
  const lake = await Lakehouse.open(folder);
  await source.readStream().pipeTo(await lake.table('copy'), options);
  await lake.close();
  expect(seen).toHaveLength(12);
});

test("the target's rules refuse a batch whole, and mergeSchema adds columns", async () => {
  const { source, copy, sql, values } = await pipeline(
    'CREATE TABLE copy (id BIGINT); ALTER TABLE copy ADD CONSTRAINT small CHECK (id < 9)',
  );
  const run = (mergeSchema) =>
    source.readStream({ maxRows: 4 }).pipeTo(copy, { appId: 'p', mergeSchema });
  expect(await failure(run(false))).toMatchObject({ code: 'DELTA_METADATA_MISMATCH' });
  expect((await failure(run(true))).message).toContain('small');
  expect(await values(IDS)).toEqual([[8n, 8n]]);
  await sql('ALTER TABLE copy DROP CONSTRAINT small');
  await run(true);
  expect(await values(IDS)).toEqual([[12n, 12n]]);
});

test('an appId that belongs to another source or to plain writes is refused', async () => {
  const { source, copy, lake, sql } = await pipeline();
  await source.readStream().pipeTo(copy, { appId: 'p' });
  await sql(
    'DROP TABLE source; CREATE TABLE source AS SELECT 1L AS id, 1L AS k; INSERT INTO source VALUES (2, 2)',
  );
  const stream = (await lake.table('source')).readStream();
  expect(await failure(stream.pipeTo(copy, { appId: 'p' }))).toMatchObject({
    code: 'DIFFERENT_DELTA_TABLE_READ_BY_STREAMING_SOURCE',
  });
  await copy.append([{ id: 1 }], { appId: 'job', version: 4 });
  expect(await failure(stream.pipeTo(copy, { appId: 'job' }))).toMatchObject({
    code: 'STREAM_APP_ID_IN_USE',
  });
  for (const call of [
    stream.pipeTo(copy, {} as never),
    stream.pipeTo('copy' as never, { appId: 'q' }),
    copy.readStream().pipeTo(copy, { appId: 'q' }),
  ].map(failure))
    expect(await call).toMatchObject({ code: 'INVALID_OPTIONS' });
});

test('silt tail --into pipes from the terminal', async () => {
  const { folder, sql, values } = await pipeline();
  const run = () =>
    silt(folder, ['tail', 'source', '--into', 'copy', '--app-id', 'p', '--no-follow']);
  await run();
  await sql('INSERT INTO source VALUES (12, 0)');
  expect(await run()).toEqual({ code: 0, stdout: '', stderr: '' });
  expect(await values(IDS)).toEqual([[13n, 13n]]);
});

test("the position outlasts the target's retention of transactions", async () => {
  const { folder, sql, values, source, copy } =
    await pipeline(`CREATE TABLE copy (id BIGINT, k BIGINT)
    TBLPROPERTIES (delta.setTransactionRetentionDuration = '0 seconds', delta.checkpointInterval = 1)`);
  await source.readStream().pipeTo(copy, { appId: 'copier' });
  await sql("COMMENT ON TABLE copy IS 'Later'; INSERT INTO source VALUES (12, 0)");
  const later = await Lakehouse.open(folder);
  await (
    await later.table('source')
  )
    .readStream()
    .pipeTo(await later.table('copy'), { appId: 'copier' });
  await later.close();
  expect(await values(IDS)).toEqual([[13n, 13n]]);
});
