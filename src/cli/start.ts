#!/usr/bin/env node
// Runs the bundled command. Parsing and compiling it would take longer than most commands do, so it
// is loaded with the bytecode that the build saved, for which Node 20 has only node:vm.
import { existsSync, readFileSync } from 'node:fs';
import { Script } from 'node:vm';

const BUNDLE = `${__dirname}/command.cjs`;

/** Bytecode suits only the Node that made it. Any other compiles the source. */
export const bytecodeFile = `${__dirname}/command-${process.version}-${process.platform}-${process.arch}.cache`;

/** Parts of Node that are slow to load and that a short command seldom calls. */
const DEFERRED = new Set([
  'node:child_process',
  'node:crypto',
  'node:module',
  'node:stream/promises',
  'node:worker_threads',
  'node:zlib',
]);

function requireOnUse(name: string): unknown {
  return DEFERRED.has(name)
    ? new Proxy({}, { get: (_, member) => module.require(name)[member] })
    : module.require(name);
}

export const script = new Script(readFileSync(BUNDLE, 'utf8'), {
  filename: BUNDLE,
  cachedData: existsSync(bytecodeFile) ? readFileSync(bytecodeFile) : undefined,
});

script.runInThisContext()(requireOnUse, BUNDLE);
