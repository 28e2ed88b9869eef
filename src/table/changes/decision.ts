import { allOf, anyOf, call } from '../../engine/functions/registry.js';
import { INT } from '../../protocol/types.js';
import {
  attributesIn,
  column,
  intLiteral,
  isRowFunction,
  literal,
  newAttribute,
} from '../../sql/expression.js';
import type { Attribute, Expression } from '../../sql/expression.js';
import { extend, named } from '../../sql/plan.js';
import type { NamedExpression, Plan } from '../../sql/plan.js';
import { updatedRow } from '../assignment.js';
import type { Assignment } from '../assignment.js';
import { ruleGuard } from '../rules.js';
import type { Matching } from '../store-assignment.js';
import type { ChangeTarget } from './target.js';

/** What happens to a row. `moved` is an update that takes it to another partition. */
export const FATES = ['updated', 'moved', 'deleted'] as const;
export type Fate = (typeof FATES)[number];

/** One thing that a statement may do to a row. Without assignments, it deletes the row. */
export interface Branch {
  readonly condition: Expression;
  readonly assignments?: readonly Assignment[];
  readonly matching?: Matching;
}

/** Works out what becomes of each row: the first branch whose condition holds decides. */
export interface Decision {
  /** A position in `FATES`, or NULL for a row that stays as it is. */
  readonly fate: Attribute;
  /** The new values of an updated row, by the position of their columns in the table. For other rows they mean nothing. */
  readonly values: ReadonlyMap<number, Attribute>;
  /** What `values` are computed from. The same inputs always give the same values. */
  readonly inputs: ReadonlySet<Attribute>;
  /** Whether an update can neither break a rule nor move a row, so that only its condition decides. */
  readonly isPlainUpdate: boolean;
  /** Adds `fate` and `values` to some rows. If `checked`, reading `fate` enforces the table's rules. */
  apply(rows: Plan, checked: boolean): Plan;
  /** Adds `values` to rows that have `inputs`. */
  withValues(rows: Plan): Plan;
}

const fateCode = (fate: Fate): Expression => intLiteral(FATES.indexOf(fate));

/** True or false, never NULL. */
export function hasFate({ fate }: Decision, ...fates: Fate[]): Expression {
  return anyOf(fates.map((each) => call('<=>', column(fate), fateCode(each))));
}

/** The position of the first condition that holds, or NULL. */
export function firstThatHolds(conditions: readonly Expression[]): Expression {
  return call(
    'case',
    ...conditions.flatMap((condition, index) => [condition, intLiteral(index)]),
    literal(null, INT),
  );
}

/** The value at the position `choice`, where there is one; otherwise NULL. */
function chosen(choice: Attribute, values: readonly (Expression | undefined)[]): Expression {
  const cases = values.flatMap((value, index) =>
    value ? [call('=', column(choice), intLiteral(index)), value] : [],
  );
  return call('case', ...cases, literal(null, cases[1]!.type));
}

/** The same, but it may be anything where no value is chosen, which spares the engine a test for each column. */
function valueChosen(choice: Attribute, values: readonly (Expression | undefined)[]): Expression {
  const [only, another] = values.filter((value) => value !== undefined);
  const cannotFail = only?.kind === 'column' || only?.kind === 'literal';
  return cannotFail && !another ? only : chosen(choice, values);
}

/** Each branch's new row. Values that may differ each time are first computed once, in `drawn`. */
async function newRows(
  { context, attributes }: ChangeTarget,
  branches: readonly Branch[],
  choice: Attribute,
  old: readonly Expression[],
): Promise<{ rows: (readonly Expression[] | undefined)[]; drawn: NamedExpression[] }> {
  const drawn: NamedExpression[] = [];
  const rows = [];
  for (const [index, { assignments, matching }] of branches.entries()) {
    const settled = assignments?.map(({ path, value }) => {
      if (value === 'default' || isRowFunction(value)) return { path, value };
      const ofBranch = branches.map((_, other) => (other === index ? value : undefined));
      const input = named('drawn', chosen(choice, ofBranch));
      drawn.push(input);
      return { path, value: column(input.attribute) };
    });
    rows.push(settled && (await updatedRow(context, attributes.table, old, settled, matching)));
  }
  return { rows, drawn };
}

export async function prepareDecision(
  target: ChangeTarget,
  branches: readonly Branch[],
): Promise<Decision> {
  const { table, columns } = target.attributes;
  const { fields } = table.schema;
  const old = columns.map(column);
  const choice = named('choice', firstThatHolds(branches.map(({ condition }) => condition)));
  const { rows, drawn } = await newRows(target, branches, choice.attribute, old);

  const assigned = [...fields.keys()].filter((position) =>
    rows.some((row) => row && row[position] !== old[position]),
  );
  const items = assigned.map((position) =>
    named(
      fields[position]!.name,
      valueChosen(
        choice.attribute,
        rows.map((row) => row?.[position]),
      ),
    ),
  );
  const values = new Map(assigned.map((position, index) => [position, items[index]!.attribute]));
  const updated = columns.map((attribute, position) => column(values.get(position) ?? attribute));

  const stays = assigned
    .filter((position) => table.partitionFields.includes(fields[position]!))
    .map((position) => call('<=>', old[position]!, updated[position]!));
  const ofUpdate = call('if', allOf(stays), fateCode('updated'), fateCode('moved'));
  const withRules = await ruleGuard(
    target.context,
    table,
    updated,
    assigned.map((position) => fields[position]!),
  );
  const fate = newAttribute('fate', INT);
  return {
    fate,
    values,
    inputs: new Set(items.flatMap(({ expression }) => attributesIn(expression))),
    withValues: (input) => extend(input, items),
    isPlainUpdate: rows.every(Boolean) && stays.length === 0 && withRules(ofUpdate) === ofUpdate,
    apply(input, checked) {
      const fates = rows.map((row) =>
        row ? (checked ? withRules(ofUpdate) : ofUpdate) : fateCode('deleted'),
      );
      const steps = [
        [choice],
        drawn,
        items,
        [{ attribute: fate, expression: chosen(choice.attribute, fates) }],
      ];
      return steps.reduce(extend, input);
    },
  };
}
