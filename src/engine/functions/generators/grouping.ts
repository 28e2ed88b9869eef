import { SiltError } from '../../../errors.js';
import {
  arrayOf,
  BYTE,
  field,
  interval,
  isTimestamp,
  LONG,
  structOf,
} from '../../../protocol/types.js';
import type { DataType } from '../../../protocol/types.js';
import { describe } from '../../../sql/describe.js';
import { literal, longLiteral } from '../../../sql/expression.js';
import type { Binding, CallSite, Form, FunctionDefinition } from '../../../sql/function.js';
import { parseExpression } from '../../../sql/parser/expressions.js';
import { parseWhole } from '../../../sql/parser/parser.js';
import { fromMicros, member, packStruct } from '../../emit/fragments.js';
import { mapList, once } from '../../emit/variables.js';
import { addElapsed } from '../datetime/calendar.js';
import { timestampArgument } from '../toolkit/arguments.js';
import { aggregate, define, operator } from '../toolkit/define.js';
import { mismatch, wrongType } from '../toolkit/errors.js';

const MAX_OVERLAP = 100_000n;

/** The analyzer replaces these calls, so one that reaches the engine stands in the wrong clause. */
function misplaced(name: string): Form {
  return () => {
    throw new SiltError(
      'UNSUPPORTED_EXPR_FOR_OPERATOR',
      `${name} cannot stand here. Use it in the select list or GROUP BY.`,
    );
  };
}

function groupingFunction(signature: string, type: DataType): FunctionDefinition {
  return aggregate(signature, ({ name, args }) => ({ args, type, form: misplaced(name) }));
}

/** In microseconds, from text such as '10 minutes'. */
function duration(site: CallSite, index: number): bigint {
  const argument = site.args[index]!;
  if (argument.kind !== 'literal' || argument.type.kind !== 'string')
    throw wrongType(site, index, "a constant such as '10 minutes'");
  const text = String(argument.value).replace(/^\s*interval\b/i, '');
  const parsed = /^\s*(-?[\d.]+\s+[a-z]+\s*)+$/i.test(text)
    ? parseWhole(`INTERVAL ${text}`, parseExpression)
    : undefined;
  if (parsed?.kind === 'literal' && parsed.type.kind === 'dayTimeInterval')
    return BigInt(parsed.value as bigint);
  throw new SiltError(
    'CANNOT_PARSE_INTERVAL',
    `'${argument.value}' is not a duration of weeks or less, such as '10 minutes'.`,
  );
}

function bindSessionWindow(site: CallSite): Binding {
  const [time, gap] = [timestampArgument(site, 0), duration(site, 1)];
  if (gap <= 0) throw wrongType(site, 1, 'a positive duration');
  return {
    args: [time, literal(gap, interval('day', 'second'))],
    type: windowType(time.type),
    form: misplaced(site.name),
  };
}

function bindWindow(site: CallSite): Binding {
  const time = timestampArgument(site, 0);
  const length = duration(site, 1);
  const slide = site.args.length > 2 ? duration(site, 2) : length;
  const start = site.args.length > 3 ? duration(site, 3) : 0n;
  if (
    slide <= 0 ||
    slide > length ||
    start >= slide ||
    -start >= slide ||
    length / slide > MAX_OVERLAP
  ) {
    throw mismatch(
      'PARAMETER_CONSTRAINT_VIOLATION',
      `A window cannot take ${site.args.slice(1).map(describe).join(', ')}. Its slide must be from 1/${MAX_OVERLAP} of its duration up to all of it, and longer than its start.`,
    );
  }
  const windows = site.call('$windows', time, ...[length, slide, start].map(longLiteral));
  return { args: [windows], type: windowType(time.type), form: misplaced('window') };
}

function windowType(time: DataType): DataType {
  return structOf([field('start', time), field('end', time)]);
}

/** The windows that a time falls in, latest first. */
function bindWindows({ args }: CallSite): Binding {
  const { type } = args[0]!;
  return {
    args,
    type: arrayOf(windowType(type)),
    form: ([time, length, slide, start]) =>
      once(`epoch_us(${time})`, (micros) => {
        const latest = `${micros} - ((${micros} - ${start}) % ${slide} + ${slide}) % ${slide}`;
        return mapList(`range(${latest}, ${micros} - ${length}, -${slide})`, (from) =>
          packStruct(
            ['start', 'end'],
            [fromMicros(from, type), fromMicros(`${from} + ${length}`, type)],
          ),
        );
      }),
  };
}

/** The last microsecond of a window. */
function bindWindowTime(site: CallSite): Binding {
  const window = site.args[0]!;
  if (window.kind === 'call' && ['window', 'session_window'].includes(window.name))
    throw new SiltError(
      'MISSING_AGGREGATION',
      'window_time cannot stand in the query that makes the window. Group in a subquery first.',
    );
  const end = window.type.kind === 'struct' ? window.type.fields[1] : undefined;
  if (end?.name !== 'end' || !isTimestamp(end.type))
    throw wrongType(site, 0, 'the result of window or session_window');
  return {
    args: [window],
    type: end.type,
    form: ([value]) => addElapsed(member(value!, 1), end.type, '-1'),
  };
}

export const GROUPING_FUNCTIONS: readonly FunctionDefinition[] = [
  groupingFunction('grouping(key)', BYTE),
  groupingFunction('grouping_id([key, ...])', LONG),
  define('window(time, duration[, slide[, start]])', bindWindow),
  define('session_window(time, gap)', bindSessionWindow),
  define('window_time(window)', bindWindowTime),
  operator('$windows', bindWindows, 'time, length, slide, start'),
];
