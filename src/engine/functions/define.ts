import { SiltError } from '../../errors.js';
import type { ErrorCode } from '../../errors.js';
import { stringLiteral } from '../../sql/expression.js';
import {
  containsType,
  DOUBLE,
  isDatetime,
  isNested,
  isNumeric,
  typeName,
} from '../../protocol/types.js';
import type { DataType } from '../../protocol/types.js';
import { castTo } from '../../sql/coercion.js';
import { describe } from '../../sql/describe.js';
import type { Expression, Literal } from '../../sql/expression.js';
import type { Binding, CallSite, Form, FunctionDefinition } from '../../sql/function.js';
import { nativeCast } from '../emit/quote.js';
import { constantOf } from './constants.js';
import { share, unlessNull } from '../emit/variables.js';

export { constantOf };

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

export function wrongOperands(
  { name, args }: CallSite,
  wanted: string,
  code: ErrorCode = 'DATATYPE_MISMATCH.BINARY_OP_WRONG_TYPE',
): SiltError {
  return new SiltError(
    code,
    `${name} takes ${wanted}, not ${args.map(({ type }) => typeName(type)).join(' and ')}.`,
  );
}

export function checkOrderable(name: string, type: DataType): void {
  if (containsType(type, ({ kind }) => kind === 'map' || kind === 'variant'))
    throw new SiltError(
      'DATATYPE_MISMATCH.INVALID_ORDERING_TYPE',
      `${name} cannot compare values of type ${typeName(type)}.`,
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

/** A numeric argument as it is; a string or NULL as a double. */
export function numericArgument(site: CallSite, index: number): Expression {
  const argument = site.args[index]!;
  return isNumeric(argument.type) ? argument : argumentAs(site, index, DOUBLE);
}

/** An argument that must be known before any row is read, as text; null if it is NULL. */
export function constantArgument(site: CallSite, index: number): string | null {
  const value = constantOf(site.args[index]!);
  if (value !== undefined) return value === null ? null : String(value);
  throw unsupported(
    `Argument ${index + 1} of ${site.name} must be a literal, not ${describe(site.args[index]!)}.`,
  );
}

export const UNSUPPORTED = 'UNSUPPORTED_FEATURE.FUNCTION_ARGUMENT';

/** For an argument that Spark takes, but for which the engine cannot give Spark's answer. */
export function unsupported(message: string): SiltError {
  return new SiltError(UNSUPPORTED, message);
}

export function nullOf(type: DataType): Form {
  return () => nativeCast('NULL', type);
}

/** Splits `name|synonym(a, b[, c])` into names and usage. */
export function signature(text: string): Pick<FunctionDefinition, 'names' | 'usage'> {
  const open = text.indexOf('(');
  return { names: text.slice(0, open).split('|'), usage: text.slice(open + 1, -1) };
}

/** A parameter's type, or the value that it takes when it is left out. */
export type Parameter = DataType | Literal;

/** The arguments, counted and cast, with defaults filled in. Brackets in `usage` mark optional ones. */
export function bindArguments(
  site: CallSite,
  usage: string,
  parameters: readonly Parameter[],
): Pick<Binding, 'args' | 'written'> {
  checkArity(site, parameters.length - (usage.split('[').length - 1), parameters.length);
  const defaults = parameters
    .slice(site.args.length)
    .filter((parameter) => parameter.kind === 'literal');
  const given = site.args.map((_, index) => {
    const parameter = parameters[index]!;
    const argument = argumentAs(
      site,
      index,
      parameter.kind === 'literal' ? parameter.type : parameter,
    );
    const constant = argument.type.kind === 'string' && constantOf(argument);
    return typeof constant === 'string' ? stringLiteral(constant) : argument;
  });
  return { args: [...given, ...defaults], written: [...site.args, ...defaults] };
}

/** A function with fixed parameter types, whose form depends on its arguments, such as a pattern. */
export function compiled(
  text: string,
  parameters: readonly Parameter[],
  type: DataType,
  compile: (site: CallSite) => Form,
): FunctionDefinition {
  return generic(text, (site) => {
    const bound = bindArguments(site, text, parameters);
    return { ...bound, type, form: compile({ ...site, args: bound.args }) };
  });
}

/** A function with fixed parameter types. Parameters that `text` puts in brackets are optional. */
export function scalar(
  text: string,
  parameters: readonly Parameter[],
  type: DataType,
  form: Form,
): FunctionDefinition {
  return compiled(text, parameters, type, () => form);
}

/** A form that calls one of the engine's functions with the same arguments. */
export function native(name: string): Form {
  return (args) => `${name}(${args.join(', ')})`;
}

/** A form that may name each argument many times. */
export function shared(form: Form): Form {
  return (args, context) => share(args, (...names) => form(names, context));
}

/** Like `shared`, and NULL where any argument is NULL. */
export function strict(form: Form): Form {
  return shared((args, context) => unlessNull(args, form(args, context)));
}

/** The value of another expression, under this call's own name. */
export function sameAs(expression: Expression): Binding {
  return { args: [expression], type: expression.type, form: ([sql]) => sql! };
}

/** The same function, with Spark's own spelling of it in a column's name. */
export function labelled(
  definition: FunctionDefinition,
  label: (args: string[], name: string) => string,
): FunctionDefinition {
  return {
    ...definition,
    bind: (site) => ({
      ...definition.bind(site),
      label: (args: string[]) => label(args, site.name),
    }),
  };
}

/** Picks between the definitions of one name by its arguments. */
export function overloaded(
  usual: FunctionDefinition,
  other: FunctionDefinition,
  isOther: (site: CallSite) => boolean,
): FunctionDefinition {
  return { ...usual, bind: (site) => (isOther(site) ? other : usual).bind(site) };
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
