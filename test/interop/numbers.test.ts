import { expect, test } from 'vitest';
import { ask, onSilt, onSpark } from '../sql/support/ask.js';
import { makeCase } from '../sql/support/cases.js';
import { differences } from '../sql/support/judge.js';
import { randomNumberExpressions } from '../sql/support/random-numbers.js';

test("seeded random decimals and doubles get Spark's answers", async () => {
  const cases = randomNumberExpressions(Number(process.env.SILT_SEED ?? 1), 1500).map((text) =>
    makeCase(text, { marks: ['unnamed'] }),
  );
  expect(differences(cases, await ask(onSpark, cases), await ask(onSilt, cases))).toEqual([]);
});
