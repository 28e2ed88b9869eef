import type { Job } from '../engine/job.js';
import { SiltError } from '../errors.js';
import type { DeltaLog } from '../log/delta-log.js';
import { diffTable } from '../operations/diff.js';
import { isDatetime, isIntegral, STRING } from '../protocol/types.js';
import { relationOf } from '../sql/analyzer/relations.js';
import { castTo } from '../sql/coercion.js';
import { describe } from '../sql/describe.js';
import type { Expression } from '../sql/expression.js';
import { parseWhole } from '../sql/parser/parser.js';
import { named, ONE_ROW, project } from '../sql/plan.js';
import type { ExpressionSyntax, TimeTravelSyntax } from '../sql/syntax.js';
import { changeFeed } from '../table/change-feed.js';
import type { OperationContext } from '../table/context.js';
import type { TableFunction } from './file-relations.js';
import type { Names } from './names.js';

async function valueOf(job: Job, value: Expression): Promise<unknown> {
  return (await job.rows(project(ONE_ROW, [named('value', value)])))[0]![0];
}

async function textOf({ job }: OperationContext, value: Expression): Promise<string | null> {
  // Most arguments are plain literals, which need no query.
  if (value.kind === 'literal' && (value.type.kind === 'string' || isIntegral(value.type)))
    return value.value?.toString() ?? null;
  return (await valueOf(job, castTo(value, STRING))) as string | null;
}

/** A whole number is a version, and anything else a time. */
async function boundOf(
  context: OperationContext,
  syntax: ExpressionSyntax,
): Promise<TimeTravelSyntax> {
  const value = await context.analyzer.expression(syntax, 'A range of changes');
  if (value.type.kind === 'string' || isDatetime(value.type)) return { timestamp: syntax };
  const text = await textOf(context, value);
  if (isIntegral(value.type) && /^\d+$/.test(text ?? '')) return { version: Number(text) };
  throw new SiltError(
    'DELTA_VERSION_INVALID',
    `${text ?? 'NULL'} is neither a version nor a time. Give a whole number from 0, or a time such as '2024-01-31 12:00:00'.`,
    { at: syntax.at },
  );
}

function changesFunction(
  locate: (names: Names, text: string, at: number) => Promise<DeltaLog>,
): TableFunction {
  return async (context, names, { name, args, options }) => {
    const [table, start, end] = args;
    const text =
      table &&
      start &&
      args.length <= 3 &&
      options.length === 0 &&
      (await textOf(context, await context.analyzer.expression(table, name)));
    if (!text)
      throw new SiltError(
        'INCORRECT_NUMBER_OF_ARGUMENTS',
        `${name} takes a table in quotes, a start and perhaps an end, as in ${name}('orders', 2, 5).`,
      );
    const range = {
      start: await boundOf(context, start),
      end: end && (await boundOf(context, end)),
    };
    return relationOf(await changeFeed(context, await locate(names, text, table.at), range));
  };
}

function nameParts(text: string): string[] | undefined {
  try {
    return parseWhole(text, (parser) => parser.qualifiedName());
  } catch {
    return undefined;
  }
}

async function byNameOrPath(names: Names, text: string, at: number): Promise<DeltaLog> {
  const parts = nameParts(text);
  return (parts ? await names.table({ parts, at }) : names.atPath(text)).log;
}

/** Column names, as an array or in one string with commas between them. */
async function keyOf(
  { analyzer, job }: OperationContext,
  syntax: ExpressionSyntax,
): Promise<string[]> {
  const key = await analyzer.expression(syntax, 'A key');
  const value = await valueOf(job, key);
  if (typeof value === 'string') return value.split(',').map((name) => name.trim());
  if (Array.isArray(value) && value.every((name) => typeof name === 'string')) return value;
  throw new SiltError(
    'INVALID_OPTIONS',
    `A key names columns in quotes, as in key => 'id' or key => array('day', 'city'), but this one is ${describe(key)}.`,
    { at: syntax.at },
  );
}

const tableDiff: TableFunction = async (context, names, { name, args, options }) => {
  const [table, from, to] = args;
  const [[option, key] = [], extra] = options;
  const isWellFormed =
    table && from && args.length <= 3 && !extra && (option ?? 'key').toLowerCase() === 'key';
  const text =
    isWellFormed && (await textOf(context, await context.analyzer.expression(table, name)));
  if (!text)
    throw new SiltError(
      'INCORRECT_NUMBER_OF_ARGUMENTS',
      `${name} takes a table in quotes, one or two versions or times and perhaps a key, as in ${name}('orders', 2, 5, key => 'id').`,
    );
  const request = {
    from: await boundOf(context, from),
    to: to && (await boundOf(context, to)),
    key: key && (await keyOf(context, key)),
  };
  return relationOf(await diffTable(context, await byNameOrPath(names, text, table.at), request));
};

export const CHANGE_FUNCTIONS: Readonly<Record<string, TableFunction>> = {
  table_changes: changesFunction(byNameOrPath),
  table_changes_by_path: changesFunction((names, path) => Promise.resolve(names.atPath(path).log)),
  table_diff: tableDiff,
};
