import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { scratchFolder, scratchLake } from '../support/lake.js';

/** A warehouse, and a folder `inbox` for the files to load. */
export async function loadingLake(options = {}) {
  const scratch = await scratchLake(options);
  const inbox = scratchFolder();
  const save = (name, content) => {
    const file = path.join(inbox, name);
    mkdirSync(path.dirname(file), { recursive: true });
    writeFileSync(file, content);
    return file;
  };
  const query = async (text) => {
    const { columns, rows } = await scratch.lake.sql(text);
    return {
      columns: columns.map(({ name, type }) => `${name} ${type}`),
      rows: rows.map(Object.values),
    };
  };
  const read = (content, settings = '', name = 'data.csv') =>
    query(`SELECT * FROM read_files('${save(name, content)}'${settings && `, ${settings}`})`);
  return { ...scratch, inbox, save, query, read };
}
