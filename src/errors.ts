import { inspect } from 'node:util';

/** A stable name for a failure: Spark's or Delta's own where the meaning matches. */
export type ErrorCode = Uppercase<string>;

/** Where in a SQL script a failure was found. Lines and columns count from 1. */
export interface SourcePosition {
  readonly line: number;
  readonly column: number;
  readonly lineText: string;
}

/** The only kind of error that Silt throws. Branch on `code`; show `message`. */
export class SiltError extends Error {
  override readonly name = 'SiltError';
  readonly code: ErrorCode;
  position?: SourcePosition;
  /** @internal The offset in the script, until the script's runner turns it into `position`. */
  offset?: number;

  constructor(code: ErrorCode, message: string, options: { cause?: unknown; at?: number } = {}) {
    super(message, options.cause === undefined ? undefined : { cause: options.cause });
    this.code = code;
    if (options.at !== undefined) this.offset = options.at;
  }
}

export function hasCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof Error && 'code' in error && codes.includes(String(error.code));
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function asSiltError(error: unknown): SiltError {
  if (error instanceof SiltError) return error;
  return new SiltError('INTERNAL_ERROR', messageOf(error), { cause: error });
}

export function throwIfCancelled(signal: AbortSignal | undefined): void {
  if (signal?.aborted) {
    throw new SiltError('OPERATION_CANCELED', 'The operation was cancelled.', {
      cause: signal.reason,
    });
  }
}

/** Such as `1 row` or `2 rows`. */
export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** A caller's value, short enough for a message. */
export function shown(value: unknown): string {
  return inspect(value, { breakLength: Infinity, maxStringLength: 80, maxArrayLength: 8 });
}
