import { expect, test } from 'vitest';
import { FUNCTION_FAMILIES } from '../../src/engine/functions/registry.js';
import { onSilt } from './support/ask.js';
import { familyNames, readCases } from './support/cases.js';
import { replay } from './support/recordings.js';

test.each(familyNames())("%s: Silt gives Spark's recorded answers", async (family) => {
  expect(await replay(onSilt, family)).toEqual([]);
});

test('every function has cases', () => {
  const words = new Set(
    familyNames()
      .flatMap(readCases)
      .flatMap(({ text }) => text.toLowerCase().match(/\w+(?=\()/g) ?? []),
  );
  const untested = Object.values(FUNCTION_FAMILIES)
    .flat()
    .filter(({ names, unlisted }) => !unlisted && !names.some((name) => words.has(name)));
  expect(untested.map(({ names }) => names[0])).toEqual([]);
});
