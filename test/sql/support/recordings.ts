// A line is [key, error], or [key, types, rows] with the names last where they are compared.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { ask } from './ask.js';
import type { Answer } from './ask.js';
import { readCases } from './cases.js';
import type { Case } from './cases.js';
import { differences } from './judge.js';

const fileOf = (family) => path.resolve('test/sql/answers', `${family}.jsonl`);

export function readJsonLines(file) {
  return readFileSync(file, 'utf8')
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
}

export function readAnswers(family): Map<string, Answer> {
  const lines = existsSync(fileOf(family)) ? readJsonLines(fileOf(family)) : [];
  return new Map(
    lines.map(([key, types, rows, names]) => [
      key,
      rows ? { names, types, rows } : { error: types },
    ]),
  );
}

export function writeAnswers(family, cases: Case[], answers: Map<string, Answer>) {
  const lines = cases.map(({ key, marks }) => {
    const { error, names, types, rows } = answers.get(key);
    return JSON.stringify(
      error ? [key, error] : [key, types, rows, ...(marks.includes('unnamed') ? [] : [names])],
    );
  });
  writeFileSync(fileOf(family), `${lines.join('\n')}\n`);
}

/** Where an engine's answers to a family differ from the recorded ones. `picks` chooses among the cases that need a query each. */
export async function replay(run, family, picks: (index: number) => boolean = () => true) {
  const recorded = readAnswers(family);
  const cases = readCases(family).filter(
    ({ key, isQuery }, index) => !(isQuery || recorded.get(key)?.error) || picks(index),
  );
  const answers = await ask(run, cases, ({ key }) => Boolean(recorded.get(key)?.error));
  return differences(cases, recorded, answers);
}
