import { SiltError } from '../../errors.js';
import { isDatetime, isNested, isNumeric, typeName } from '../../protocol/types.js';
import type { DataType } from '../../protocol/types.js';
import { castTo } from '../../sql/coercion.js';
import { describe } from '../../sql/describe.js';
import type { Expression } from '../../sql/expression.js';
import type { CallSite, Form, FunctionDefinition } from '../../sql/function.js';

export function checkArity({ name, args }: CallSite, least: number, most = least): void {
  if (args.length >= least && args.length <= most) return;
  const wanted =
    most === least ? `${least}` : most === Infinity ? `at least ${least}` : `${least} to ${most}`;
  throw new SiltError(
    'WRONG_NUM_ARGS.WITHOUT_SUGGESTION',
    `${name} takes ${wanted} argument(s), not ${args.length}.`,
  );
}

export function wrongType({ name, args }: CallSite, index: number, wanted: string): SiltError {
  const argument = args[index]!;
  return new SiltError(
    'DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE',
    `Argument ${index + 1} of ${name} must be ${wanted}, but ${describe(argument)} is ${typeName(argument.type)}.`,
  );
}

function castsImplicitly(from: DataType, to: DataType): boolean {
  if (from.kind === 'void' || from.kind === to.kind) return true;
  if (isNested(from) || isNested(to)) return false;
  return (
    from.kind === 'string' ||
    to.kind === 'string' ||
    (isNumeric(from) && isNumeric(to)) ||
    (isDatetime(from) && isDatetime(to))
  );
}

/** An argument, cast as Spark would to a parameter's type. */
export function argumentAs(site: CallSite, index: number, type: DataType): Expression {
  const argument = site.args[index]!;
  if (!castsImplicitly(argument.type, type)) throw wrongType(site, index, typeName(type));
  return castTo(argument, type);
}

/** Splits `name|synonym(a, b[, c])` into names and usage. */
export function signature(text: string): Pick<FunctionDefinition, 'names' | 'usage'> {
  const open = text.indexOf('(');
  return { names: text.slice(0, open).split('|'), usage: text.slice(open + 1, -1) };
}

/** A function with fixed parameter types. Parameters that `text` puts in brackets are optional. */
export function scalar(
  text: string,
  parameters: readonly DataType[],
  type: DataType,
  form: Form,
): FunctionDefinition {
  const head = signature(text);
  const optional = head.usage.split('[').length - 1;
  return {
    ...head,
    bind(site) {
      checkArity(site, parameters.length - optional, parameters.length);
      return {
        args: site.args.map((_, index) => argumentAs(site, index, parameters[index]!)),
        type,
        form,
      };
    },
  };
}

/** A function that works out its own types. */
export function generic(
  text: string,
  bind: FunctionDefinition['bind'],
  traits: Pick<FunctionDefinition, 'role' | 'volatile' | 'unlisted'> = {},
): FunctionDefinition {
  return { ...signature(text), ...traits, bind };
}

export function operator(name: string, bind: FunctionDefinition['bind']): FunctionDefinition {
  return { names: [name], usage: '', unlisted: true, bind };
}
