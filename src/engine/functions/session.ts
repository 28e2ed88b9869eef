import { userInfo } from 'node:os';
import { DATE, DOUBLE, INT, LONG, STRING, TIMESTAMP, TIMESTAMP_NTZ } from '../../protocol/types.js';
import type { DataType } from '../../protocol/types.js';
import { castTo, operandType } from '../../sql/coercion.js';
import type { Expression } from '../../sql/expression.js';
import type { Binding, CallSite, FunctionDefinition, SessionContext } from '../../sql/function.js';
import { quoteString } from '../emit/quote.js';
import { joinList, mapList } from '../emit/variables.js';
import {
  argumentAs,
  checkArity,
  compiled,
  generic,
  labelled,
  numericArgument,
  sameAs,
  unsupported,
} from './define.js';

const ALPHANUMERIC = '0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ';

function clock(text: string, type: DataType): FunctionDefinition {
  return compiled(
    text,
    [],
    type,
    ({ session }) =>
      (_, context) =>
        context.cast(`make_timestamptz(${Math.round(session.now * 1000)})`, TIMESTAMP, type),
  );
}

function setting(text: string, read: (session: SessionContext) => string): FunctionDefinition {
  return compiled(
    text,
    [],
    STRING,
    ({ session }) =>
      () =>
        quoteString(read(session)),
  );
}

function seedless(
  text: string,
  arity: number,
  bind: (site: CallSite) => Binding,
): FunctionDefinition {
  return generic(
    text,
    (site) => {
      checkArity(site, arity, arity + 1);
      if (site.args.length > arity)
        throw unsupported(
          `${site.name} takes no seed, since Spark's sequence for it cannot be reproduced. For a repeatable value, hash a key with xxhash64.`,
        );
      return bind(site);
    },
    { volatile: true },
  );
}

function random(text: string, type: DataType, sql: string): FunctionDefinition {
  return seedless(text, 0, () => ({ args: [], type, form: () => sql }));
}

function bindUniform(site: CallSite): Binding {
  const bounds = [0, 1].map((index) => numericArgument(site, index));
  const type = operandType(site.name, bounds[0]!, bounds[1]!);
  const [low, high] = bounds.map((bound) => castTo(bound, DOUBLE)) as [Expression, Expression];
  return sameAs(
    castTo(site.call('+', low, site.call('*', site.call('-', high, low), site.call('rand'))), type),
  );
}

function bindRandomText(site: CallSite): Binding {
  const letter = `'${ALPHANUMERIC}'[CAST(floor(random() * ${ALPHANUMERIC.length}) AS INTEGER) + 1]`;
  return {
    args: [argumentAs(site, 0, INT)],
    type: STRING,
    form: ([length]) => joinList(mapList(`range(${length})`, () => letter)),
  };
}

export const SESSION: readonly FunctionDefinition[] = [
  clock('current_timestamp|now|getdate()', TIMESTAMP),
  labelled(clock('current_date|curdate()', DATE), () => 'current_date()'),
  clock('localtimestamp()', TIMESTAMP_NTZ),
  setting('current_timezone()', ({ timeZone }) => timeZone),
  setting('current_catalog()', ({ catalog }) => catalog),
  labelled(
    setting('current_schema|current_database()', ({ schema }) => schema),
    () => 'current_schema()',
  ),
  setting('current_user|user|session_user()', () => userInfo().username),
  random('rand|random()', DOUBLE, 'random()'),
  random('randn()', DOUBLE, 'sqrt(-2 * ln(1 - random())) * cos(2 * pi() * random())'),
  seedless('uniform(min, max)', 2, bindUniform),
  seedless('randstr(length)', 1, bindRandomText),
  random('uuid()', STRING, 'CAST(uuid() AS VARCHAR)'),
  random('monotonically_increasing_id()', LONG, 'row_number() OVER () - 1'),
];
