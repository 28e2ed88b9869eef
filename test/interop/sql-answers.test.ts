import { expect, test } from 'vitest';
import { ask, onSilt, onSpark } from '../sql/support/ask.js';
import { familyNames, makeCase } from '../sql/support/cases.js';
import { differences, report, verdict } from '../sql/support/judge.js';
import { randomExpressions } from '../sql/support/random-expressions.js';
import { replay } from '../sql/support/recordings.js';
import { spark, sparkAnswers } from './support/peers.js';

/** Functions whose answers depend on the moment, the machine or a random generator. */
const UNREPEATABLE = /\b(rand|randn|random|randstr|uniform|uuid|shuffle|now|curdate|localtimestamp|current_\w+|session_user|user|version|monotonically_increasing_id|spark_partition_id|collect_set)\b|unix_timestamp\(\)/i;

/** Asks both, prints the shares, and gives a report for each wrong answer. */
async function wrongAnswers(title, cases) {
  const actual = await ask(onSilt, cases);
  const isAnswered = ({ key }) => !actual.get(key).error;
  const expected = await ask(onSpark, cases.filter((given) => actual.get(given.key).error !== 'UNRESOLVED_ROUTINE'), (given) => !isAnswered(given));
  const judged = cases.map((given) => [given, expected.get(given.key) ?? {}, actual.get(given.key)] as const);
  const withVerdict = (...kinds) => judged.filter((each) => kinds.includes(verdict(...each)));
  const share = (...kinds) => `${withVerdict(...kinds).length} (${((100 * withVerdict(...kinds).length) / cases.length).toFixed(1)}%)`;
  console.log(`${cases.length} ${title}: ${share('right')} right, ${share('refused', 'fault')} refused, ${share('wrong')} wrong`);
  return withVerdict('wrong').map((each) => report(...each));
}

async function documentedExamples() {
  const names = (await spark('SHOW SYSTEM FUNCTIONS')).rows.flat().filter((name) => /^\w+$/.test(name));
  const pages = await sparkAnswers(names.map((name) => `DESCRIBE FUNCTION EXTENDED \`${name}\``));
  const statements = pages.flatMap(({ rows = [] }) => {
    // What follows a SET depends on a setting other than the default.
    const [page] = rows.flat().join('\n').split(/^\s*> SET /im);
    return [...page.matchAll(/^\s*> (SELECT[\s\S]*?);?$/gim)].map(([, statement]) => statement);
  });
  return [...new Set(statements)].filter((statement) => !UNREPEATABLE.test(statement));
}

test.each(familyNames())('%s: Spark still gives the recorded answers', async (family) => {
  expect(await replay(onSpark, family)).toEqual([]);
});

test("no example in Spark's function reference gets a wrong answer", async () => {
  const cases = (await documentedExamples()).map((statement) => makeCase(statement, { marks: ['unnamed', 'approximate'] }));
  expect(cases.length).toBeGreaterThan(500);
  expect(await wrongAnswers('documented examples', cases)).toEqual([]);
});

test("seeded random expressions get Spark's answers", async () => {
  const cases = randomExpressions(Number(process.env.SILT_SEED ?? 1), 600).map((text) => makeCase(text, { marks: ['unnamed'] }));
  expect(differences(cases, await ask(onSpark, cases), await ask(onSilt, cases))).toEqual([]);
});
