import { allOf, call, guard } from '../engine/functions/registry.js';
import { messageText } from '../engine/message-text.js';
import { SiltError } from '../errors.js';
import type { ErrorCode } from '../errors.js';
import {
  allFields,
  childNames,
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
import { childTypes, containsType, INT, isNested, structOf, typeName } from '../protocol/types.js';
import type { DataType, Field } from '../protocol/types.js';
import { describeName } from '../sql/describe.js';
import {
  attributesFor,
  attributesIn,
  column,
  fieldOf,
  intLiteral,
  literal,
  stringLiteral,
  TRUE,
} from '../sql/expression.js';
import type { Attribute, Expression } from '../sql/expression.js';
import { aggregate, named, passThrough, project } from '../sql/plan.js';
import type { Plan } from '../sql/plan.js';
import { asQueried } from './char-padding.js';
import type { OperationContext } from './context.js';
import { asDeclared, hasLengthLimit } from './declared-types.js';
import { overElements } from './nested-values.js';
import { storeAs } from './store-assignment.js';
import { appliedTo, resolveStored } from './stored-expressions.js';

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

function nullRule(path: readonly string[], broken: Expression, note = ''): Rule {
  return {
    code: 'DELTA_NOT_NULL_CONSTRAINT_VIOLATED',
    offence: `has NULL in ${describeName(path)}, which is NOT NULL${note}`,
    broken,
  };
}

/** `type` is the column's own, as a value's type does not say what may be NULL. */
function notNullRules(
  value: Expression,
  type: DataType,
  nullable: boolean,
  path: readonly string[],
): Rule[] {
  const own = nullable ? [] : [nullRule(path, call('isnull', value))];
  if (type.kind === 'struct')
    return [
      ...own,
      ...type.fields.flatMap((member, index) =>
        notNullRules(fieldOf(value, index), member.type, member.nullable, [...path, member.name]),
      ),
    ];
  if (!isNested(type) || !forbidsNullInside(type)) return own;
  const lists =
    type.kind === 'array'
      ? [{ list: value, item: type.element, mayBeNull: type.containsNull }]
      : [
          { list: call('map_keys', value), item: type.key, mayBeNull: true },
          { list: call('map_values', value), item: type.value, mayBeNull: type.valueContainsNull },
        ];
  return own.concat(
    lists.map(({ list, item, mayBeNull }, index) => {
      const inner = [...path, childNames(type)[index]!];
      const breaks = (element: Expression): Expression => {
        const holds = notNullRules(element, item, true, inner).map(({ broken }) =>
          call('not', broken),
        );
        return call(
          'if',
          call('isnull', element),
          literal(!mayBeNull, TRUE.type),
          failsToHold(allOf(holds)),
        );
      };
      return nullRule(
        inner,
        call('<=>', overElements('exists', list, breaks), TRUE),
        ' or has a part that is',
      );
    }),
  );
}

function forbidsNullInside(type: DataType): boolean {
  return containsType(type, (inner) =>
    inner.kind === 'struct'
      ? inner.fields.some(({ nullable }) => !nullable)
      : (inner.kind === 'array' && !inner.containsNull) ||
        (inner.kind === 'map' && !inner.valueContainsNull),
  );
}

/** The NOT NULL rules of a table whose columns are `columns`. */
export function nullRules(table: TableDefinition, columns: readonly Attribute[]): Rule[] {
  return table.schema.fields.flatMap((field, index) => {
    const value = column(columns[index]!);
    const rules = notNullRules(value, field.type, field.nullable, [field.name]);
    if (
      field.nullable ||
      !table.partitionFields.includes(field) ||
      !['string', 'binary'].includes(field.type.kind)
    )
      return rules;
    return [
      ...rules,
      nullRule(
        [field.name],
        call('<=>', call('length', value), intLiteral(0)),
        ' (an empty partition value is stored as NULL)',
      ),
    ];
  });
}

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
export async function columnRules(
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
function guarded(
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

function columnsIn(rules: readonly Rule[]): Attribute[] {
  return [...new Set(rules.flatMap(({ broken }) => attributesIn(broken)))];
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
  const columns = attributesFor(table.schema.fields.map(asQueried));
  const names = new Set(changed.map(({ name }) => name));
  const rules = (await tableRules(context, table, columns, ['fail', 'drop'])).filter((rule) =>
    columnsIn([rule]).some(({ name }) => names.has(name)),
  );
  return (value) =>
    rules.length === 0 ? value : appliedTo(guarded(value, rules, columnsIn(rules)), columns, row);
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

/** Data files leave void out, which they cannot do where nothing would remain. */
function assertStorable({ dataFields }: TableDefinition): void {
  const isHollow = (type: DataType): boolean => {
    const voids = childTypes(type).map(({ kind }) => kind === 'void');
    return type.kind === 'struct' ? voids.every(Boolean) : voids.some(Boolean);
  };
  const hollow = isHollow(structOf(dataFields))
    ? dataFields[0]
    : dataFields.find(({ type }) => containsType(type, isHollow));
  if (hollow)
    throw new SiltError(
      'DELTA_COMPLEX_TYPE_COLUMN_CONTAINS_NULL_TYPE',
      `The column ${hollow.name} is ${typeName(hollow.type)}, which a data file cannot hold. Cast its NULL to a type.`,
    );
}

/** Applies the rules that every stored row obeys. */
export async function enforceRules(
  context: OperationContext,
  table: TableDefinition,
  rows: Plan,
): Promise<Plan> {
  assertStorable(table);
  const columns = attributesFor(table.schema.fields.map(asQueried));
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
