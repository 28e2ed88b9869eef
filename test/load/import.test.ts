import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { silt } from '../support/cli.js';
import { loadingLake } from './support.js';

test('import creates a table, and then appends to it by name and by its types', async () => {
  const { folder, save, inbox, query } = await loadingLake();
  save('1.csv', 'Order id,zip\n1,00501\n');
  save('2.csv', 'Order id,zip\n2,10001\n');
  const created = await silt(folder, ['import', `${inbox}/*.csv`, '--into', 'orders']);
  expect(created).toEqual({
    code: 0,
    stderr: '',
    stdout: 'Created orders: 2 rows from 2 files, version 0.\n',
  });
  const piped = gzipSync('{"zip":90210,"ORDER ID":"3","note":"x"}');
  const appended = await silt(folder, ['import', '-', '--into', 'orders', '--merge-schema'], piped);
  expect(appended.stdout).toBe('Appended to orders: 1 row from 1 file, version 1.\n');
  expect(await query('SELECT * FROM orders ORDER BY 1')).toEqual({
    columns: ['Order id bigint', 'zip string', 'note string'],
    rows: [
      [1n, '00501', null],
      [2n, '10001', null],
      [3n, '90210', 'x'],
    ],
  });
});

test('a failure names the flag that settles it, and leaves no table', async () => {
  const { folder, values } = await loadingLake();
  const input = `day,n\n${'01/02/2024,1\n'.repeat(5000)}01/02/2024,x\n`;
  const args = ['import', '-', '--into', 't', '--partition-by', 'day'];
  const refused = await silt(folder, args, input);
  expect(refused).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/line 2 of standard input.* --date-format/),
  });
  expect(await values('SHOW TABLES')).toEqual([]);
  await silt(folder, [...args, '--date-format', 'dd/MM/yyyy'], input);
  expect(await values('SELECT day, max(n), count(*) FROM t GROUP BY day')).toEqual([
    ['2024-02-01', 'x', 5001n],
  ]);
});
