import { defineConfig } from 'vitest/config';

const slowSuite = {
  testTimeout: 600_000,
  hookTimeout: 900_000,
  isolate: false,
  maxWorkers: 1,
  sequence: { groupOrder: 1 },
};

export default defineConfig({
  test: {
    globalSetup: 'test/support/build.ts',
    projects: [
      {
        test: {
          name: 'unit',
          include: ['test/**/*.test.ts'],
          exclude: ['test/interop/**', 'test/system/**'],
          // An odd zone shows up any value that depends on the machine's.
          env: { TZ: 'Asia/Kathmandu' },
          testTimeout: 120_000,
          hookTimeout: 120_000,
          isolate: false,
          maxWorkers: 2,
          experimental: { fsModuleCache: true },
        },
      },
      {
        test: {
          name: 'interop',
          globalSetup: 'test/interop/support/global-setup.ts',
          include: ['test/interop/**/*.test.ts'],
          ...slowSuite,
        },
      },
      { test: { name: 'system', include: ['test/system/**/*.test.ts'], ...slowSuite } },
    ],
  },
});
