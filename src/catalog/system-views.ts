import { STRING } from '../protocol/types.js';
import { relationOf } from '../sql/analyzer/relations.js';
import type { Relation } from '../sql/analyzer/scope.js';
import { newAttribute, stringLiteral } from '../sql/expression.js';
import type { TableName } from '../sql/syntax.js';
import type { OperationContext } from '../table/context.js';
import type { Names } from './names.js';
import { isUnsettled, publishingOf, settlePublishing } from './publishing.js';
import { childrenOf } from './warehouse.js';

const UNDER_WAY = { PAUSED: 'PAUSING', AUTO: 'RESUMING' };

/** `sys.databases`: the current catalog's schemas. Undefined for any other name, or if a table has that one. */
export async function systemView(
  { job }: OperationContext,
  names: Names,
  reference: TableName,
): Promise<Relation | undefined> {
  const { warehouse } = names;
  if (
    reference.parts.length !== 2 ||
    reference.parts.join('.').toLowerCase() !== 'sys.databases' ||
    (await names.find(reference))
  )
    return undefined;
  await settlePublishing(job, warehouse);
  const entries = await warehouse.catalog.read();
  const catalog = names.qualify([], 1);
  const rows = childrenOf(entries, catalog).map(([name]) => {
    const schema = [...catalog, name];
    const mode = publishingOf(entries, schema);
    return [name, isUnsettled(entries, schema) ? UNDER_WAY[mode] : mode].map((text) =>
      stringLiteral(text),
    );
  });
  const output = ['name', 'DATA_LAKE_LOG_PUBLISHING_DESC'].map((name) =>
    newAttribute(name, STRING),
  );
  return relationOf({ kind: 'values', output, rows }, ['sys', 'databases']);
}
