import { isNested } from '../../../protocol/types.js';
import type { DataType } from '../../../protocol/types.js';
import { member } from '../../emit/fragments.js';
import { ifPresent, mapList, once } from '../../emit/variables.js';

function flagged(value: string, type: DataType): string {
  return `${value} IS NOT NULL, ${orderingKey(value, type)}`;
}

/** A value that sorts as Spark sorts `sql`: the engine puts a NULL inside a value last, and Spark first. */
export function orderingKey(sql: string, type: DataType): string {
  if (type.kind === 'array') return mapList(sql, (item) => `row(${flagged(item, type.element)})`);
  if (type.kind !== 'struct' || type.fields.length === 0) return sql;
  return ifPresent(sql, (value) => {
    const parts = type.fields.map((field, index) => flagged(member(value, index), field.type));
    return `row(${parts.join(', ')})`;
  });
}

export function sortList(
  list: string,
  element: DataType,
  direction: 'ASC' | 'DESC',
  nulls: 'FIRST' | 'LAST',
): string {
  const order = `'${direction}', 'NULLS ${nulls}'`;
  if (!isNested(element)) return `list_sort(${list}, ${order})`;
  return once(
    list,
    (items) =>
      `list_select(${items}, list_grade_up(${mapList(items, (item) => orderingKey(item, element))}, ${order}))`,
  );
}
