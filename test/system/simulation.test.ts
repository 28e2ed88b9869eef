import { expect, test } from 'vitest';
import { seedsAskedFor, simulate } from '../simulation/bank.js';

test(
  'transfers keep their total in a serial order, under every fault',
  { timeout: Infinity },
  async () => {
    const [first, count] = seedsAskedFor(200);
    const faults = new Set();
    await simulate(first, count, (world) => world.faultsSeen.forEach((fault) => faults.add(fault)));
    if (count >= 100) expect(faults.size).toBe(6);
  },
);
