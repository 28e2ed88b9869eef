import { systemEnvironment } from '../../src/storage/environment.js';

/** A storage whose every call goes through `around(method, args, proceed)`. */
export function intercepted(around, storage = systemEnvironment().storage) {
  return new Proxy(storage, {
    get: (target, method: string) =>
      typeof target[method] === 'function'
        ? (...args) => around(method, args, () => target[method](...args))
        : target[method],
  });
}
