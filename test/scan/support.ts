import { mkdirSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import { parquetWriteFile } from 'hyparquet-writer';
import { commitPath, scratchFolder } from '../support/lake.js';

export const field = (name, type, metadata = {}) => ({ name, type, nullable: true, metadata });
export const struct = (...fields) => ({ type: 'struct', fields });
export const array = (elementType) => ({ type: 'array', elementType, containsNull: true });

/**
 * A table as another engine might have written it. A file has `select` (the engine's own SQL, with
 * any `options` of its COPY) or `parquet` (for hyparquet-writer); its other members go into its `add`.
 */
export async function foreignTable({
  fields,
  files,
  partitionColumns = [],
  features = [],
  configuration = {},
  location = scratchFolder(),
}) {
  const instance = await DuckDBInstance.create(':memory:', { threads: '1' });
  const connection = await instance.connect();
  const adds = [];
  for (const [
    index,
    { select, options = '', parquet, name = `${index}.parquet`, stats, ...add },
  ] of files.entries()) {
    const filename = path.resolve(location, name);
    mkdirSync(path.dirname(filename), { recursive: true });
    if (parquet) parquetWriteFile({ filename, ...parquet });
    else
      await connection.run(
        `COPY (${select}) TO '${filename}' (FORMAT parquet${options && `, ${options}`})`,
      );
    const text = typeof stats === 'object' ? JSON.stringify(stats) : stats;
    adds.push({
      add: {
        path: name,
        size: statSync(filename).size,
        modificationTime: 1000,
        dataChange: true,
        partitionValues: {},
        stats: text,
        ...add,
      },
    });
  }
  connection.closeSync();
  instance.closeSync();
  const actions = [
    {
      protocol: {
        minReaderVersion: 3,
        minWriterVersion: 7,
        readerFeatures: features,
        writerFeatures: features,
      },
    },
    {
      metaData: {
        id: 'foreign',
        format: { provider: 'parquet' },
        schemaString: JSON.stringify(struct(...fields)),
        partitionColumns,
        configuration,
      },
    },
    ...adds,
  ];
  mkdirSync(path.join(location, '_delta_log'), { recursive: true });
  writeFileSync(
    commitPath(location, 0),
    actions.map((action) => JSON.stringify(action)).join('\n'),
  );
  return { location, table: `delta.\`${location}\`` };
}

/** How many files each scan of a query reads, as EXPLAIN says. */
export async function filesRead(sql, query, params?) {
  const [{ plan }] = await sql(`EXPLAIN ${query}`, params);
  return Array.from(plan.matchAll(/Files read: (\d+)/g), ([, count]) => Number(count));
}
