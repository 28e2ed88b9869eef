import { randomUUID } from 'node:crypto';
import { setTimeout } from 'node:timers/promises';
import { LocalStorage } from './local.js';
import type { Environment, Storage } from './storage.js';

/** How to reach the stores that hold tables. */
export interface StorageOptions {
  /** A store of your own, used for every location. */
  readonly provider?: Storage;
}

export function systemEnvironment(options: StorageOptions = {}): Environment {
  return {
    storage: options.provider ?? new LocalStorage(),
    now: Date.now,
    random: Math.random,
    uuid: randomUUID,
    sleep: (milliseconds) => setTimeout(milliseconds),
  };
}
