// `FROM (DESCRIBE HISTORY t)` and `FROM (DESCRIBE DETAIL t)`, which the parser turns into table functions.
import { loadColumns } from '../engine/values/load.js';
import { physicalConverter } from '../engine/values/physical.js';
import {
  describeDetail,
  describeHistory,
  DETAIL_COLUMNS,
  HISTORY_COLUMNS,
} from '../operations/inspect.js';
import { fieldsOf } from '../protocol/types.js';
import type { DataType, Field } from '../protocol/types.js';
import { relationOf } from '../sql/analyzer/relations.js';
import type { Relation } from '../sql/analyzer/scope.js';
import { attributesFor } from '../sql/expression.js';
import type { TableFunctionSyntax, TableName } from '../sql/syntax.js';
import type { OperationContext } from '../table/context.js';
import type { TableFunction } from './file-relations.js';

function tableIn({ args, at }: TableFunctionSyntax): TableName {
  return { parts: args.flatMap((name) => (name.kind === 'name' ? name.parts : [])), at };
}

/** Another writer's `job` or `notebook` may have more members than the column. */
function memberOf(record: object, { name, type }: Field): unknown {
  const value = (record as Record<string, unknown>)[name];
  if (type.kind !== 'struct' || !value) return value;
  return Object.fromEntries(type.fields.map((member) => [member.name, memberOf(value, member)]));
}

async function recordsRelation(
  { job }: OperationContext,
  columns: Readonly<Record<string, DataType>>,
  records: readonly object[],
): Promise<Relation> {
  const fields = fieldsOf(columns);
  const values = fields.map((each) =>
    records.map((record) => memberOf(record, each)).map(physicalConverter(each.type, each.name)),
  );
  return relationOf((await loadColumns(job, attributesFor(fields), [values])).plan());
}

export const DESCRIBED_FUNCTIONS: Readonly<Record<string, TableFunction>> = {
  'DESCRIBE HISTORY': async (context, names, call) => {
    const limit = call.args.find((argument) => argument.kind === 'literal');
    const { log } = await names.table(tableIn(call));
    return recordsRelation(
      context,
      HISTORY_COLUMNS,
      await describeHistory(context.job, log, limit && Number(limit.value)),
    );
  },
  'DESCRIBE DETAIL': async (context, names, call) => {
    const located = await names.table(tableIn(call));
    const { snapshot } = await context.begin(located.log);
    return recordsRelation(context, DETAIL_COLUMNS, [
      await describeDetail(context.job, snapshot, located),
    ]);
  },
};
