import { call } from '../engine/functions/registry.js';
import { SiltError } from '../errors.js';
import {
  allFields,
  DEFAULT_KEY,
  GENERATION_KEY,
  identityOf,
  INVARIANT_KEY,
  metadataText,
} from '../protocol/columns.js';
import { constraintsOf } from '../protocol/constraints.js';
import type { Constraint, ViolationAction } from '../protocol/constraints.js';
import { property } from '../protocol/properties.js';
import type { TableDefinition } from '../protocol/table-definition.js';
import { INT } from '../protocol/types.js';
import type { Field } from '../protocol/types.js';
import { column, intLiteral, literal } from '../sql/expression.js';
import type { Attribute, Expression } from '../sql/expression.js';
import { aggregate, named, project } from '../sql/plan.js';
import type { Plan } from '../sql/plan.js';
import type { OperationContext } from './context.js';
import { asDeclared, hasLengthLimit } from './declared-types.js';
import { forbidsNullInside, nullRules } from './not-null.js';
import { rowAttributes } from './read-files.js';
import { columnsIn, failsToHold, guarded, withRules } from './row-guard.js';
import type { Rule } from './row-guard.js';
import { storeAs } from './store-assignment.js';
import { appliedTo, resolveStored } from './stored-expressions.js';

export async function constraintRules(
  context: OperationContext,
  table: TableDefinition,
  columns: readonly Attribute[],
  kinds: readonly ViolationAction[],
): Promise<(Rule & { constraint: Constraint })[]> {
  const chosen = constraintsOf(table.metadata).filter(({ onViolation }) =>
    kinds.includes(onViolation),
  );
  return Promise.all(
    chosen.map(async (constraint) => {
      const { name, condition, onViolation } = constraint;
      const holds = await resolveStored(context, condition, columns, `The constraint ${name}`);
      if (holds.type.kind !== 'boolean')
        throw new SiltError(
          'DELTA_NON_BOOLEAN_CHECK_CONSTRAINT',
          `The constraint ${name}, ${condition}, must be a boolean condition.`,
        );
      const kind = onViolation === 'fail' ? 'CHECK constraint' : 'expectation';
      return {
        constraint,
        code: 'DELTA_VIOLATE_CONSTRAINT_WITH_VALUES' as const,
        offence: `violates the ${kind} ${name} (${condition})`,
        broken: failsToHold(holds),
      };
    }),
  );
}

/** Invariants, and the rule that a generated column equals its expression. */
async function columnRules(
  context: OperationContext,
  { schema }: TableDefinition,
  columns: readonly Attribute[],
): Promise<Rule[]> {
  const rules: Rule[] = [];
  const code = 'DELTA_VIOLATE_CONSTRAINT_WITH_VALUES';
  for (const field of allFields(schema)) {
    const invariant = metadataText(field, INVARIANT_KEY);
    if (invariant === undefined) continue;
    const text = (JSON.parse(invariant) as { expression: { expression: string } }).expression
      .expression;
    const holds = await resolveStored(context, text, columns, `The invariant of ${field.name}`);
    rules.push({ code, offence: `violates the invariant ${text}`, broken: failsToHold(holds) });
  }
  for (const [index, field] of schema.fields.entries()) {
    const text = metadataText(field, GENERATION_KEY);
    if (text === undefined) continue;
    const expected = storeAs(
      await resolveStored(context, text, columns, `The expression of ${field.name}`),
      field,
      'position',
    );
    const broken = call('not', call('<=>', column(columns[index]!), expected));
    rules.push({
      code,
      offence: `violates the rule that ${field.name} is GENERATED ALWAYS AS (${text})`,
      broken,
    });
  }
  return rules;
}

async function tableRules(
  context: OperationContext,
  table: TableDefinition,
  columns: readonly Attribute[],
  kinds: readonly ViolationAction[],
): Promise<Rule[]> {
  return [
    ...nullRules(table, columns),
    ...(await constraintRules(context, table, columns, kinds)),
    ...(await columnRules(context, table, columns)),
  ];
}

/**
 * Gives a function that makes any value fail for an updated row that breaks a rule, a DROP ROW
 * expectation included. Only the rules that read a `changed` column count, and only their columns are read.
 */
export async function ruleGuard(
  context: OperationContext,
  table: TableDefinition,
  row: readonly Expression[],
  changed: readonly Field[] = table.schema.fields,
): Promise<(value: Expression) => Expression> {
  const columns = rowAttributes(table).columns;
  const names = new Set(changed.map(({ name }) => name));
  const rules = (await tableRules(context, table, columns, ['fail', 'drop'])).filter((rule) =>
    columnsIn([rule]).some(({ name }) => names.has(name)),
  );
  return (value) =>
    rules.length === 0 ? value : appliedTo(guarded(value, rules, columnsIn(rules)), columns, row);
}

/** Applies the rules that every stored row obeys. */
export async function enforceRules(
  context: OperationContext,
  table: TableDefinition,
  rows: Plan,
): Promise<Plan> {
  const columns = rowAttributes(table).columns;
  const rules = await tableRules(context, table, columns, ['fail']);
  if (rules.length === 0) return rows;
  const renamed = project(
    rows,
    rows.output.map((attribute, index) => ({
      attribute: columns[index] ?? attribute,
      expression: column(attribute),
    })),
  );
  return withRules(table, renamed, rules);
}

/** For how many rows each condition is true. */
export async function countWhere(
  { job }: OperationContext,
  rows: Plan,
  conditions: readonly Expression[],
): Promise<number[]> {
  const counts = conditions.map((condition) =>
    named('count', call('count', call('if', condition, intLiteral(1), literal(null, INT)))),
  );
  return (await job.rows(aggregate(rows, [], counts)))[0]!.map(Number);
}

/** Whether rows of the right types can be stored as they are, after a look at top-level NOT NULL. */
export function needsNoRowWork({ schema, metadata }: TableDefinition): boolean {
  const keys = [DEFAULT_KEY, GENERATION_KEY, INVARIANT_KEY];
  return (
    constraintsOf(metadata).length === 0 &&
    allFields(schema).every(
      (field) => !identityOf(field) && !keys.some((key) => key in field.metadata),
    ) &&
    schema.fields.every(
      (field) => !forbidsNullInside(field.type) && !hasLengthLimit(asDeclared(field).type),
    )
  );
}

export function assertRemovable(table: TableDefinition): void {
  if (!property(table.metadata, 'delta.appendOnly')) return;
  throw new SiltError(
    'DELTA_CANNOT_MODIFY_APPEND_ONLY',
    "The table is append-only. Set 'delta.appendOnly' to false to change or remove rows.",
  );
}
