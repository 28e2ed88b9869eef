import type { Storage } from './storage.js';

export interface WantedFile {
  readonly location: string;
  readonly size: number;
}

/** Who asks for local copies. They stay in place until its clean-ups run. */
export interface Borrower {
  defer(cleanup: () => Promise<unknown>): void;
}

/** Paths at which the engine, which reads only the local disk, finds these files. */
export async function localPaths(
  _storage: Storage,
  _borrower: Borrower,
  files: readonly WantedFile[],
): Promise<string[]> {
  return files.map(({ location }) => location);
}
