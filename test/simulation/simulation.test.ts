import { expect, test } from 'vitest';
import { simulate } from './bank.js';
import { breakRules } from './broken-rules.js';

test('seeds keep their totals in a serial order, and replay call for call', async () => {
  const traces = async () => {
    const all = [];
    await simulate(0, 3, ({ trace }) => all.push(trace));
    return all;
  };
  const first = await traces();
  expect(await traces()).toEqual(first);
  expect(first[0]).not.toEqual(first[2]);
});

test.each([
  ['a stalled resume survives another process publishing and cleaning up first', 1400],
  ['a commit that clean-up overtook during a resume is not acknowledged', 2998],
])('%s', async (_, seed) => {
  await expect(simulate(seed, 1)).resolves.not.toThrow();
});

test('catches a commit loop that lets two writers change one file', async () => {
  breakRules(
    'DELTA_CONCURRENT_APPEND',
    'DELTA_CONCURRENT_DELETE_READ',
    'DELTA_CONCURRENT_DELETE_DELETE',
  );
  await expect(simulate(0, 30)).rejects.toThrow(/total is wrong|stale|second time|in order/);
});
