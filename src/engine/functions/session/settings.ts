import { userInfo } from 'node:os';
import { SiltError } from '../../../errors.js';
import { DATE, INT, STRING, TIMESTAMP, TIMESTAMP_NTZ } from '../../../protocol/types.js';
import type { DataType } from '../../../protocol/types.js';
import type { FunctionDefinition, SessionContext } from '../../../sql/function.js';
import { quoteString } from '../../emit/quote.js';
import { define, labelled, operator, scalar } from '../toolkit/define.js';

function clock(signature: string, type: DataType): FunctionDefinition {
  return define(signature, ({ session }) => ({
    args: [],
    type,
    form: (_, { cast }) =>
      cast(`make_timestamptz(${Math.round(session.now * 1000)})`, TIMESTAMP, type),
  }));
}

function setting(signature: string, read: (session: SessionContext) => string): FunctionDefinition {
  return define(signature, ({ session }) => ({
    args: [],
    type: STRING,
    form: () => quoteString(read(session)),
  }));
}

function refuseInputFileName(): never {
  throw new SiltError(
    'UNRESOLVED_ROUTINE',
    'There is no function named input_file_name. Select _metadata.file_path instead.',
  );
}

export const SETTINGS: readonly FunctionDefinition[] = [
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
  labelled(
    scalar('spark_partition_id()', [], INT, () => '0'),
    () => 'SPARK_PARTITION_ID()',
  ),
  operator('input_file_name', refuseInputFileName, ''),
];
