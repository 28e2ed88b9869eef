// The plain values of an update, which are checked and read exactly as those of a written row.
import { physicalConverter } from '../../engine/values/physical.js';
import type { Physical } from '../../engine/values/physical.js';
import { formatDate, formatDecimal, formatTimestamp } from '../../engine/values/text.js';
import { STRING } from '../../protocol/types.js';
import type { DataType, StructType } from '../../protocol/types.js';
import { literalSyntax } from '../../sql/parser/literals.js';
import type { AssignmentSyntax } from '../../sql/statements/row-changes.js';
import { callSyntax } from '../../sql/syntax.js';
import type { ExpressionSyntax, LiteralValue } from '../../sql/syntax.js';
import { requirePath } from '../../table/columns.js';
import { columnSyntax } from './arguments.js';

const text = (value: string): ExpressionSyntax => literalSyntax(value, STRING, 0);

function syntaxOf(value: Physical, type: DataType): ExpressionSyntax {
  if (value === null) return literalSyntax(null, type, 0);
  const items = value as Physical[];
  const fromText = (spelling: string): ExpressionSyntax => ({
    kind: 'cast',
    operand: text(spelling),
    type,
    mode: 'ansi',
    at: 0,
  });
  switch (type.kind) {
    case 'decimal':
      return fromText(formatDecimal(value as bigint, type.scale));
    case 'date':
      return fromText(formatDate(value as number));
    case 'timestamp':
      return fromText(formatTimestamp(value as bigint, 'Z'));
    case 'timestamp_ntz':
      return fromText(formatTimestamp(value as bigint));
    case 'variant':
      return callSyntax('parse_json', [text(value as string)], 0);
    case 'array':
      return callSyntax(
        'array',
        items.map((item) => syntaxOf(item, type.element)),
        0,
      );
    case 'map':
      return callSyntax(
        'map',
        (items as [Physical, Physical][]).flatMap(([key, item]) => [
          syntaxOf(key, type.key),
          syntaxOf(item, type.value),
        ]),
        0,
      );
    case 'struct':
      return callSyntax(
        'named_struct',
        type.fields.flatMap((member, index) => [
          text(member.name),
          syntaxOf(items[index]!, member.type),
        ]),
        0,
      );
    default:
      return literalSyntax(value as LiteralValue, type, 0);
  }
}

/** A column whose value is `undefined` is left as it is. */
export function valueAssignmentsOf(
  values: Readonly<Record<string, unknown>>,
  schema: StructType,
): AssignmentSyntax[] {
  return Object.entries(values).flatMap(([name, value]) => {
    const column = columnSyntax(name, schema.fields);
    const { type } = requirePath(schema, column.parts).at(-1)!;
    return value === undefined
      ? []
      : { column, value: syntaxOf(physicalConverter(type, name)(value), type) };
  });
}
