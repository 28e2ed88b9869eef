import { execFile } from 'node:child_process';
import path from 'node:path';

/** Built by the test run's global set-up. */
export const CLI = path.resolve('dist/cli.cjs');

/** Runs the `silt` command on a warehouse, and gives its output and exit code. */
export function silt(warehouse, args, input: string | Buffer = '') {
  return new Promise<{ stdout: string; stderr: string; code: number }>((resolve) => {
    const options = { env: { ...process.env, SILT_WAREHOUSE: warehouse }, maxBuffer: 1 << 28 };
    const child = execFile(process.execPath, [CLI, ...args], options, (_, stdout, stderr) =>
      resolve({ stdout, stderr, code: child.exitCode }),
    );
    child.stdin.on('error', () => undefined).end(input);
  });
}
