import { copyFileSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { startExplorer } from '../../src/explorer/server.js';
import { Lakehouse } from '../../src/index.js';
import { commitLocation } from '../../src/log/file-names.js';
import { launchChromium, loaded } from '../../test/support/browser.js';
import type { Trial, Workload } from '../workload.js';

// The log is generated. Only the data files that a view reads exist: the first and the last few.
// The files view does not wait for its estimate of what VACUUM would free, so that is not timed.

const COMMITS = 10_000;
const FILES_PER_COMMIT = 10;
const ROWS_PER_FILE = 1000;
const COMMITS_AFTER_CHECKPOINT = 5;

function commitText(version: number, size: number): string {
  const adds = Array.from({ length: FILES_PER_COMMIT }, (_, index) => {
    const number = version * FILES_PER_COMMIT + index;
    const bounds = (id: number): object => ({ id, name: `event ${String(id).padStart(9, '0')}` });
    const stats = {
      numRecords: ROWS_PER_FILE,
      minValues: bounds(number * ROWS_PER_FILE),
      maxValues: bounds((number + 1) * ROWS_PER_FILE - 1),
      nullCount: { id: 0, name: 0 },
    };
    return {
      add: {
        path: `part-${number}.parquet`,
        partitionValues: { day: String(Math.floor(number / 1000)) },
        size,
        modificationTime: 1_700_000_000_000 + number,
        dataChange: true,
        stats: JSON.stringify(stats),
      },
    };
  });
  const commitInfo = {
    operation: 'WRITE',
    operationMetrics: { numFiles: String(FILES_PER_COMMIT) },
  };
  return [{ commitInfo }, ...adds].map((action) => `${JSON.stringify(action)}\n`).join('');
}

async function prepare({ folder, scale }: Trial): Promise<unknown> {
  const commits = Math.round(COMMITS * scale);
  const checkpointed = commits - COMMITS_AFTER_CHECKPOINT;
  const [events, model] = ['events', 'model'].map((name) =>
    path.join(folder, 'default.db', name),
  ) as [string, string];
  const lake = await Lakehouse.open(folder);
  await lake.sql(`CREATE TABLE model AS SELECT id, concat('event ', id) AS name FROM range(${ROWS_PER_FILE});
    CREATE TABLE events (id BIGINT, name STRING, day INT) PARTITIONED BY (day) TBLPROPERTIES ('delta.checkpointInterval' = '${checkpointed}')`);
  const data = path.join(
    model,
    readdirSync(model).find((name) => name.endsWith('.parquet'))!,
  );
  const size = readFileSync(data).length;

  for (let version = 1; version <= commits; version++) {
    if (version === checkpointed) await lake.sql("COMMENT ON TABLE events IS 'Generated'");
    else writeFileSync(commitLocation(events, version), commitText(version, size));
    if (version > 1 && version < checkpointed) continue;
    for (let index = 0; index < FILES_PER_COMMIT; index++)
      copyFileSync(data, path.join(events, `part-${version * FILES_PER_COMMIT + index}.parquet`));
  }
  await lake.close();
  return null;
}

/** Times a view in Chromium, from its URL until nothing is loading, on a server that has not opened the table. */
function view(name: string, title: string, url: string): Workload {
  const silt = async ({ folder, time }: Trial): Promise<unknown> => {
    const [explorer, browser] = await Promise.all([
      startExplorer({ target: folder }),
      launchChromium(),
    ]);
    try {
      const page = await browser.newPage();
      await page.goto(explorer.url.replace('/#', '/browse/hive_metastore/default/model/data#'));
      await loaded(page);
      await time(async () => {
        await page.goto(new URL(`/browse/hive_metastore/default/events/${url}`, explorer.url).href);
        await loaded(page);
      });
      const problems = await page.getByRole('alert').allTextContents();
      if (problems.length > 0) throw new Error(problems.join('\n'));
      return await page.title();
    } finally {
      await browser.close();
      await explorer.close();
    }
  };
  return {
    name: `explorer-${name}`,
    title: `Show ${title} of a table of 100,000 files and 10,000 commits (goal: under 1 s)`,
    goals: {},
    prepare,
    contenders: { silt },
  };
}

const workloads: Workload[] = [
  view('overview', 'the schema and details', 'overview'),
  view('data', 'sample rows', 'data'),
  view('statistics', 'the column statistics', 'statistics'),
  view('history', 'the timeline and chart', 'history'),
  view('commit', 'one commit', 'history/500'),
  view('compare', 'the rows changed by the last commit', 'compare'),
  view(
    'files',
    'the files that a predicate skips, with ranges,',
    'files?column=name&where=id<500000',
  ),
  view('partitions', 'the partitions', 'files?list=partitions'),
  view('lineage', 'the lineage', 'lineage'),
];

export default workloads;
