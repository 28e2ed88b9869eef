import { randomUUID } from 'node:crypto';
import { setTimeout } from 'node:timers/promises';
import type { StorageOptions } from './options.js';
import { StorageRouter } from './router.js';
import type { Environment } from './storage.js';

export function systemEnvironment(options: StorageOptions = {}): Environment {
  return {
    storage: options.provider ?? new StorageRouter(options),
    now: Date.now,
    random: Math.random,
    uuid: randomUUID,
    sleep: (milliseconds) => setTimeout(milliseconds),
  };
}
