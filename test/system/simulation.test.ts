import { expect, test } from 'vitest';
import { seedsAskedFor, simulate } from '../simulation/bank.js';
import { breakRules } from '../simulation/broken-rules.js';

test(
  'transfers keep their total in a serial order, under every fault',
  { timeout: 0 },
  async () => {
    const [first, count] = seedsAskedFor(200);
    const faults = new Set();
    await simulate(first, count, (world) => world.faultsSeen.forEach((fault) => faults.add(fault)));
    if (count >= 100) expect(faults.size).toBe(6);
  },
);

test.each(['DELTA_CONCURRENT_APPEND', 'DELTA_CONCURRENT_TRANSACTION'])(
  'catches a commit loop that lacks the rule %s',
  async (code) => {
    breakRules(code);
    await expect(simulate(0, 100)).rejects.toThrow('a second time');
  },
);
