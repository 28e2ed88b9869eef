import {
  DATE,
  isDatetime,
  isNumeric,
  LONG,
  STRING,
  TIMESTAMP,
  TIMESTAMP_NTZ,
} from '../../../protocol/types.js';
import type { DataType } from '../../../protocol/types.js';
import { castTo } from '../../../sql/coercion.js';
import { stringLiteral } from '../../../sql/expression.js';
import type { Expression } from '../../../sql/expression.js';
import type { Binding, CallSite, Form, FunctionDefinition } from '../../../sql/function.js';
import { raiseAbout } from '../../emit/quote.js';
import { toInstant } from '../../emit/time-zone.js';
import { argumentAs, isTry } from '../toolkit/arguments.js';
import { constantOf } from '../toolkit/constants.js';
import { compiled, define } from '../toolkit/define.js';
import { wrongType } from '../toolkit/errors.js';
import { nullOf, sameAs, shared } from '../toolkit/forms.js';
import { formatByColumn, parseByColumn } from './column-patterns.js';
import { formatDatetime } from './format.js';
import { parseDatetime } from './parse.js';
import { readPattern } from './patterns.js';

const USUAL_PATTERN = stringLiteral('yyyy-MM-dd HH:mm:ss');

function formatter(site: CallSite, instant: (value: string) => string): Form {
  const constant = constantOf(site.args[1]!);
  if (constant === null) return nullOf(STRING);
  if (constant === undefined)
    return ([value, format], { timeZone }) => formatByColumn(instant(value!), format!, timeZone);
  const pattern = String(constant);
  readPattern(pattern);
  return ([value], { timeZone }) => formatDatetime(instant(value!), pattern, timeZone);
}

function bindParsed(site: CallSite, type: DataType): Binding {
  const args = [argumentAs(site, 0, STRING), argumentAs(site, 1, STRING)];
  const pattern = constantOf(args[1]!);
  if (pattern === null) return { args, type, form: nullOf(type) };
  const parsedType = type.kind === 'timestamp_ntz' ? type : TIMESTAMP;
  return {
    args,
    type,
    form: shared(([text, format], context) => {
      const zone = parsedType === TIMESTAMP ? context.timeZone : undefined;
      const inZone = (wallClock: string): string => (zone ? toInstant(wallClock, zone) : wallClock);
      const parsed =
        pattern === undefined
          ? inZone(parseByColumn(text!, format!))
          : parseDatetime(text!, String(pattern), zone);
      const failure = raiseAbout(
        'CANNOT_PARSE_TIMESTAMP',
        "The text '",
        `${text} || ''' does not match the pattern ''' || ${format}`,
        "'. Use try_to_timestamp to get NULL.",
        parsedType,
      );
      return context.cast(
        isTry(site) ? parsed : `coalesce(${parsed}, ${failure})`,
        parsedType,
        type,
      );
    }),
  };
}

function conversion(name: string, type: DataType): FunctionDefinition {
  return define(`${name}(str[, fmt])`, (site) => {
    const value = site.args[0]!;
    if (site.args.length === 2 && !isDatetime(value.type)) return bindParsed(site, type);
    const isDirect = isDatetime(value.type) || (isNumeric(value.type) && type === TIMESTAMP);
    return sameAs(
      castTo(isDirect ? value : argumentAs(site, 0, STRING), type, isTry(site) ? 'try' : 'ansi'),
    );
  });
}

function bindInstant(site: CallSite): Binding {
  const written: Expression[] = [
    site.args[0] ?? site.call('current_timestamp'),
    site.args[1] ?? USUAL_PATTERN,
  ];
  const value = written[0]!;
  if (isNumeric(value.type)) throw wrongType(site, 0, 'a string, date or timestamp');
  if (!isDatetime(value.type))
    return { ...bindParsed({ ...site, args: written }, TIMESTAMP), written };
  return { ...sameAs(value.type.kind === 'date' ? castTo(value, TIMESTAMP) : value), written };
}

function bindUnixTimestamp(site: CallSite): Binding {
  const instant = bindInstant(site);
  return {
    ...instant,
    type: LONG,
    form: (args, context) => `epoch_us(${instant.form(args, context)}) // 1000000`,
  };
}

export const DATETIME_TEXT: readonly FunctionDefinition[] = [
  compiled('date_format(timestamp, fmt)', [TIMESTAMP, STRING], STRING, (site) =>
    formatter(site, (time) => time),
  ),
  compiled('from_unixtime(seconds[, fmt])', [LONG, USUAL_PATTERN], STRING, (site) =>
    formatter(site, (seconds) => `make_timestamptz(${seconds} * 1000000)`),
  ),
  conversion('to_date', DATE),
  conversion('try_to_date', DATE),
  conversion('to_timestamp', TIMESTAMP),
  conversion('try_to_timestamp', TIMESTAMP),
  conversion('to_timestamp_ltz', TIMESTAMP),
  conversion('to_timestamp_ntz', TIMESTAMP_NTZ),
  define('unix_timestamp([time[, fmt]])', bindUnixTimestamp),
  define('to_unix_timestamp(time[, fmt])', bindUnixTimestamp),
];
