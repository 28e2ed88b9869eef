import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { request } from 'node:http';
import path from 'node:path';
import { json } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { PYTHON, SUPPORT } from './install.js';

/** Each value is as `CAST(x AS STRING)` gives it. A failure has `error`, its class, and `message`. */
export interface SparkAnswer {
  names: string[];
  types: string[];
  rows: (string | null)[][];
  error?: string;
  message?: string;
}

async function send(statements, stopOnError): Promise<SparkAnswer[]> {
  const posted = request(process.env.SILT_SPARK_URL, { method: 'POST' });
  const [response] = await once(
    posted.end(JSON.stringify({ statements, stopOnError })),
    'response',
  );
  return json(response) as Promise<SparkAnswer[]>;
}

/** Runs statements in turn in a fresh session, and gives every answer, failures included. */
export function sparkAnswers(statements) {
  return send(statements, false);
}

/** Runs statements in turn in a fresh session, and gives the last answer. Throws on a failure. */
export async function spark(...statements) {
  const answers = await send(statements, true);
  const last = answers.at(-1);
  if (!last.error) return last;
  throw Object.assign(
    new Error(`Spark failed on ${statements[answers.length - 1]}\n${last.message}`),
    { code: last.error },
  );
}

/**
 * Runs Python with `DeltaTable`, `write_deltalake`, `deltalake`, `pa`, `query(table, sql?)` and
 * `variables` in scope, and gives what it assigns to `result`. Bytes come back as hexadecimal, and
 * decimals and times as text. Lines may share an indent.
 */
export async function deltaRs(code, variables = {}) {
  const indent = /^\n( *)/.exec(code)?.[1] ?? '';
  const running = promisify(execFile)(PYTHON, [path.join(SUPPORT, 'delta_rs.py')], {
    maxBuffer: 1 << 28,
  });
  running.child.stdin.end(
    JSON.stringify({ code: code.replaceAll(`\n${indent}`, '\n'), variables }),
  );
  return JSON.parse((await running).stdout);
}

/** Silt's answer to a query, in the form of `spark`'s. */
export async function siltAnswer(lake, query): Promise<SparkAnswer> {
  const described = (await lake.sql(`DESCRIBE QUERY ${query}`)).rows;
  const aliases = described.map((_, index) => `c${index}`);
  const { rows } = await lake.sql(
    `SELECT ${aliases.map((alias) => `CAST(${alias} AS STRING)`)} FROM (${query}) AS answer(${aliases})`,
  );
  return {
    names: described.map((row) => row.col_name),
    types: described.map((row) => row.data_type),
    rows: rows.map(Object.values),
  };
}
