// Puts cases to Spark or to Silt, many expressions to a query.
import { tmpdir } from 'node:os';
import path from 'node:path';
import { Lakehouse } from '../../../src/index.js';
import { siltAnswer, sparkAnswers } from '../../interop/support/peers.js';
import type { SparkAnswer } from '../../interop/support/peers.js';
import type { Case } from './cases.js';

export type Answer = Partial<SparkAnswer>;
type Run = (zone: string, queries: string[]) => Promise<Answer[]>;

const BATCH_SIZE = 48;
const SPLIT_FACTOR = 8;

/** An error raised inside a task reaches Python wrapped, with its class only in the message. */
function unwrapped(answer: Answer): Answer {
  const inner =
    answer.error === 'Py4JJavaError' && /Exception: \[([A-Z_.]+)\]/.exec(answer.message);
  return inner ? { ...answer, error: inner[1] } : answer;
}

export const onSpark: Run = async (zone, queries) =>
  (await sparkAnswers([`SET TIME ZONE '${zone}'`, ...queries])).slice(1).map(unwrapped);

export const onSilt: Run = async (zone, queries) => {
  // No case makes a table, so the folder is never created.
  const lake = await Lakehouse.open(path.join(tmpdir(), 'silt-no-tables'));
  try {
    if (zone !== 'UTC') await lake.sql(`SET TIME ZONE '${zone}'`);
    const answers = [];
    for (const query of queries)
      answers.push(
        await siltAnswer(lake, query).catch(({ code = 'INTERNAL_ERROR', message }) => ({
          error: code,
          message,
        })),
      );
    return answers;
  } finally {
    await lake.close();
  }
};

function queryFor(batch: Case[]) {
  if (batch[0].isQuery) return batch[0].text;
  const columns = new Map();
  const items = batch.map(({ text }) =>
    text.replaceAll(
      /‹(.*?)›/g,
      (_, value) => columns.get(value) ?? columns.set(value, `value${columns.size}`).get(value),
    ),
  );
  const from =
    columns.size > 0
      ? `VALUES (${[...columns.keys()]}) AS given(${[...columns.values()]})`
      : batch[0].from;
  return `SELECT ${items.join(', ')}${from && ` FROM ${from}`}`;
}

function grouped<T>(items: T[], keyOf: (item: T) => string): T[][] {
  const groups = new Map();
  for (const item of items)
    (groups.get(keyOf(item)) ?? groups.set(keyOf(item), []).get(keyOf(item))).push(item);
  return [...groups.values()];
}

function chunked(cases: Case[], size): Case[][] {
  return Array.from({ length: Math.ceil(cases.length / size) }, (_, index) =>
    cases.slice(index * size, (index + 1) * size),
  );
}

function columnOf({ names, types, rows }: Answer, index): Answer {
  return { names: [names[index]], types: [types[index]], rows: rows.map((row) => [row[index]]) };
}

/** Answers by key. A batch that fails is split, so naming the cases that may fail saves time. */
export async function ask(
  run: Run,
  cases: Case[],
  mayFail: (given: Case) => boolean = () => false,
): Promise<Map<string, Answer>> {
  const answers = new Map();
  for (const inZone of grouped(cases, ({ zone }) => zone)) {
    let batches = grouped(inZone, (each) =>
      each.isQuery || mayFail(each) ? each.key : each.from,
    ).flatMap((group) => chunked(group, BATCH_SIZE));
    while (batches.length > 0) {
      const results = await run(inZone[0].zone, batches.map(queryFor));
      batches = batches.flatMap((batch, at) => {
        const result = results[at];
        if (batch.length === 1) answers.set(batch[0].key, result);
        else if (result.error) return chunked(batch, Math.ceil(batch.length / SPLIT_FACTOR));
        else batch.forEach(({ key }, index) => answers.set(key, columnOf(result, index)));
        return [];
      });
    }
  }
  return answers;
}
