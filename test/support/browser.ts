import { existsSync } from 'node:fs';
import path from 'node:path';
import { chromium } from 'playwright-core';

/** The machine's own Chromium: the one that CHROMIUM names, or else the one on the PATH. */
export function launchChromium() {
  const folders = (process.env.PATH ?? '').split(path.delimiter);
  const executablePath =
    process.env.CHROMIUM ?? folders.map((folder) => path.join(folder, 'chromium')).find(existsSync);
  if (!executablePath) throw new Error('Install Chromium, or set CHROMIUM to its path.');
  return chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
}

/** Waits until the explorer shows a view, and no part of it is loading. */
export function loaded(page) {
  // Unlike a locator, which backs off, this looks at every frame, so a benchmark can time it.
  return page.waitForFunction(
    () => document.querySelector('main') && !document.querySelector('[aria-busy="true"]'),
  );
}
