import { request } from 'node:http';
import { onTestFinished } from 'vitest';
import { startExplorer } from '../../src/explorer/server.js';

export const named = (table) => ['hive_metastore', 'default', table];

/** A running explorer for the current test, and its HTTP API. */
export async function serve(target, options = {}) {
  const explorer = await startExplorer({ target, ...options });
  onTestFinished(() => explorer.close());
  const { origin, hash } = new URL(explorer.url);
  const token = hash.slice('#token='.length);
  /** Unlike fetch, it lets a test set any header. */
  const send = (path, { body = '', method = 'POST', headers = {}, signal } = {}) =>
    new Promise((resolve, reject) => {
      const given = Object.entries({ authorization: `Bearer ${token}`, ...headers }).filter(
        ([, value]) => value,
      );
      request(
        origin,
        { path, method, signal, headers: Object.fromEntries(given), agent: false },
        async (response) => {
          const text = Buffer.concat(await response.toArray()).toString();
          const isJson = response.headers['content-type']?.includes('json');
          resolve({
            status: response.statusCode,
            headers: response.headers,
            body: isJson ? JSON.parse(text) : text,
          });
        },
      )
        .on('error', reject)
        .end(body);
    });
  const call = async (name, body = {}, signal?) =>
    (await send(`/api/${name}`, { body: JSON.stringify(body), signal })).body;
  return {
    url: explorer.url,
    origin,
    token,
    send,
    call,
    apply: (sql) => call('run', { sql, confirmed: true }),
  };
}
