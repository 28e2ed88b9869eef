import type { Trial } from '../workload.js';

/** What is asked before the clock starts, and after. */
export interface Passes<T> {
  readonly untimed: readonly T[];
  readonly timed: readonly T[];
}

export function mapPasses<T, U>({ untimed, timed }: Passes<T>, map: (item: T) => U): Passes<U> {
  return { untimed: untimed.map(map), timed: timed.map(map) };
}

/** As `time_queries` in python/passes.py. */
export async function timePasses<T, Opened>(
  { untimed, timed }: Passes<T>,
  { time }: Trial,
  open: () => Promise<Opened>,
  ask: (question: T, opened: Opened) => Promise<unknown>,
): Promise<unknown[]> {
  let opening: Promise<Opened> | undefined;
  const askAll = async (questions: readonly T[]): Promise<unknown[]> => {
    const answers: unknown[] = [];
    for (const question of questions) answers.push(await ask(question, await (opening ??= open())));
    return answers;
  };
  await askAll(untimed);
  return time(() => askAll(timed));
}
