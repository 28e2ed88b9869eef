import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { functionReference, PAGE } from '../../scripts/function-reference.js';

test('docs/functions.md is current (run npx tsx scripts/function-reference.ts)', () => {
  expect(readFileSync(PAGE, 'utf8')).toBe(functionReference());
});
