import {
  BINARY,
  BOOLEAN,
  BYTE,
  DATE,
  decimal,
  DOUBLE,
  FLOAT,
  INT,
  LONG,
  SHORT,
  STRING,
  TIMESTAMP,
  typeName,
} from '../../../protocol/types.js';
import type { DataType } from '../../../protocol/types.js';
import { explicitCast } from '../../../sql/coercion.js';
import type { FunctionDefinition } from '../../../sql/function.js';
import { quoteString } from '../../emit/quote.js';
import { define } from '../toolkit/define.js';

const CAST_FUNCTIONS: Readonly<Record<string, DataType>> = {
  boolean: BOOLEAN,
  tinyint: BYTE,
  smallint: SHORT,
  int: INT,
  bigint: LONG,
  float: FLOAT,
  double: DOUBLE,
  decimal: decimal(10, 0),
  date: DATE,
  timestamp: TIMESTAMP,
  binary: BINARY,
  string: STRING,
};

export const CONVERSION: readonly FunctionDefinition[] = [
  ...Object.entries(CAST_FUNCTIONS).map(([name, type]) =>
    define(`${name}(expr)`, (site) => explicitCast(site.args[0]!, type, 'implicit')),
  ),
  define('typeof(expr)', (site) => ({
    args: site.args,
    type: STRING,
    form: () => quoteString(typeName(site.args[0]!.type)),
  })),
];
