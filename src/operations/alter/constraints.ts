import { SiltError } from '../../errors.js';
import type { ErrorCode } from '../../errors.js';
import type { Operation, Transaction } from '../../log/transaction.js';
import {
  constraintKey,
  constraintsOf,
  findConstraint,
  withConstraint,
} from '../../protocol/constraints.js';
import type { Constraint } from '../../protocol/constraints.js';
import { withoutKeys } from '../../protocol/property-changes.js';
import { sameName } from '../../protocol/types.js';
import { intLiteral } from '../../sql/expression.js';
import { filter, limit, named, project } from '../../sql/plan.js';
import type { Plan, ScanSource } from '../../sql/plan.js';
import type { OperationContext } from '../../table/context.js';
import { redefineTable } from '../../table/evolution.js';
import { readDataFiles, rowAttributes } from '../../table/read-files.js';
import { rowText } from '../../table/row-guard.js';
import type { Rule } from '../../table/row-guard.js';
import { constraintRules, countWhere } from '../../table/rules.js';

/** Every row that the table holds, as the transaction now defines it. A rival's new rows will conflict. */
export function storedRows(
  { job }: OperationContext,
  transaction: Transaction,
  table = transaction.table,
): Plan {
  const attributes = rowAttributes(table);
  const source: ScanSource = {
    label: transaction.log.location,
    open: async ({ needed }) => ({
      plan: await readDataFiles(
        job,
        transaction.snapshot,
        await transaction.readFiles(job),
        attributes,
        { needed },
      ),
    }),
  };
  return { kind: 'scan', source, output: attributes.columns };
}

export async function checkStoredRows(
  context: OperationContext,
  rows: Plan,
  { broken, offence }: Rule,
  code: ErrorCode,
): Promise<void> {
  const [count] = await countWhere(context, rows, [broken]);
  if (count === 0) return;
  const [[example]] = (await context.job.rows(
    project(limit(filter(rows, broken), intLiteral(1)), [named('row', rowText(rows.output))]),
  )) as [[string]];
  throw new SiltError(
    code,
    `${count} of the table's rows would break this rule. One that ${offence}: ${example}`,
  );
}

/** Only a constraint that every row must obey is checked against the stored rows. */
export async function addConstraint(
  context: OperationContext,
  transaction: Transaction,
  constraint: Constraint,
): Promise<Operation> {
  const { name, condition } = constraint;
  const table = await redefineTable(context, transaction, {
    configuration: withConstraint(transaction.table.metadata.configuration, constraint),
  });
  const rows = storedRows(context, transaction);
  const rule = (await constraintRules(context, table, rows.output, ['fail'])).find((candidate) =>
    sameName(candidate.constraint.name, name),
  );
  if (rule) await checkStoredRows(context, rows, rule, 'DELTA_NEW_CHECK_CONSTRAINT_VIOLATION');
  return { name: 'ADD CONSTRAINT', parameters: { name, expr: condition } };
}

export async function dropConstraint(
  context: OperationContext,
  transaction: Transaction,
  name: string,
  ifExists: boolean,
): Promise<Operation> {
  const { metadata } = transaction.table;
  const found = findConstraint(metadata.configuration, name);
  if (!found && !ifExists) {
    const names = constraintsOf(metadata).map((constraint) => constraint.name);
    throw new SiltError(
      'DELTA_CONSTRAINT_DOES_NOT_EXIST',
      `There is no constraint named ${name}. The table has ${names.join(', ') || 'none'}.`,
    );
  }
  await redefineTable(context, transaction, {
    configuration: withoutKeys(metadata.configuration, found ? [constraintKey(found)] : []),
  });
  return {
    name: 'DROP CONSTRAINT',
    parameters: { name, expr: found?.condition, existed: found !== undefined },
  };
}
