import { SiltError } from '../errors.js';
import type { Caller } from './session-state.js';

export interface Closable {
  /** Fails once closed. */
  readonly caller: () => Caller;
  /** Safe to call twice. */
  readonly close: () => Promise<void>;
}

export function closable(
  owner: () => Caller,
  refusal: string,
  release?: () => Promise<void>,
): Closable {
  let isClosed = false;
  return {
    caller() {
      if (isClosed) throw new SiltError('HANDLE_CLOSED', refusal);
      return owner();
    },
    async close() {
      if (isClosed) return;
      isClosed = true;
      await release?.();
    },
  };
}
