import { readFiles } from '../engine/readers/files.js';
import type { FileFormat } from '../engine/readers/files.js';
import { SiltError } from '../errors.js';
import { relationOf } from '../sql/analyzer/relations.js';
import type { Relation } from '../sql/analyzer/scope.js';
import type { TableFunctionSyntax, TableSyntax } from '../sql/syntax.js';
import { localPaths } from '../storage/local-copies.js';
import type { OperationContext } from '../table/context.js';
import type { Names } from './names.js';

/** A name such as csv.`/data/x`. Undefined for any other. */
export async function fileRelation(
  { job, environment: { storage } }: OperationContext,
  names: Names,
  reference: TableSyntax,
): Promise<Relation | undefined> {
  const path = await names.pathIn(reference, 'parquet', 'json', 'csv');
  if (path === undefined) return undefined;
  const location = names.warehouse.locate(path);
  const single = await storage.head(location);
  const files = single
    ? [single]
    : (await storage.list(location, { recursive: true })).filter(
        ({ name }) => !/(^|\/)[._]/.test(name),
      );
  if (files.length === 0) throw new SiltError('PATH_NOT_FOUND', `There is no file at ${path}.`);
  return relationOf(
    await readFiles(
      job,
      reference.parts[0]!.toLowerCase() as FileFormat,
      await localPaths(storage, job, files),
    ),
  );
}

export type TableFunction = (
  context: OperationContext,
  names: Names,
  call: TableFunctionSyntax,
) => Promise<Relation>;

export const FILE_FUNCTIONS: Readonly<Record<string, TableFunction>> = {};
