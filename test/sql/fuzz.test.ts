import { existsSync } from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { SiltError } from '../../src/errors.js';
import { tokenize } from '../../src/sql/parser/lexer.js';
import { parseScript } from '../../src/sql/statements/script.js';
import { scratchLake } from '../support/lake.js';
import { familyNames, readCases } from './support/cases.js';

const seed = Number(process.env.SILT_SEED ?? 1);
const rounds = Number(process.env.SILT_FUZZ_ROUNDS ?? 1);

const corpus = familyNames()
  .filter((family) => family.startsWith('query-'))
  .flatMap(readCases)
  .map(({ text }) => tokenize(text).map(({ at, end }) => text.slice(at, end)));
const words = [
  ...new Set(corpus.flat()),
  "'",
  '`',
  '/*',
  '?',
  ':',
  '@',
  '{',
  ';',
  '\0',
  '\uD800',
  '1e999',
];

/** A working query with a few words dropped, replaced or added. */
const mutant = fc
  .tuple(
    fc.nat(corpus.length - 1),
    fc.array(fc.tuple(fc.nat(), fc.nat(2), fc.array(fc.nat(words.length - 1), { maxLength: 2 })), {
      minLength: 1,
      maxLength: 2,
    }),
  )
  .map(([index, edits]) =>
    edits
      .reduce(
        (tokens, [at, dropped, added]) =>
          tokens.toSpliced(at % tokens.length, dropped, ...added.map((word) => words[word])),
        corpus[index],
      )
      .join(' '),
  );

function parses(text) {
  try {
    return parseScript(text).length > 0;
  } catch (error) {
    expect(error, text).toBeInstanceOf(SiltError);
    expect(error.offset, text).toBeLessThanOrEqual(text.length);
    return false;
  }
}

test('the parser gives a tree or a positioned error', () => {
  const soup = fc
    .array(fc.nat(words.length - 1), { maxLength: 12 })
    .map((picked) => `SELECT ${picked.map((word) => words[word]).join(' ')}`);
  fc.assert(
    fc.property(fc.oneof(mutant, soup, fc.string({ unit: 'binary' })), (text) => void parses(text)),
    { seed, numRuns: 4000 * rounds },
  );
});

test('whatever parses gives rows or an error of our own', async () => {
  const { lake } = await scratchLake();
  const leaks = [];
  for (const text of fc
    .sample(mutant, { seed, numRuns: 2500 * rounds, unbiased: true })
    .filter(parses)) {
    await lake.sql(text).catch(({ code, message, position }) => {
      if (!position || code === 'INTERNAL_ERROR' || code === 'EXECUTION_ERROR')
        leaks.push(`${text} => ${message}`);
    });
  }
  expect(leaks).toEqual([]);
});

const pieces = fc.constantFrom(
  "'",
  '"',
  '`',
  '\\',
  ';',
  '--',
  '/*',
  ')',
  '$$',
  '?',
  '$1',
  '\n',
  '\0',
  '%',
  'a',
  '.',
  ' ',
  '😀',
  '<silt:X>',
  'random(',
  '(SELECT ',
);
const texts = fc.array(pieces, { minLength: 1, maxLength: 6 }).map((parts) => parts.join(''));

test('no name, value or parameter breaks out of its quotes', async () => {
  const { lake } = await scratchLake();
  const property = fc.asyncProperty(texts, async (text) => {
    const name = `\`${text.replaceAll('`', '``')}\``;
    const literal = `'${text.replaceAll(/['\\]/g, '\\$&')}'`;
    const { rows } = await lake.sql(
      `WITH ${name} AS (SELECT ${literal} AS ${name}, named_struct(:text, :text) AS record FROM VALUES ${Array(30).fill('(:text)')} WHERE col1 = :text LIMIT 1)
       SELECT IDENTIFIER(:name), record.${name} AS member, record, map(:text, 1) AS entries FROM ${name}`,
      { params: { text, name } },
    );
    expect(rows).toEqual([
      { [text]: text, member: text, record: { [text]: text }, entries: new Map([[text, 1]]) },
    ]);
  });
  await fc.assert(property, { seed, numRuns: 40 * rounds });
});

test('no path breaks out of its quotes, or is read as a pattern', async () => {
  const { lake, locationOf } = await scratchLake();
  await lake.sql('CREATE TABLE neighbour (n INT)');
  const root = path.dirname(await locationOf('neighbour'));
  const marks = fc.constantFrom('', '*', '[a]', '{a,b}', '#', '%20', 'k=v');
  const folders = fc.tuple(texts, marks).map((parts) => parts.join('').replaceAll(/[\0\\/]/g, ''));
  for (const [index, folder] of fc
    .sample(folders, { seed, numRuns: 12 * rounds, unbiased: true })
    .entries()) {
    const location = path.join(root, `t${index}${folder}x`);
    const table = `delta.\`${location.replaceAll('`', '``')}\``;
    await lake.sql(`CREATE TABLE ${table} AS SELECT ${index} AS n`);
    await lake.sql(`UPDATE ${table} SET n = n + 1`);
    expect((await lake.sql(`SELECT n FROM ${table}`)).rows, location).toEqual([{ n: index + 1 }]);
    expect(existsSync(path.join(location, '_delta_log')), location).toBe(true);
  }
});
