import type { ErrorCode } from '../../errors.js';
import type { FunctionDefinition } from '../../sql/function.js';
import { raise } from '../emit/quote.js';
import { operator } from './define.js';

/** Functions that only Silt calls. No name that starts with `$` can be written in SQL unquoted. */
export const INTERNAL: readonly FunctionDefinition[] = [
  // $guard(value, failed, code, message): the value, or an error where `failed` is true.
  operator('$guard', ({ args: [value, failed, code, message] }) => ({
    args: [value!, failed!, message!],
    type: value!.type,
    form: ([result, test, text]) => {
      const name = (code?.kind === 'literal' ? String(code.value) : '').replace(
        /[^\w.]/g,
        '',
      ) as ErrorCode;
      return `CASE WHEN ${test} THEN ${raise(name, text!, value!.type)} ELSE ${result} END`;
    },
  })),
];
