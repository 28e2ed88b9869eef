import { parseReadOptions } from '../engine/readers/options.js';
import { SiltError } from '../errors.js';
import { noteFiles } from '../log/sources.js';
import { STRING } from '../protocol/types.js';
import type { Relation } from '../sql/analyzer/scope.js';
import { castTo } from '../sql/coercion.js';
import { named, ONE_ROW, project } from '../sql/plan.js';
import type { ExpressionSyntax, TableFunctionSyntax, TableSyntax } from '../sql/syntax.js';
import type { OperationContext } from '../table/context.js';
import { readSource } from '../table/read-source.js';
import { requireFiles } from '../table/source-files.js';
import type { Names } from './names.js';

export type TableFunction = (
  context: OperationContext,
  names: Names,
  call: TableFunctionSyntax,
) => Promise<Relation>;

async function readPath(
  context: OperationContext,
  names: Names,
  path: string,
  written: Readonly<Record<string, string>>,
): Promise<Relation> {
  const location = names.warehouse.locate(path);
  const options = parseReadOptions(written);
  const files = await requireFiles(context, location, options);
  noteFiles(context.job, files, location);
  return readSource(context, { files, options });
}

/** A name such as csv.`/data/x`. Undefined for any other. */
export async function fileRelation(
  context: OperationContext,
  names: Names,
  reference: TableSyntax,
): Promise<Relation | undefined> {
  const path = await names.pathIn(reference, 'parquet', 'json', 'csv');
  return path === undefined
    ? undefined
    : readPath(context, names, path, { format: reference.parts[0]! });
}

async function argumentText(
  { job, analyzer }: OperationContext,
  name: string,
  syntax: ExpressionSyntax,
): Promise<string> {
  const value = castTo(await analyzer.expression(syntax, 'read_files'), STRING);
  const [[text]] = (await job.rows(project(ONE_ROW, [named('text', value)]))) as [[string | null]];
  if (text !== null) return text;
  throw new SiltError('INVALID_OPTIONS', `The ${name} of read_files cannot be NULL.`, {
    at: syntax.at,
  });
}

export const FILE_FUNCTIONS: Readonly<Record<string, TableFunction>> = {
  async read_files(context, names, { args, options }) {
    if (args.length !== 1)
      throw new SiltError(
        'WRONG_NUM_ARGS.WITHOUT_SUGGESTION',
        "read_files takes a path and then options by name, as in read_files('/data', format => 'csv').",
      );
    const written: [string, string][] = [];
    for (const [name, syntax] of options)
      written.push([name, await argumentText(context, `option ${name}`, syntax)]);
    return readPath(
      context,
      names,
      await argumentText(context, 'path', args[0]!),
      Object.fromEntries(written),
    );
  },
};
