// The open-source server needs a real cloud to issue Azure and Google credentials, so a stand-in
// that follows its OpenAPI description hands them out here. test/interop has S3 and the real server.
import { text } from 'node:stream/consumers';
import {
  ContainerSASPermissions,
  generateBlobSASQueryParameters,
  StorageSharedKeyCredential,
} from '@azure/storage-blob';
import { expect, onTestFinished, test } from 'vitest';
import { failure, scratchLake } from '../support/lake.js';
import { listen, startProxy } from '../support/proxy.js';
import { startAzure, startGcs } from './support/emulators.js';

const HOUR = 3_600_000;

/** Each gives a store that refuses the caller's own credentials, and a way to issue others. */
const CLOUDS = {
  async Azure() {
    const { root, stop, storage } = await startAzure();
    onTestFinished(() => void stop());
    const key = new StorageSharedKeyCredential('dummy', storage.azure.accountKey);
    const issue = (mayWrite) => {
      const permissions = ContainerSASPermissions.parse(mayWrite ? 'racwdl' : 'rl');
      const expiresOn = new Date(Date.now() + HOUR);
      const sas = generateBlobSASQueryParameters(
        { containerName: 'lake', permissions, expiresOn },
        key,
      );
      return { azure_user_delegation_sas: { sas_token: String(sas) } };
    };
    return { root, issue, storage: { azure: { ...storage.azure, accountKey: btoa('wrong key') } } };
  },

  async GCS() {
    const { root, stop, storage } = await startGcs();
    // The emulator checks no token.
    const gate = await startProxy(storage.gcs.endpoint, ({ method, headers: { authorization } }) =>
      authorization === 'Bearer may-write' ||
      (authorization === 'Bearer may-read' && method === 'GET')
        ? undefined
        : 403,
    );
    onTestFinished(() => void [gate.stop(), stop()]);
    return {
      root,
      issue: (mayWrite) => ({
        gcp_oauth_token: { oauth_token: mayWrite ? 'may-write' : 'may-read' },
      }),
      storage: { gcs: { ...storage.gcs, endpoint: gate.url, bearerToken: 'wrong token' } },
    };
  },
};

/** A catalog `main` with one schema, `sales`. The tokens `writer` and `reader` may do as they say. */
async function startCatalog(issue, now) {
  const tables = new Map();
  const issued = [];
  const answer = async (request) => {
    const [, collection, name] = /unity-catalog\/([\w-]+)\/?([^?]*)/.exec(request.url);
    const body = request.method === 'POST' ? JSON.parse(await text(request)) : undefined;
    if (collection.startsWith('temporary')) {
      const [token, mayWrite] = [request.headers.authorization, body.operation !== 'READ'];
      if (token !== 'Bearer writer' && (mayWrite || token !== 'Bearer reader')) return 403;
      issued.push(body.operation);
      return { ...issue(mayWrite), expiration_time: now() + HOUR };
    }
    if (collection !== 'tables') return { name };
    if (body) tables.set(`main.sales.${body.name}`, { ...body, table_id: body.name });
    return name ? (tables.get(name) ?? 404) : { tables: [...tables.values()] };
  };
  const { url, stop } = await listen(async (request, response) => {
    const found = await answer(request);
    if (typeof found === 'number') response.writeHead(found).end('{"message":"No"}');
    else response.end(JSON.stringify(found));
  });
  onTestFinished(stop);
  return { url, issued };
}

test.each(Object.keys(CLOUDS))('%s is reached with what the catalog hands out', async (cloud) => {
  const { root, storage, issue } = await CLOUDS[cloud]();
  let lead = 0;
  const now = () => Date.now() + lead;
  const { url, issued } = await startCatalog(issue, now);
  const as = (token) => scratchLake({ unity: { url, token }, storage, environment: { now } });
  const total = 'SELECT sum(id) FROM main.sales.orders';

  const writer = await as('writer');
  await writer.sql(`CREATE TABLE main.sales.orders LOCATION '${root}/orders' AS SELECT 1 AS id;
    INSERT INTO main.sales.orders VALUES (2); UPDATE main.sales.orders SET id = 10 WHERE id = 1`);
  expect(await writer.values(total)).toEqual([[12n]]);
  expect(issued.splice(0)).toEqual(['PATH_CREATE_TABLE', 'READ_WRITE']);
  lead = HOUR - 60_000;
  expect(await writer.values(total)).toEqual([[12n]]);
  expect(issued.splice(0)).toEqual(['READ_WRITE']);

  const reader = await as('reader');
  const byPath = await failure(reader.sql(`SELECT * FROM delta.\`${root}/orders\``));
  expect(byPath.code).toBe('STORAGE_ACCESS_DENIED');
  const refused = await failure(reader.sql('INSERT INTO main.sales.orders VALUES (3)'));
  expect(refused.code).toBe('STORAGE_ACCESS_DENIED');
  expect(refused.message).not.toMatch(/sig=\w|may-read/);
  expect(await reader.values(total)).toEqual([[12n]]);

  expect((await failure((await as('stranger')).sql(total))).code).toBe('CATALOG_ACCESS_DENIED');
});
