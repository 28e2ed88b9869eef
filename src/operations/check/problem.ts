import { SiltError } from '../../errors.js';

export interface Problem {
  readonly kind: 'log' | 'checkpoint' | 'checksum' | 'file' | 'deletionVector' | 'statistics';
  /** One sentence, which names the file. */
  readonly message: string;
}

/** Failures that say nothing about the table. */
const NOT_DAMAGE =
  /^(STORAGE_|OPERATION_CANCELED|OUT_OF_MEMORY|DELTA_UNSUPPORTED_FEATURES|DELTA_INVALID_PROTOCOL)/;

/** Gives what `read` does, or notes its failure as a problem. */
export async function unlessDamaged<T>(
  problems: Problem[],
  kind: Problem['kind'],
  read: () => Promise<T>,
): Promise<T | undefined> {
  try {
    return await read();
  } catch (error) {
    if (!(error instanceof SiltError) || NOT_DAMAGE.test(error.code)) throw error;
    problems.push({ kind, message: error.message });
    return undefined;
  }
}
