import type { Workload } from './workload.js';

/** Runs one contender of one workload, and prints its measurements as JSON. */
export async function runTrial(
  workloads: readonly Workload[],
  [name, contender, folder, scale]: string[],
): Promise<void> {
  const workload = workloads.find((candidate) => candidate.name === name)!;
  const run = contender === 'prepare' ? workload.prepare : workload.contenders[contender!];
  if (typeof run !== 'function') throw new Error(`${name} has no contender ${contender}.`);
  const measured = { seconds: 0, peakBytes: 0 };
  const answer = await run({
    folder: folder!,
    scale: Number(scale),
    async time(work) {
      const start = performance.now();
      const result = await work();
      measured.seconds = (performance.now() - start) / 1000;
      measured.peakBytes = process.resourceUsage().maxRSS * 1024;
      return result;
    },
  });
  console.log(
    JSON.stringify({ ...measured, answer }, (_, value) =>
      typeof value === 'bigint' ? Number(value) : value,
    ),
  );
}
