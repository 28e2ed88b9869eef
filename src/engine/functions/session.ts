import { userInfo } from 'node:os';
import { DATE, DOUBLE, LONG, STRING, TIMESTAMP, TIMESTAMP_NTZ } from '../../protocol/types.js';
import type { DataType } from '../../protocol/types.js';
import type { FunctionDefinition, SessionContext } from '../../sql/function.js';
import { quoteString } from '../emit/quote.js';
import { checkArity, compiled, generic, labelled, unsupported } from './define.js';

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

function random(text: string, type: DataType, sql: string): FunctionDefinition {
  return generic(
    text,
    (site) => {
      checkArity(site, 0, 1);
      if (site.args.length > 0)
        throw unsupported(
          `${site.name} takes no seed, since Spark's sequence for it cannot be reproduced. For a repeatable value, hash a key with xxhash64.`,
        );
      return { args: [], type, form: () => sql };
    },
    { volatile: true },
  );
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
  random('uuid()', STRING, 'CAST(uuid() AS VARCHAR)'),
  random('monotonically_increasing_id()', LONG, 'row_number() OVER () - 1'),
];
