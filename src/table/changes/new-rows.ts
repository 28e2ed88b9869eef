import { call } from '../../engine/functions/registry.js';
import type { AddFile } from '../../protocol/actions.js';
import { LONG } from '../../protocol/types.js';
import type { Field } from '../../protocol/types.js';
import { column, literal } from '../../sql/expression.js';
import type { Expression } from '../../sql/expression.js';
import { filter, named, project } from '../../sql/plan.js';
import type { NamedExpression } from '../../sql/plan.js';
import { writeDataFiles } from '../write-files.js';
import { hasFate } from './decision.js';
import type { Decision, Fate } from './decision.js';
import type { RowEdits } from './edits.js';
import type { ChangeTarget } from './target.js';
import type { TouchedFile } from './touched-files.js';

/** A row as the statement leaves it. Unless `mixed`, only updated rows are asked about. */
export function columnsAfter(
  { attributes }: ChangeTarget,
  decision: Decision,
  mixed: boolean,
): NamedExpression[] {
  return attributes.columns.map((old, position) => {
    const value = column(decision.values.get(position) ?? old);
    const isKept = call('isnull', column(decision.fate));
    return named(
      old.name,
      mixed && value.attribute !== old ? call('if', isKept, column(old), value) : value,
    );
  });
}

/** What row tracking stores beside a row that is written again. An updated row keeps only its id. */
export function trackingAfter(
  { tracking }: ChangeTarget,
  { fate }: Decision,
): { fields: Field[]; items: NamedExpression[] } {
  if (!tracking) return { fields: [], items: [] };
  const { rowId, commitVersion } = tracking;
  const all: [Field | undefined, Expression][] = [
    [rowId.field, column(rowId.attribute)],
    [
      commitVersion.field,
      call(
        'if',
        call('isnull', column(fate)),
        column(commitVersion.attribute),
        literal(null, LONG),
      ),
    ],
  ];
  const stored = all.flatMap(([field, value]) =>
    field ? [{ field, item: named(field.name, value) }] : [],
  );
  return { fields: stored.map(({ field }) => field), items: stored.map(({ item }) => item) };
}

/** Writes the updated rows that have one of these fates to new files, away from their old ones. */
export async function writeUpdatedRows(
  target: ChangeTarget,
  edits: RowEdits,
  touched: readonly TouchedFile[],
  ...fates: Fate[]
): Promise<AddFile[]> {
  const files = touched.filter((file) => fates.some((fate) => file[fate] > 0));
  if (files.length === 0) return [];
  const { decision } = edits;
  const tracked = trackingAfter(target, decision);
  const isWhollyNew =
    decision.values.size === target.attributes.columns.length && tracked.fields.length === 0;
  const rows = filter(
    isWhollyNew ? edits.changes(files) : edits.changedRows(files),
    hasFate(decision, ...fates),
  );
  return writeDataFiles(
    target.context,
    target.transaction,
    project(rows, [...columnsAfter(target, decision, false), ...tracked.items]),
    { skipRules: true, extraFields: tracked.fields },
  );
}
