import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { CLI } from '../support/cli.js';
import { scratchLake } from '../support/lake.js';

test('the shell completes names, spans lines, cancels, and keeps its history', async () => {
  const { folder, sql } = await scratchLake();
  await sql('CREATE TABLE lighthouses AS SELECT 31 AS range_km');
  // `script` gives the command a terminal.
  const shell = spawn(
    'script',
    ['--quiet', '--return', '--command', 'stty columns 80; exec node "$CLI" sql', '/dev/null'],
    { env: { ...process.env, CLI, HOME: folder, SILT_WAREHOUSE: folder } },
  );
  onTestFinished(() => void shell.kill());
  let screen = '';
  shell.stdout.on('data', (text) => (screen += text));
  const type = async (keys, expected) => {
    screen = '';
    shell.stdin.write(keys);
    await vi.waitFor(() => expect(screen).toContain(expected), { timeout: 30_000 });
  };

  await type('', 'silt> ');
  await type('SELECT 1 + 1 AS two\r', '...');
  await type('FROM light', 'light');
  await type('\t', 'houses');
  await type(' WHERE range_', 'range_');
  await type('\t', 'km');
  await type(' > 0;\r', '│   2 │');
  await type('SELECT max(id % 7) FROM range(1000000000000);\r', '░');
  await type('\x03', 'OPERATION_CANCELED');
  await type('DESCRIBE HISTORY lighthouses;\r', 'operation           │ CREATE TABLE AS SELECT');
  shell.stdin.write('exit\r');
  expect((await once(shell, 'exit'))[0]).toBe(0);
  expect(readFileSync(`${folder}/.silt_history`, 'utf8')).toContain(
    'DESCRIBE HISTORY lighthouses;',
  );
});
