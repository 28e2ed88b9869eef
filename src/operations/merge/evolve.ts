import type { Transaction } from '../../log/transaction.js';
import { field, sameName, structOf } from '../../protocol/types.js';
import type { Field } from '../../protocol/types.js';
import type { Relation } from '../../sql/analyzer/scope.js';
import type { MergeClauseSyntax } from '../../sql/statements/row-changes.js';
import type { OperationContext } from '../../table/context.js';
import { evolveSchema } from '../../table/evolution.js';
import { assignedPath } from '../row-changes.js';

/** The fields that some paths name, with the structs that lead to them. An empty path names all. */
function fieldsAt(
  fields: readonly Field[],
  paths: readonly (readonly string[])[],
): readonly Field[] {
  if (paths.some((path) => path.length === 0)) return fields;
  return fields.flatMap((each) => {
    const below = paths.filter(([name]) => sameName(name!, each.name)).map((path) => path.slice(1));
    if (below.length === 0) return [];
    return each.type.kind === 'struct'
      ? { ...each, type: structOf(fieldsAt(each.type.fields, below)) }
      : each;
  });
}

/** Gives the table those of the source's columns and fields that the clauses assign, by name or by `*`. */
export async function evolveForMerge(
  context: OperationContext,
  transaction: Transaction,
  {
    clauses,
    qualifier,
  }: { readonly clauses: readonly MergeClauseSyntax[]; readonly qualifier: readonly string[] },
  source: Relation,
): Promise<void> {
  const offered = source.columns
    .filter(({ hidden }) => !hidden)
    .map(({ name, value }) => field(name, value.type));
  const paths = clauses.flatMap(({ when, action, except = [] }) => {
    if (when === 'notMatchedBySource' || action === 'delete') return [];
    if (action !== 'all') return action.map((assignment) => assignedPath(assignment, qualifier));
    return offered
      .filter(({ name }) => !except.some((other) => sameName(other, name)))
      .map(({ name }) => [name]);
  });

  await evolveSchema(context, transaction, fieldsAt(offered, paths));
}
