// The explorer's views of a large table, in Chromium.
// The files view does not wait for its estimate of what VACUUM would free, so that is not timed.
import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import type { Events } from '../data/events.js';
import { CLI, script } from '../silt.js';
import type { Trial, Workload } from '../workload.js';

const SCHEMA_PAGE = '/browse/hive_metastore/default';

const nameTables = script(
  () =>
    `CREATE TABLE events LOCATION 'dbfs:/events'; CREATE TABLE other AS SELECT id FROM range(10)`,
);

/** From the view's URL until nothing is loading, on a server that has shown only another table. */
async function timeView(view: string, trial: Trial): Promise<string> {
  const { launchChromium, loaded } = await import('../../test/support/browser.js');
  await nameTables(trial);
  const browser = await launchChromium();
  const server = spawn(process.execPath, [CLI, 'ui', trial.folder]);
  try {
    const { value: url } = await createInterface(server.stdout)[Symbol.asyncIterator]().next();
    if (!url) throw new Error('The explorer did not start.');
    const page = await browser.newPage();
    const show = async (address: string): Promise<void> => {
      await page.goto(address);
      await loaded(page);
    };
    await show(url.replace('/#', `${SCHEMA_PAGE}/other/data#`));
    await trial.time(() => show(new URL(`${SCHEMA_PAGE}/events/${view}`, url).href), server.pid);
    const problems = await page.getByRole('alert').allTextContents();
    if (problems.length > 0) throw new Error(problems.join('\n'));
    return await page.title();
  } finally {
    server.kill();
    await browser.close();
  }
}

const VIEWS = [
  { name: 'overview', title: 'the schema and details' },
  { name: 'data', title: 'sample rows' },
  { name: 'statistics', title: 'column statistics' },
  { name: 'history', title: 'the timeline and chart' },
  { name: 'commit', title: 'one commit', view: 'history/10' },
  { name: 'compare', title: 'the rows that the last commit changed' },
  {
    name: 'files',
    title: 'the files that a predicate skips',
    view: 'files?column=name&where=id<5000',
  },
  { name: 'partitions', title: 'the partitions', view: 'files?list=partitions' },
  { name: 'lineage', title: 'the lineage' },
];

export function explorerWorkloads({ longHistory }: Events): Workload[] {
  return VIEWS.map(({ name, title, view = name }) => ({
    name: `explorer-${name}`,
    title: `Explorer: ${title}`,
    data: longHistory,
    ways: { browser: (trial) => timeView(view, trial) },
  }));
}
