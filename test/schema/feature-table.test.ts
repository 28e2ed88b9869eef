import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { compatibilityPage, PAGE } from '../../scripts/feature-table.js';

test('docs/compatibility.md is current (run npx tsx scripts/feature-table.ts)', async () => {
  expect(readFileSync(PAGE, 'utf8')).toBe(await compatibilityPage());
});
