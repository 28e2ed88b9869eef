import { expect, test } from 'vitest';
import { ask, onSilt } from './support/ask.js';
import { makeCase } from './support/cases.js';
import { report, verdict } from './support/judge.js';
import { readJsonLines } from './support/recordings.js';

test('at least 98% of the dialect cases are right, and the rest are refused', async () => {
  const expected = readJsonLines('test/sql/dialect-cases.jsonl');
  const cases = expected.map(({ sql }) => ({
    ...makeCase(sql, { marks: ['unnamed'] }),
    isQuery: true,
  }));
  const answers = await ask(onSilt, cases);
  const judged = cases.map(
    (given, index) => [given, expected[index], answers.get(given.key)] as const,
  );
  const reports = (...kinds) =>
    judged.filter((each) => kinds.includes(verdict(...each))).map((each) => report(...each));

  expect.soft(reports('wrong', 'fault')).toEqual([]);
  expect(reports('refused').length, reports('refused').join('\n')).toBeLessThanOrEqual(
    cases.length * 0.02,
  );
});
