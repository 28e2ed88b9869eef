// npm run bench -- [ROW or GROUP...] [--scale 0.1] [--runs 3] [--output FILE] [--list]
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { installDeltaJars, installPython } from '../test/interop/support/install.js';
import { Dataset } from './dataset.js';
import { comparisonsOf, megabytes, ratioText, readResults, sizeText, timeText } from './results.js';
import type { MeasuredRow } from './results.js';
import { ROWS, withoutSpark } from './rows.js';
import type { Row } from './rows.js';
import { bundleWorker } from './workers.js';

const { values: options, positionals: wanted } = parseArgs({
  allowPositionals: true,
  options: {
    scale: { type: 'string', default: '1' },
    runs: { type: 'string', default: '3' },
    output: { type: 'string' },
    list: { type: 'boolean' },
  },
});

function chosenRows(): Row[] {
  const isCalled = (word: string, { name, groups }: Row): boolean =>
    word === name || groups.includes(word);
  const unknown = wanted.find((word) => !ROWS.some((row) => isCalled(word, row)));
  if (unknown) throw new Error(`No row or group is named ${unknown}. --list shows the names.`);
  return ROWS.filter((row) => wanted.length === 0 || wanted.some((word) => isCalled(word, row)));
}

function sizeOf({ workload: { data }, scale }: Row): number {
  const grains = Math.round((data.size * scale * Number(options.scale)) / data.grain);
  return Math.max(grains, 1) * data.grain;
}

function print(row: MeasuredRow): void {
  const elapsed = process.uptime().toFixed(0);
  console.log(`\n${row.name}: ${row.workload.title}; ${sizeText(row)} [${elapsed} s in]`);
  for (const [name, figures] of Object.entries(row.result.contenders)) {
    const cells = [
      timeText(figures.seconds),
      `${megabytes(figures.peakBytes)} MB peak`,
      `${megabytes(figures.writtenBytes)} MB written`,
    ];
    const { ratio, goal } = comparisonsOf(row).find(({ peer }) => peer === name) ?? {};
    const verdict = `${ratio ? `  Silt is ${ratioText(ratio)} as fast` : ''}${goal ? ` (goal ${ratioText(goal)})` : ''}`;
    console.log(`  ${name.padEnd(10)}${cells.map((cell) => cell.padStart(18)).join('')}${verdict}`);
  }
}

/** Keeps the other rows that the file has, so that a row can be measured again by itself. */
function save(file: string, { name, result }: MeasuredRow): void {
  const earlier = existsSync(file) ? readResults([file]) : {};
  writeFileSync(file, JSON.stringify({ ...earlier, [name]: result }, null, 2));
}

/** The rows must share their data and its size. */
async function runTogether(scratch: string, rows: readonly Row[]): Promise<void> {
  const dataset = new Dataset(mkdtempSync(`${scratch}/`), rows[0]!.workload.data, sizeOf(rows[0]!));
  for (const row of rows) {
    try {
      const measured = { ...row, result: await dataset.run(row, Number(options.runs)) };
      print(measured);
      if (options.output) save(options.output, measured);
    } catch (error) {
      console.error(`\n${row.name} FAILED: ${String(error)}`);
      process.exitCode = 1;
      await dataset.stopPython();
    }
  }
  await dataset.close();
}

/** Starting and warming Spark takes a minute, which is worth it only for figures that are kept. */
function forAQuickLook(rows: readonly Row[]): Row[] {
  if (rows.some(({ workload }) => workload.peers?.Spark))
    console.log('Spark runs only with --output.');
  return rows.map((row) => ({ ...row, workload: withoutSpark(row.workload) }));
}

/** It holds gigabytes, so it goes even when the run is interrupted. */
function scratchFolder(): string {
  const folder = mkdtempSync(path.join(tmpdir(), 'silt-bench-'));
  process.on('exit', () => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));
  return folder;
}

if (options.list) {
  for (const { name, groups } of chosenRows()) console.log(name.padEnd(40), groups.join(' '));
} else {
  const rows = options.output ? chosenRows() : forAQuickLook(chosenRows());
  installPython();
  if (rows.some(({ workload }) => workload.peers?.Spark)) installDeltaJars();
  bundleWorker();
  const scratch = scratchFolder();
  for (const data of new Set(rows.map(({ workload }) => workload.data))) {
    const sharing = rows.filter(({ workload }) => workload.data === data);
    for (const size of new Set(sharing.map(sizeOf)))
      await runTogether(
        scratch,
        sharing.filter((row) => sizeOf(row) === size),
      );
  }
}
