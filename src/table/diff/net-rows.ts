import { call, guard } from '../../engine/functions/registry.js';
import { BINARY, containsType, INT } from '../../protocol/types.js';
import type { Field } from '../../protocol/types.js';
import { castTo } from '../../sql/coercion.js';
import { collationOf } from '../../sql/collations.js';
import {
  ascending,
  column,
  fieldOf,
  intLiteral,
  newAttribute,
  stringLiteral,
} from '../../sql/expression.js';
import type { Attribute, Expression } from '../../sql/expression.js';
import {
  aggregate,
  extend,
  filter,
  generate,
  named,
  passThrough,
  project,
  sort,
} from '../../sql/plan.js';
import type { Plan } from '../../sql/plan.js';
import { CHANGE_TYPE } from '../changes/feed-rows.js';
import { nullWhere, overElements, structFrom } from '../nested-values.js';

function isComparable({ type }: Expression): boolean {
  return !containsType(type, ({ kind }) => kind === 'map' || kind === 'variant');
}

/** Stands in for a value in comparisons. Maps are equal whatever their order, and variants by their JSON. */
function comparable(value: Expression): Expression {
  const { type } = value;
  if (isComparable(value)) return value;
  switch (type.kind) {
    case 'map':
      return call('sort_array', comparable(call('map_entries', value)));
    case 'array':
      return overElements('transform', value, comparable);
    case 'struct':
      return nullWhere(
        call('isnull', value),
        structFrom(
          type.fields,
          type.fields.map((_, index) => comparable(fieldOf(value, index))),
        ),
      );
    default:
      return call('to_json', value);
  }
}

function asBytes(value: Expression): Expression {
  return castTo(call('to_json', call('array', value)), BINARY);
}

const ZERO = intLiteral(0);
const ONE = intLiteral(1);

function choose(condition: Expression, yes: string, no: string): Expression {
  return call('if', condition, stringLiteral(yes), stringLiteral(no));
}

/** Calls a row an update if its key has one row on each side. With more, no pairing is the right one. */
function typedByKey(
  rows: Plan,
  net: Expression,
  key: readonly Attribute[],
): { rows: Plan; type: Expression } {
  const over = { partitionBy: key.map((each) => comparable(column(each))), orderBy: [] };
  const counts = [net, call('negative', net)].map((count) =>
    named('count', { ...call('sum', call('greatest', count, ZERO)), over } as Expression),
  );
  const [gained, lost] = counts.map(({ attribute }) => column(attribute)) as [
    Expression,
    Expression,
  ];
  const isNew = call('>', net, ZERO);
  const update = guard(
    choose(isNew, 'update_postimage', 'update_preimage'),
    call('>', call('greatest', gained, lost), ONE),
    'DIFF_KEY_NOT_UNIQUE',
    call(
      'concat',
      stringLiteral('Several changed rows have the key '),
      call('to_json', structFrom(key, key.map(column))),
      stringLiteral(', so they cannot be paired as updates. Add columns to the key, or give none.'),
    ),
  );
  return {
    rows: extend(rows, counts),
    type: call(
      'if',
      call('>', call('least', gained, lost), ZERO),
      update,
      choose(isNew, 'insert', 'delete'),
    ),
  };
}

/**
 * Cancels equal rows against each other. `signed` ends in a column that is 1 for a row that came
 * and -1 for one that went; the result ends in `_change_type`. `key` holds positions of columns.
 */
export function netRows(signed: Plan, fields: readonly Field[], key: readonly number[]): Plan {
  const values = signed.output.slice(0, -1).map(column);
  // A change of case is a change, whatever the column's collation.
  const standIns = values.map((value, index) =>
    collationOf(fields[index]!) ? asBytes(value) : comparable(value),
  );
  const groups = standIns.map((standIn, index) => named(fields[index]!.name, standIn));
  const shown = values.map((value, index) =>
    standIns[index] === value ? groups[index]! : named(fields[index]!.name, call('first', value)),
  );
  const total = named('net', call('sum', column(signed.output.at(-1)!)));
  const net = column(total.attribute);
  const picks = shown.filter((item, index) => item !== groups[index]);
  const changed = filter(aggregate(signed, groups, [...picks, total]), call('!=', net, ZERO));
  const columns = shown.map(({ attribute }) => attribute);
  const { rows, type } =
    key.length > 0
      ? typedByKey(
          changed,
          net,
          key.map((index) => columns[index]!),
        )
      : { rows: changed, type: choose(call('>', net, ZERO), 'insert', 'delete') };
  const copies = generate(rows, {
    rows: call('array_repeat', ONE, call('int', call('abs', net))),
    element: newAttribute('copy', INT),
    outer: false,
  });
  const order = (key.length > 0 ? key : [0]).map((index) => column(groups[index]!.attribute));
  return project(sort(copies, [...order, net].map(ascending)), [
    ...columns.map(passThrough),
    named(CHANGE_TYPE.name, type),
  ]);
}
