import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';
import { Lakehouse } from '../../src/index.js';

/** An empty folder that is deleted after the current test. */
export function scratchFolder() {
  const folder = mkdtempSync(path.join(tmpdir(), 'silt-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** A fresh warehouse for the current test, with shorthands for looking at it. */
export async function scratchLake(options = {}) {
  const folder = scratchFolder();
  const lake = await Lakehouse.open(folder, options);
  onTestFinished(() => lake.close());
  const sql = async (text, params?) => (await lake.sql(text, { params })).rows;
  const locationOf = async (table) =>
    fileURLToPath((await sql(`DESCRIBE DETAIL ${table}`))[0].location);
  return {
    folder,
    lake,
    /** Rows as objects. */
    sql,
    /** Rows as arrays. */
    values: async (text, params?) => (await sql(text, params)).map(Object.values),
    locationOf,
    actionsOf: async (table, version) => commitActions(await locationOf(table), version),
  };
}

export function commitPath(location, version) {
  return path.join(location, '_delta_log', `${String(version).padStart(20, '0')}.json`);
}

export function commitActions(location, version) {
  return readFileSync(commitPath(location, version), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
}

/** The error that a promise rejects with. */
export function failure(promise) {
  return promise.then(
    () => Promise.reject(new Error('Expected a failure, but the call succeeded.')),
    (error) => error,
  );
}
