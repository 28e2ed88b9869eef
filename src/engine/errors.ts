import { messageOf, SiltError } from '../errors.js';
import type { ErrorCode } from '../errors.js';
import { RAISED } from './emit/quote.js';

/** The engine's messages, each with its Spark code and our wording. `$1` is the pattern's group. */
const TRANSLATIONS: readonly (readonly [RegExp, ErrorCode, string])[] = [
  [/^INTERRUPT/i, 'OPERATION_CANCELED', 'The operation was cancelled.'],
  [/Division by zero/, 'DIVIDE_BY_ZERO', 'Division by zero. Use try_divide to get NULL.'],
  [/Overflow in (\w+)/, 'ARITHMETIC_OVERFLOW', 'Overflow in $1. Cast to a wider type first.'],
  [
    /with value (\S+) can't be cast/,
    'CAST_OVERFLOW',
    'The value $1 is out of range for the target type.',
  ],
  [
    /More than one row returned by a subquery/,
    'SCALAR_SUBQUERY_TOO_MANY_ROWS',
    'A subquery used as a value gave more than one row.',
  ],
  [/Map keys must be unique/, 'DUPLICATED_MAP_KEY', 'A map has the same key twice.'],
  [/Map keys can ?not be NULL/, 'NULL_MAP_KEY', 'A map key cannot be NULL.'],
  [/No space left on device/, 'STORAGE_FULL', 'The disk is full.'],
  [
    /^Out of Memory/,
    'OUT_OF_MEMORY',
    'The statement needs more memory than the limit allows. Raise memoryLimit, or lower threads.',
  ],
  [
    /(?:No files found that match the pattern|Cannot open file) "(.*)"/,
    'FAILED_READ_FILE.FILE_NOT_EXIST',
    'The file $1 is missing or unreadable. It may have been vacuumed or deleted.',
  ],
];

/** Keeps the engine's names and the generated SQL out of what users see. */
export function translateError(cause: unknown): SiltError {
  if (cause instanceof SiltError) return cause;
  const message = messageOf(cause).split(/\n\n(?:LINE \d+:|Stack Trace)/)[0]!;
  const raised = RAISED.exec(message);
  if (raised) return new SiltError(raised[1] as ErrorCode, raised[2]!);
  for (const [pattern, code, wording] of TRANSLATIONS) {
    const match = pattern.exec(message);
    if (match)
      return new SiltError(
        code,
        wording.replace('$1', () => match[1]!),
        { cause },
      );
  }
  const plain = message
    .split('\n')[0]!
    .replace(/^[\w ]+ Error: /, '')
    .replaceAll(/duckdb/gi, 'the engine');
  return new SiltError('EXECUTION_ERROR', plain, { cause });
}
