import { decimal, DOUBLE, isIntegral, LONG, MAX_PRECISION } from '../../../protocol/types.js';
import type { DataType } from '../../../protocol/types.js';
import type { FunctionDefinition } from '../../../sql/function.js';
import { nativeCast } from '../../emit/quote.js';
import { checkArity, generic } from '../define.js';

function aggregate(name: string, resultType: (input: DataType) => DataType): FunctionDefinition {
  return generic(
    `${name}(expr)`,
    (site) => {
      checkArity(site, 1);
      const type = resultType(site.args[0]!.type);
      return {
        args: site.args,
        type,
        form: (args, form) => nativeCast(form.aggregate(name, args), type),
      };
    },
    { role: 'aggregate' },
  );
}

function sumType(input: DataType): DataType {
  if (input.kind === 'decimal')
    return decimal(Math.min(input.precision + 10, MAX_PRECISION), input.scale);
  return isIntegral(input) ? LONG : DOUBLE;
}

export const BASIC_AGGREGATES: readonly FunctionDefinition[] = [
  aggregate('count', () => LONG),
  aggregate('sum', sumType),
  aggregate('avg', () => DOUBLE),
  aggregate('min', (type) => type),
  aggregate('max', (type) => type),
];
