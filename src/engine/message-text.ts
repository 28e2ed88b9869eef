import { STRING } from '../protocol/types.js';
import { castTo } from '../sql/coercion.js';
import { stringLiteral } from '../sql/expression.js';
import type { Expression } from '../sql/expression.js';

const SHOWN_LENGTH = 100;

/** The text of a run-time error. A `value` is shown as text, cut short if long, or as NULL. */
export function messageText(
  parts: readonly (string | { readonly text: Expression } | { readonly value: Expression })[],
): Expression {
  const args = parts.map((part) =>
    typeof part === 'string'
      ? stringLiteral(part)
      : 'text' in part
        ? part.text
        : castTo(part.value, STRING),
  );
  const isValue = parts.map((part) => typeof part !== 'string' && 'value' in part);
  return {
    kind: 'call',
    name: 'concat',
    role: 'scalar',
    type: STRING,
    args,
    written: args,
    form: (sql) =>
      `concat(${sql.map((text, index) => (isValue[index] ? `coalesce(left(${text}, ${SHOWN_LENGTH}), 'NULL')` : text)).join(', ')})`,
  };
}
