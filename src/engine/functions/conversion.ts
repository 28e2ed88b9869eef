import * as types from '../../protocol/types.js';
import type { DataType } from '../../protocol/types.js';
import { explicitCast } from '../../sql/coercion.js';
import { describe } from '../../sql/describe.js';
import { stringLiteral } from '../../sql/expression.js';
import type { FunctionDefinition } from '../../sql/function.js';
import { quoteString, raise } from '../emit/quote.js';
import { bindArguments, checkArity, generic, scalar } from './define.js';

const { BOOLEAN, STRING, VOID } = types;

const CAST_FUNCTIONS: Readonly<Record<string, DataType>> = {
  boolean: BOOLEAN,
  tinyint: types.BYTE,
  smallint: types.SHORT,
  int: types.INT,
  bigint: types.LONG,
  float: types.FLOAT,
  double: types.DOUBLE,
  decimal: types.decimal(10, 0),
  date: types.DATE,
  timestamp: types.TIMESTAMP,
  binary: types.BINARY,
  string: STRING,
};

export const CONVERSION: readonly FunctionDefinition[] = [
  ...Object.entries(CAST_FUNCTIONS).map(([name, type]) =>
    generic(`${name}(expr)`, (site) => {
      checkArity(site, 1);
      return explicitCast(site.args[0]!, type, 'implicit');
    }),
  ),
  generic('typeof(expr)', (site) => {
    checkArity(site, 1);
    return {
      args: site.args,
      type: STRING,
      form: () => quoteString(types.typeName(site.args[0]!.type)),
    };
  }),
];

export const ASSERTIONS: readonly FunctionDefinition[] = [
  scalar('raise_error(message)', [STRING], VOID, ([message]) =>
    raise('USER_RAISED_EXCEPTION', message!, VOID),
  ),
  generic('assert_true(condition[, message])', (site) => ({
    ...bindArguments(site, '[', [
      BOOLEAN,
      stringLiteral(`'${site.args.slice(0, 1).map(describe).join()}' is not true!`),
    ]),
    type: VOID,
    form: ([condition, message]) =>
      `CASE WHEN ${condition} THEN NULL ELSE ${raise('USER_RAISED_EXCEPTION', message!, VOID)} END`,
  })),
];
