import { allOf, call } from '../engine/functions/registry.js';
import { rowNumber } from '../engine/row-number.js';
import type { Transaction } from '../log/transaction.js';
import { identityOf, withIdentity } from '../protocol/columns.js';
import { hasRulesOnlySiltEnforces } from '../protocol/constraints.js';
import { serializeSchema } from '../protocol/schema.js';
import { TableDefinition } from '../protocol/table-definition.js';
import { structOf } from '../protocol/types.js';
import type { Field } from '../protocol/types.js';
import { column, longLiteral } from '../sql/expression.js';
import type { Attribute, Expression } from '../sql/expression.js';
import { filter, named, passThrough, project } from '../sql/plan.js';
import type { Plan } from '../sql/plan.js';
import type { OperationContext } from './context.js';
import { constraintRules, countWhere } from './rules.js';

export interface AdmittedRows {
  readonly rows: Plan;
  /** What the expectations counted, for the commit's metrics. */
  readonly metrics: Readonly<Record<string, number>>;
}

/** Fills the NULLs of identity columns, and adds for each such column one that tells which were filled. */
function numberRows(
  fields: readonly Field[],
  rows: Plan,
): { plan: Plan; filled: Map<Field, Attribute> } {
  const filled = new Map<Field, Attribute>();
  const flags = [];
  const items = rows.output.map(passThrough);
  for (const [index, field] of fields.entries()) {
    const identity = identityOf(field);
    if (!identity) continue;
    const given = column(rows.output[index]!);
    const flag = named('filled', call('isnull', given));
    const number = rowNumber(identity.allowExplicitInsert ? [flag.expression] : []);
    const { start, step, highWaterMark } = identity;
    const steps = highWaterMark === undefined ? call('-', number, longLiteral(1)) : number;
    const next = call(
      '+',
      longLiteral(highWaterMark ?? start),
      call('*', steps, longLiteral(step)),
    );
    items[index] = named(field.name, call('coalesce', given, next));
    filled.set(field, flag.attribute);
    flags.push(flag);
  }
  return { plan: project(rows, [...items, ...flags]), filled };
}

/** The new marks are part of the commit, so two writers that drew the same values conflict. */
function advanceIdentities(transaction: Transaction, drawn: ReadonlyMap<Field, number>): void {
  const { schema, protocol, metadata } = transaction.table;
  if (![...drawn.values()].some(Boolean)) return;
  const fields = schema.fields.map((field) => {
    const count = drawn.get(field);
    if (!count) return field;
    const { start, step, highWaterMark = start - step } = identityOf(field)!;
    return withIdentity(field, { highWaterMark: highWaterMark + step * BigInt(count) });
  });
  transaction.redefine(
    new TableDefinition(protocol, { ...metadata, schemaString: serializeSchema(structOf(fields)) }),
  );
}

/**
 * What only inserted rows go through: identity columns get their values, and expectations count or
 * drop rows. `rows` comes from `completeRows`. This may change `transaction.table`.
 */
export async function admitRows(
  context: OperationContext,
  transaction: Transaction,
  rows: Plan,
): Promise<AdmittedRows> {
  const { table } = transaction;
  const { fields } = table.schema;
  if (!fields.some(identityOf) && !hasRulesOnlySiltEnforces(table.metadata))
    return { rows, metrics: {} };

  const { plan, filled } = numberRows(fields, rows);
  const stored = (await context.job.store(plan)).plan();
  const expectations = await constraintRules(
    context,
    table,
    stored.output.slice(0, fields.length),
    ['drop', 'count'],
  );
  const dropping = expectations.filter(({ constraint }) => constraint.onViolation === 'drop');
  const kept = allOf(dropping.map(({ broken }) => call('not', broken)));
  const counted = new Map<string, Expression>(
    expectations.map(({ constraint, broken }) => [
      `expectation.${constraint.name}.numFailedRows`,
      broken,
    ]),
  );
  if (dropping.length > 0) counted.set('numDroppedRows', call('not', kept));

  const counts = await countWhere(context, stored, [
    ...counted.values(),
    ...[...filled.values()].map(column),
  ]);
  advanceIdentities(
    transaction,
    new Map([...filled.keys()].map((field, index) => [field, counts[counted.size + index]!])),
  );
  return {
    rows: project(
      filter(stored, kept),
      stored.output.slice(0, rows.output.length).map(passThrough),
    ),
    metrics: Object.fromEntries([...counted.keys()].map((name, index) => [name, counts[index]!])),
  };
}
