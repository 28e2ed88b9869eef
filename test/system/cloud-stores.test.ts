import { randomUUID } from 'node:crypto';
import { inspect } from 'node:util';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { DeltaTable } from '../../src/index.js';
import { storageContract } from '../storage/contract.js';
import { failure } from '../support/lake.js';
import { listen, startProxy } from '../support/proxy.js';
import { startAzure, startGcs, startS3 } from './support/emulators.js';

function emulated(start) {
  let emulator;
  beforeAll(async () => void (emulator = await start()));
  afterAll(() => emulator.stop());
  return () => emulator;
}

describe('Azure', () => storageContract(emulated(startAzure)));
describe('GCS', () => storageContract(emulated(startGcs), { pageSize: 1000 }));

describe('S3', () => {
  const s3 = emulated(startS3);
  storageContract(s3, { pageSize: 1000 });

  /** A table that is reached through a proxy. */
  async function watched(meddle?, rows = [{ id: 0, noise: '' }]) {
    const location = `s3://lake/${randomUUID()}`;
    const direct = await DeltaTable.create(location, { rows, storage: s3().storage });
    const proxy = await startProxy(s3().storage.s3.endpoint, meddle);
    onTestFinished(proxy.stop);
    const table = await DeltaTable.open(location, {
      storage: { s3: { ...s3().storage.s3, endpoint: proxy.url } },
    });
    return { table, direct, requests: proxy.requests };
  }
  const isCommit = ({ method, url }) => method === 'PUT' && /\d{20}\.json/.test(url);

  test('an append to an open table takes four requests', async () => {
    const { table, requests } = await watched();
    await table.append([{ id: 1 }]);
    requests.length = 0;
    await table.append([{ id: 2 }]);
    expect(requests.map(({ method }) => method)).toEqual(['GET', 'PUT', 'HEAD', 'PUT']);
  });

  test('a query fetches only its column, and only once', async () => {
    const rows = Array.from({ length: 100_000 }, (_, index) => ({
      id: Math.imul(index, 2654435761),
      noise: randomUUID(),
    }));
    const { table, requests } = await watched(undefined, rows);
    const fetched = async () => {
      requests.length = 0;
      expect(await table.scan({ columns: ['id'] }).toArray()).toHaveLength(rows.length);
      return requests
        .filter(({ url }) => url.includes('.parquet'))
        .reduce((sum, { bytes }) => sum + bytes, 0);
    };
    expect(await fetched()).toBeLessThan(1.1 * 4 * rows.length);
    expect(await fetched()).toBe(0);
  });

  test.each([
    ['its reply is lost', 'lose the reply'],
    ['the store is busy with a rival', 409],
    ['the store throttles', 503],
  ])('a commit lands once when %s', async (_, fault) => {
    let faults = 2;
    const { table, direct } = await watched((request) =>
      isCommit(request) && faults-- > 0 ? fault : undefined,
    );
    expect(await table.append([{ id: 1 }])).toMatchObject({ version: 1 });
    expect([await direct.count(), direct.version]).toEqual([2, 1]);
  });

  test('a store that ignores the condition is not written', async () => {
    const { table, direct } = await watched(({ headers }) => void delete headers['if-none-match']);
    expect(await failure(table.append([{ id: 1 }]))).toMatchObject({ code: 'STORAGE_UNSUPPORTED' });
    expect(await direct.refresh()).toBe(0);
  });

  test('a refusal is clear, and shows no secret', async () => {
    const server = await listen((_, response) =>
      response
        .writeHead(403)
        .end('<Error><Code>InvalidToken</Code><Message>Bad token dummy-token</Message></Error>'),
    );
    onTestFinished(server.stop);
    const error = await failure(
      DeltaTable.open('s3://lake/t', {
        storage: { s3: { ...s3().storage.s3, endpoint: server.url, sessionToken: 'dummy-token' } },
      }),
    );
    expect(error).toMatchObject({
      code: 'STORAGE_ACCESS_DENIED',
      message: expect.stringContaining('Bad token'),
    });
    expect(inspect(error, { depth: 9 })).not.toMatch(/dummy-(token|secret)/);
  });
});
