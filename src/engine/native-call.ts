import type { DataType } from '../protocol/types.js';
import type { Expression } from '../sql/expression.js';
import type { Form } from '../sql/function.js';

/** A call to SQL of the engine's own, which is no function that users could name. */
export function nativeCall(
  name: string,
  type: DataType,
  args: readonly Expression[],
  form: Form,
): Expression {
  return { kind: 'call', name: `$${name}`, role: 'scalar', type, args, written: args, form };
}
