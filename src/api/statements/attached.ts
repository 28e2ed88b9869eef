import type { Names } from '../../catalog/names.js';
import { SiltError } from '../../errors.js';
import { describeName } from '../../sql/describe.js';
import type { Statement } from '../../sql/statements/script.js';
import type { TableName } from '../../sql/syntax.js';

/** For a statement that only the warehouse's own catalog can carry out: its words, and the names that it changes. */
function warehouseOnly(statement: Statement): [string, ...TableName[]] | undefined {
  if (statement.kind === 'createView' && !statement.temporary)
    return ['CREATE VIEW', statement.view];
  if (statement.kind === 'setTableLocation') return ['SET LOCATION', statement.table];
  return statement.kind === 'renameTable' ? ['RENAME', statement.table, statement.to] : undefined;
}

export async function assertSupportedWhereAttached(
  names: Names,
  statement: Statement,
): Promise<void> {
  const [words, ...references] = warehouseOnly(statement) ?? [];
  for (const reference of references) {
    if ((await names.pathIn(reference, 'delta')) !== undefined) continue;
    const name = names.qualify(reference.parts);
    if (!(await (await names.holderOf(name))?.has(name.slice(0, 1)))) continue;
    throw new SiltError(
      'UNSUPPORTED_FEATURE.CATALOG_OPERATION',
      `${describeName(name)} is in Unity Catalog, where Silt has no ${words}.`,
      { at: reference.at },
    );
  }
}
