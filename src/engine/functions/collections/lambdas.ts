// The lambda arguments of higher-order functions.
import { SiltError } from '../../../errors.js';
import { mapFields, sameType, typeName } from '../../../protocol/types.js';
import type { DataType } from '../../../protocol/types.js';
import { castTo } from '../../../sql/coercion.js';
import type { Lambda } from '../../../sql/expression.js';
import type { CallSite } from '../../../sql/function.js';
import { mismatch, wrongType } from '../toolkit/errors.js';

/** The lambda at `index`, which must take at least `least` of the parameters on offer. */
export function lambdaArgument(
  site: CallSite,
  index: number,
  parameters: readonly DataType[],
  least = parameters.length,
): Lambda {
  if (site.args[0]!.type.kind === 'void') throw wrongType(site, 0, 'an array or a map');
  const arity = site.lambdaArity(index);
  if (arity !== undefined && arity < least)
    throw new SiltError(
      'INVALID_LAMBDA_FUNCTION_CALL.NUM_ARGS_MISMATCH',
      `The lambda in ${site.name} must take ${least} parameters, not ${arity}.`,
    );
  return site.lambda(index, parameters);
}

export function returning(
  site: CallSite,
  lambda: Lambda,
  type: DataType,
  subclass: Uppercase<string> = 'UNEXPECTED_INPUT_TYPE',
): Lambda {
  const unnamed = (each: DataType): DataType =>
    mapFields(each, (field) => ({ ...field, name: '' }));
  if (sameType(unnamed(lambda.type), unnamed(type)) || lambda.type.kind === 'void')
    return { ...lambda, type, body: castTo(lambda.body, type) };
  throw mismatch(
    subclass,
    `The lambda in ${site.name} must give ${typeName(type)}, not ${typeName(lambda.type)}.`,
  );
}
