import { SiltError } from '../../../errors.js';
import {
  arrayOf,
  BYTE,
  field,
  interval,
  LONG,
  structOf,
  TIMESTAMP,
} from '../../../protocol/types.js';
import type { DataType } from '../../../protocol/types.js';
import { literal, longLiteral } from '../../../sql/expression.js';
import type { Expression } from '../../../sql/expression.js';
import type { Binding, CallSite, Form, FunctionDefinition } from '../../../sql/function.js';
import { parseExpression } from '../../../sql/parser/expressions.js';
import { parseWhole } from '../../../sql/parser/parser.js';
import { freshVariable } from '../../emit/variables.js';
import { argumentAs, checkArity, generic, operator, wrongType } from '../define.js';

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

function groupingFunction(
  text: string,
  type: DataType,
  least: number,
  most: number,
): FunctionDefinition {
  return generic(
    text,
    (site) => {
      checkArity(site, least, most);
      return { args: site.args, type, form: misplaced(site.name) };
    },
    { role: 'aggregate' },
  );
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

function timeArgument(site: CallSite): Expression {
  return site.args[0]!.type.kind === 'timestamp_ntz'
    ? site.args[0]!
    : argumentAs(site, 0, TIMESTAMP);
}

function bindSessionWindow(site: CallSite): Binding {
  checkArity(site, 2);
  const [time, gap] = [timeArgument(site), duration(site, 1)];
  if (gap <= 0) throw wrongType(site, 1, 'a positive duration');
  return {
    args: [time, literal(gap, interval('day', 'second'))],
    type: windowType(time.type),
    form: misplaced(site.name),
  };
}

function bindWindow(site: CallSite): Binding {
  checkArity(site, 2, 4);
  const time = timeArgument(site);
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
    throw new SiltError(
      'DATATYPE_MISMATCH.PARAMETER_CONSTRAINT_VIOLATION',
      `A window's slide must be positive, from 1/${MAX_OVERLAP} of its duration up to all of it, and longer than its start.`,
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
  const make = type.kind === 'timestamp' ? 'make_timestamptz' : 'make_timestamp';
  return {
    args,
    type: arrayOf(windowType(type)),
    form: ([time, length, slide, start], { once }) =>
      once(`epoch_us(${time})`, (micros) => {
        const from = freshVariable();
        const latest = `${micros} - ((${micros} - ${start}) % ${slide} + ${slide}) % ${slide}`;
        return `list_transform(range(${latest}, ${micros} - ${length}, -${slide}), lambda ${from}: {'start': ${make}(${from}), 'end': ${make}(${from} + ${length})})`;
      }),
  };
}

export const GROUPING_FUNCTIONS: readonly FunctionDefinition[] = [
  groupingFunction('grouping(key)', BYTE, 1, 1),
  groupingFunction('grouping_id([key, ...])', LONG, 0, Infinity),
  generic('window(time, duration[, slide[, start]])', bindWindow),
  generic('session_window(time, gap)', bindSessionWindow),
  operator('$windows', bindWindows),
];
