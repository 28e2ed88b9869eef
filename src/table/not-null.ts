import { allOf, call } from '../engine/functions/registry.js';
import { childNames } from '../protocol/columns.js';
import type { TableDefinition } from '../protocol/table-definition.js';
import { containsType, isNested } from '../protocol/types.js';
import type { DataType } from '../protocol/types.js';
import { describeName } from '../sql/describe.js';
import { column, fieldOf, intLiteral, literal, TRUE } from '../sql/expression.js';
import type { Attribute, Expression } from '../sql/expression.js';
import { overElements } from './nested-values.js';
import { failsToHold } from './row-guard.js';
import type { Rule } from './row-guard.js';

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

export function forbidsNullInside(type: DataType): boolean {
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
