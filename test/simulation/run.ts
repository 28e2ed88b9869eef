// Runs many seeds with progress, or prints the calls of one that fails.
import { seedsAskedFor, simulate } from './bank.js';

const [first, count] = seedsAskedFor(10_000);
let [seeds, calls, commits] = [0, 0, 0];
try {
  await simulate(first, count, (world, history) => {
    [seeds, calls, commits] = [
      seeds + 1,
      calls + world.trace.length,
      commits + history.commits.length,
    ];
    if (seeds % 100 === 0 || seeds === count)
      console.log(`${seeds} of ${count} seeds passed, with ${calls} calls and ${commits} commits`);
  });
} catch (error) {
  console.error(`${error.trace.join('\n')}\n${error.cause.stack}\n${error.message}`);
  process.exitCode = 1;
}
