import { expect, test } from 'vitest';
import { ask, onSilt, onSpark } from '../sql/support/ask.js';
import type { Answer } from '../sql/support/ask.js';
import { familyNames, makeCase } from '../sql/support/cases.js';
import { differences, report, verdict } from '../sql/support/judge.js';
import { randomExpressions } from '../sql/support/random-expressions.js';
import { replay } from '../sql/support/recordings.js';
import { spark, sparkAnswers } from './support/peers.js';

const SEED = Number(process.env.SILT_SEED ?? 1);

/** Functions whose answers depend on the moment, the machine, a random generator or the order of a hash table. */
const UNREPEATABLE =
  /\b(rand|randn|random|randstr|uniform|uuid|shuffle|now|curdate|localtimestamp|current_\w+|session_user|user|version|monotonically_increasing_id|spark_partition_id|collect_set)\b|unix_timestamp\(\)|mode\(col, false\)|approx_top_k\(expr\)/i;

/** A statement of one value becomes an expression, which Spark can answer in a batch. */
function batchable(given, { types, rows }: Answer) {
  const isOneValue =
    types?.length === 1 &&
    rows.length === 1 &&
    !/\bFROM\b|explode|inline|stack|json_tuple/i.test(given.text);
  return isOneValue ? { ...given, isQuery: false, text: given.text.slice('SELECT'.length) } : given;
}

async function documentedExamples() {
  const names = (await spark('SHOW SYSTEM FUNCTIONS')).rows
    .flat()
    .filter((name) => /^\w+$/.test(name));
  const pages = await sparkAnswers(names.map((name) => `DESCRIBE FUNCTION EXTENDED \`${name}\``));
  const statements = pages.flatMap(({ rows = [] }) => {
    // What follows a SET depends on a setting other than the default.
    const [page] = rows
      .flat()
      .join('\n')
      .split(/^\s*> SET /im);
    return [...page.matchAll(/^\s*> (SELECT[\s\S]*?);?$/gim)].map(([, statement]) => statement);
  });
  return [...new Set(statements)].filter((statement) => !UNREPEATABLE.test(statement));
}

test.each(familyNames())('%s: Spark still gives the recorded answers', async (family) => {
  expect(await replay(onSpark, family, (index) => (index + SEED) % 5 === 0)).toEqual([]);
});

test("no example in Spark's function reference gets a wrong answer", async () => {
  const cases = (await documentedExamples()).map((statement) =>
    makeCase(statement, { marks: ['unnamed', 'approximate'] }),
  );
  expect(cases.length).toBeGreaterThan(500);
  const actual = await ask(onSilt, cases);
  const known = cases.filter(({ key }) => actual.get(key).error !== 'UNRESOLVED_ROUTINE');
  const expected = await ask(
    onSpark,
    known.map((given) => batchable(given, actual.get(given.key))),
  );

  const judged = cases.map(
    (given) => [given, expected.get(given.key) ?? {}, actual.get(given.key)] as const,
  );
  const having = (...kinds) => judged.filter((each) => kinds.includes(verdict(...each)));
  const share = (...kinds) =>
    `${having(...kinds).length} (${((100 * having(...kinds).length) / cases.length).toFixed(1)}%)`;
  console.log(
    `Of ${cases.length} examples, ${share('right')} are right, ${share('refused', 'fault')} refused and ${share('wrong')} wrong.`,
  );
  if (process.env.SILT_LIST_REFUSED)
    console.log(
      having('refused')
        .map(([{ text }, , { error }]) => `${error} ${text}`)
        .join('\n'),
    );
  expect(having('wrong', 'fault').map((each) => report(...each))).toEqual([]);
});

test("seeded random expressions get Spark's answers", async () => {
  const cases = randomExpressions(SEED, 600).map((text) => makeCase(text, { marks: ['unnamed'] }));
  expect(differences(cases, await ask(onSpark, cases), await ask(onSilt, cases))).toEqual([]);
});
