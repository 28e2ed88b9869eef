import { SiltError } from '../errors.js';
import type { DeltaLog } from '../log/delta-log.js';
import { isDatetime, isIntegral, STRING } from '../protocol/types.js';
import { relationOf } from '../sql/analyzer/relations.js';
import { castTo } from '../sql/coercion.js';
import type { Expression } from '../sql/expression.js';
import { parseWhole } from '../sql/parser/parser.js';
import { named, ONE_ROW, project } from '../sql/plan.js';
import type { ExpressionSyntax, TimeTravelSyntax } from '../sql/syntax.js';
import { changeFeed } from '../table/change-feed.js';
import type { OperationContext } from '../table/context.js';
import type { TableFunction } from './file-relations.js';
import type { Names } from './names.js';

async function textOf({ job }: OperationContext, value: Expression): Promise<string | null> {
  return (await job.rows(project(ONE_ROW, [named('text', castTo(value, STRING))])))[0]![0] as
    string | null;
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

export const CHANGE_FUNCTIONS: Readonly<Record<string, TableFunction>> = {
  table_changes: changesFunction(async (names, text, at) => {
    const parts = nameParts(text);
    return (parts ? await names.table({ parts, at }) : names.atPath(text)).log;
  }),
  table_changes_by_path: changesFunction((names, path) => Promise.resolve(names.atPath(path).log)),
};
