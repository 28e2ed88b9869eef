import { call, guard } from '../engine/functions/registry.js';
import { messageText } from '../engine/message-text.js';
import type { ErrorCode } from '../errors.js';
import type { TableDefinition } from '../protocol/table-definition.js';
import { containsType, isNested } from '../protocol/types.js';
import { attributesIn, column, stringLiteral, TRUE } from '../sql/expression.js';
import type { Attribute, Expression } from '../sql/expression.js';
import { named, passThrough, project } from '../sql/plan.js';
import type { Plan } from '../sql/plan.js';

export interface Rule {
  readonly code: ErrorCode;
  /** What a row that breaks it does, to follow "A row". */
  readonly offence: string;
  /** True or false, never NULL. */
  readonly broken: Expression;
}

const SHOWN_COLUMNS = 12;

/** As in Delta, and unlike standard SQL, a condition that is NULL does not hold. */
export function failsToHold(condition: Expression): Expression {
  return call('not', call('<=>', condition, TRUE));
}

/** Text such as `id = 1, name = NULL`, for the first few columns that can be printed. */
export function rowText(columns: readonly Attribute[]): Expression {
  const printable = columns.filter(
    ({ type }) => !containsType(type, ({ kind }) => kind === 'binary' || kind === 'void'),
  );
  return messageText([
    ...printable
      .slice(0, SHOWN_COLUMNS)
      .flatMap((attribute, index) => [
        `${index > 0 ? ', ' : ''}${attribute.name} = `,
        { value: column(attribute) },
      ]),
    '.',
  ]);
}

/** `value`, but an error for a row that breaks one of the rules. `shown` are the columns that it prints. */
export function guarded(
  value: Expression,
  rules: readonly Rule[],
  shown: readonly Attribute[],
): Expression {
  let result = value;
  for (const code of [...new Set(rules.map((rule) => rule.code))].reverse()) {
    const ofCode = rules.filter((rule) => rule.code === code);
    const firstBroken = (outcome: (rule: Rule) => Expression): Expression =>
      call('case', ...ofCode.flatMap((rule) => [rule.broken, outcome(rule)]));
    const message = messageText([
      { text: firstBroken(({ offence }) => stringLiteral(`A row ${offence}: `)) },
      { text: rowText(shown) },
    ]);
    result = guard(
      result,
      call(
        'isnotnull',
        firstBroken(() => TRUE),
      ),
      code,
      message,
    );
  }
  return result;
}

export function columnsIn(rules: readonly Rule[]): Attribute[] {
  return [...new Set(rules.flatMap(({ broken }) => attributesIn(broken)))];
}

/**
 * Makes a row that breaks a rule fail the query. `rows` has the table's columns first; any after
 * them pass through. The checks are in a projection, as a filter could move below a join.
 */
export function withRules(table: TableDefinition, rows: Plan, rules: readonly Rule[]): Plan {
  if (rules.length === 0) return rows;
  const { fields } = table.schema;
  const columns = rows.output.slice(0, fields.length);
  const shown =
    columns.length > SHOWN_COLUMNS ? [...new Set([...columnsIn(rules), ...columns])] : columns;
  // Any column that is written will do, and a plain one is cheapest to copy.
  const carrier =
    columns.find(({ type }) => !isNested(type) && type.kind !== 'void') ??
    columns.find(({ type }) => type.kind !== 'void');
  return project(
    rows,
    rows.output.map((attribute) =>
      attribute === carrier
        ? named(attribute.name, guarded(column(attribute), rules, shown))
        : passThrough(attribute),
    ),
  );
}
