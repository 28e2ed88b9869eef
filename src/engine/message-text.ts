import { STRING } from '../protocol/types.js';
import { castTo } from '../sql/coercion.js';
import { stringLiteral } from '../sql/expression.js';
import type { Expression } from '../sql/expression.js';
import { nativeCall } from './native-call.js';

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
  const shown = (text: string, index: number): string =>
    isValue[index] ? `coalesce(left(${text}, ${SHOWN_LENGTH}), 'NULL')` : text;
  return nativeCall('message', STRING, args, (sql) => `concat(${sql.map(shown).join(', ')})`);
}
