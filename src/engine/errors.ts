import { messageOf, SiltError } from '../errors.js';
import type { ErrorCode } from '../errors.js';
import { RAISED } from './emit/quote.js';

/** The engine's messages, each with its Spark code and our wording. `$1` is the pattern's group. */
const TRANSLATIONS: readonly (readonly [RegExp, ErrorCode, string])[] = [
  [/^INTERRUPT/i, 'OPERATION_CANCELED', 'The operation was cancelled.'],
  [
    /Division by zero in expression \(\S+ % /,
    'REMAINDER_BY_ZERO',
    'Remainder by zero. Use try_mod to get NULL.',
  ],
  [/Division by zero/, 'DIVIDE_BY_ZERO', 'Division by zero. Use try_divide to get NULL.'],
  [
    /Overflow in \w+ of (?:DECIMAL|INT128|HUGEINT)|Overflow in HUGEINT|(?:to|type) DECIMAL\(/i,
    'NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION',
    'A decimal result has more digits than its type holds. Cast the operands to a smaller scale or to double.',
  ],
  [
    /Overflow in (\w+) of INT(?:8|16)\b/,
    'BINARY_ARITHMETIC_OVERFLOW',
    'Overflow in $1. Cast to a wider type first.',
  ],
  [/Overflow on (abs)/, 'ARITHMETIC_OVERFLOW', 'Overflow in $1. Cast to a wider type first.'],
  [
    /(?:date|time|timestamp|interval)\b.* out of (?:\w+ )?range|Overflow in (?:date|timestamp)|(?:Date and time|Timestamp.*) not in timestamp range|Could not convert Timestamp/i,
    'DATETIME_OVERFLOW',
    'A date or timestamp is out of range.',
  ],
  [
    /Unknown TimeZone '(.*)'/,
    'INVALID_TIMEZONE',
    "'$1' is not a time zone. Use a region such as 'Europe/Paris', or an offset such as '+02:00'.",
  ],
  [
    /Failure in decode|url_decode.*UTF-?8|invalid UTF-?8/i,
    'INVALID_UTF8_STRING',
    'The bytes are not UTF-8, so they cannot be a string. Use hex or base64 to show them.',
  ],
  [
    /^Invalid Input Error: (?:missing [\])]|unexpected \)|invalid (?:escape|character class|repetition|perl)|bad repetition|no argument for repetition|trailing \\|pattern too large)/,
    'INVALID_PARAMETER_VALUE.PATTERN',
    'A regular expression is malformed, or repeats something more than 1,000 times.',
  ],
  [
    /Cannot create a string of size|String value is too large/i,
    'EXCEED_LIMIT_LENGTH',
    'A string would be longer than 4 GB.',
  ],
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
  [
    /window functions are not allowed|cannot contain window (?:function|expression)/i,
    'UNSUPPORTED_EXPR_FOR_OPERATOR',
    'A window function or monotonically_increasing_id cannot stand here. Compute it in a subquery first.',
  ],
  [
    /^(?:Binder|Not implemented).*(?:correlat|lateral|subquer)/i,
    'UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.UNSUPPORTED_CORRELATED_EXPRESSION',
    'A subquery cannot stand here, or use the outer query in this way. Rewrite it as a join.',
  ],
  [
    /max(?:imum)? expression depth|stack depth|recursion depth/i,
    'FAILED_TO_PARSE_TOO_COMPLEX',
    'The statement is nested too deeply. Split it with a temporary view or a table.',
  ],
  [
    /(?:Lists? larger than|list size|maximum (?:allowed )?(?:vector|list) size)/i,
    'COLLECTION_SIZE_LIMIT_EXCEEDED',
    'An array would have too many elements.',
  ],
  [/^Binder Error: interval cannot be 0/, 'FAILED_FUNCTION_CALL', 'The step of range cannot be 0.'],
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

/** Our names for the engine's. */
const NAMES: Readonly<Record<string, string>> = {
  duckdb: 'the engine',
  int8: 'tinyint',
  int16: 'smallint',
  int32: 'int',
  int64: 'bigint',
  int128: 'decimal',
  hugeint: 'decimal',
  varchar: 'string',
  blob: 'binary',
  timestamptz: 'timestamp',
};

function plainWording(message: string): string {
  // These are about the generated SQL, which means nothing to the user. The error's cause keeps them.
  if (/^(?:Binder|Parser|Catalog|INTERNAL) Error/.test(message))
    return 'Silt cannot run this statement. Please report it, and try writing it another way.';
  return message
    .split('\n')[0]!
    .replace(/^[\w ]+ Error: /, '')
    .replaceAll(
      // What is in quotes, such as a path, is the user's.
      new RegExp(`".*?"|'.*?'|\\b(${Object.keys(NAMES).join('|')})\\b`, 'gi'),
      (text, name?: string) => (name ? NAMES[name.toLowerCase()]! : text),
    );
}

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
  return new SiltError('EXECUTION_ERROR', plainWording(message), { cause });
}
