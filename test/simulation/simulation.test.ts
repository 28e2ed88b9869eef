import { expect, onTestFinished, test } from 'vitest';
import { CONFLICT_RULES } from '../../src/log/conflicts.js';
import { simulate } from './bank.js';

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
  [['DELTA_CONCURRENT_TRANSACTION'], /a second time/],
  [['DELTA_CONCURRENT_APPEND'], /a second time/],
  [
    ['DELTA_CONCURRENT_APPEND', 'DELTA_CONCURRENT_DELETE_READ', 'DELTA_CONCURRENT_DELETE_DELETE'],
    /total is wrong|stale|second time|in order/,
  ],
] as const)('catches a commit loop without %j', async (codes, complaint) => {
  for (const code of codes) {
    const rule = CONFLICT_RULES.get(code);
    CONFLICT_RULES.set(code, () => undefined);
    onTestFinished(() => void CONFLICT_RULES.set(code, rule));
  }
  await expect(simulate(0, 30)).rejects.toThrow(complaint);
});
