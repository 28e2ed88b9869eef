import { execFileSync } from 'node:child_process';

/** Tests that start processes run the bundle, as users do. */
export default function setup() {
  execFileSync(process.execPath, ['scripts/build.js'], { stdio: 'inherit' });
}
