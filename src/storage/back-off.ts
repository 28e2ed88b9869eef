import type { Environment } from './storage.js';

/** Waits a random time below a bound that doubles with each attempt, so that rivals fall out of step. */
export function backOff(
  environment: Environment,
  attempt: number,
  longestMilliseconds: number,
): Promise<void> {
  return environment.sleep(environment.random() * Math.min(2 ** attempt, longestMilliseconds));
}
