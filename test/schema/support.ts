import { readdirSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect } from 'vitest';
import { commitActions, commitPath, failure, scratchLake } from '../support/lake.js';

export const MAPPED = `TBLPROPERTIES ('delta.columnMapping.mode' = 'name')`;
export const DEFAULTS = `TBLPROPERTIES ('delta.feature.allowColumnDefaults' = 'supported')`;

export function lastVersion(location) {
  return Math.max(
    ...readdirSync(`${location}/_delta_log`)
      .filter((name) => /^\d+\.json$/.test(name))
      .map((name) => parseInt(name, 10)),
  );
}

/** The newest action of a kind in a table's log. */
export function newest(location, kind) {
  for (let version = lastVersion(location); ; version--) {
    const found = commitActions(location, version).find((action) => action[kind]);
    if (found) return found[kind];
  }
}

/** A warehouse in which `setup` has made the table `t`. */
export async function lakeWith(setup) {
  const scratch = await scratchLake();
  await scratch.sql(setup);
  const [detail] = await scratch.sql('DESCRIBE DETAIL t');
  const location = detail.location.startsWith('dbfs:')
    ? detail.location.replace('dbfs:', scratch.folder)
    : fileURLToPath(detail.location);
  return {
    ...scratch,
    location,
    newest: (kind) => newest(location, kind),
    fields: () => JSON.parse(newest(location, 'metaData').schemaString).fields,
    rows: () => scratch.values('SELECT * FROM t ORDER BY 1'),
    /** Commits as another engine would. */
    commit: (...actions) =>
      writeFileSync(
        commitPath(location, lastVersion(location) + 1),
        actions.map((action) => JSON.stringify(action)).join('\n'),
      ),
    /** Expects a failure that leaves `t` at its version. */
    async refuses(statement, code, text = '') {
      const version = lastVersion(location);
      const error = await failure(scratch.sql(statement));
      expect({ statement, code: error.code, message: error.message }).toEqual({
        statement,
        code,
        message: expect.stringContaining(text),
      });
      expect(lastVersion(location)).toBe(version);
    },
  };
}
