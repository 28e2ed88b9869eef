import { SiltError } from '../../../errors.js';
import type { ErrorCode } from '../../../errors.js';
import {
  arrayOf,
  childTypes,
  containsType,
  mapOf,
  sameType,
  typeName,
  VOID,
} from '../../../protocol/types.js';
import type { ArrayType, DataType, MapType } from '../../../protocol/types.js';
import { castTo, widerType } from '../../../sql/coercion.js';
import { describe } from '../../../sql/describe.js';
import { column, lambdaOf } from '../../../sql/expression.js';
import type { Expression, Lambda } from '../../../sql/expression.js';
import type { CallSite, FunctionDefinition } from '../../../sql/function.js';
import type { LiteralValue } from '../../../sql/syntax.js';
import { checkArity, constantOf, generic, labelled, unsupported, wrongType } from '../define.js';

type Typed<T extends DataType> = Expression & { readonly type: T };

/** A function that takes as many arguments as `text` shows, those in brackets being optional. */
export function counted(
  text: string,
  bind: FunctionDefinition['bind'],
  traits?: Parameters<typeof generic>[2],
): FunctionDefinition {
  const usage = text.slice(text.indexOf('(') + 1, -1);
  const most = usage === '' ? 0 : usage.split(',').length;
  const optional = usage.split('[').length - 1;
  return generic(
    text,
    (site) => {
      checkArity(site, most - optional, most);
      return bind(site);
    },
    traits,
  );
}

export function mismatch(subclass: Uppercase<string>, message: string): SiltError {
  return new SiltError(`DATATYPE_MISMATCH.${subclass}` as ErrorCode, message);
}

export function arrayArgument(site: CallSite, index = 0): Typed<ArrayType> {
  const argument = site.args[index]!;
  if (argument.type.kind === 'void') return castTo(argument, arrayOf(VOID)) as Typed<ArrayType>;
  if (argument.type.kind !== 'array') throw wrongType(site, index, 'an array');
  return argument as Typed<ArrayType>;
}

export function mapArgument(site: CallSite, index = 0): Typed<MapType> {
  const argument = site.args[index]!;
  if (argument.type.kind === 'void') return castTo(argument, mapOf(VOID, VOID)) as Typed<MapType>;
  if (argument.type.kind !== 'map') throw wrongType(site, index, 'a map');
  return argument as Typed<MapType>;
}

/** The value of an argument that has to be known before any row is read. */
export function literalArgument(
  site: CallSite,
  index: number,
  kind: DataType['kind'],
): LiteralValue {
  const argument = site.args[index]!;
  if (argument.type.kind !== kind && argument.type.kind !== 'void')
    throw wrongType(site, index, `a constant ${kind}`);
  const value = constantOf(argument);
  if (value !== undefined) return value;
  throw mismatch(
    'NON_FOLDABLE_INPUT',
    `Argument ${index + 1} of ${site.name} must be a literal, not ${describe(argument)}.`,
  );
}

function holdsStringsAlike(left: DataType, right: DataType): boolean {
  const holds = (type: DataType, wanted: string): boolean =>
    containsType(type, ({ kind }) => kind === wanted);
  return (
    holds(left, 'void') || holds(right, 'void') || holds(left, 'string') === holds(right, 'string')
  );
}

/** The type in which elements or keys are matched. Unlike `=`, it never parses a string. */
export function matchingType(
  site: CallSite,
  left: DataType,
  right: DataType,
  subclass: Uppercase<string> = 'ARRAY_FUNCTION_DIFF_TYPES',
): DataType {
  const type = holdsStringsAlike(left, right) ? widerType(left, right) : undefined;
  if (type) return type;
  throw cannotMatch(site, left, right, subclass);
}

/** For a function whose column's name shows only its first `count` arguments. */
export function namedByFirst(count: number, definition: FunctionDefinition): FunctionDefinition {
  return labelled(definition, (args, name) => `${name}(${args.slice(0, count).join(', ')})`);
}

/** Like `matchingType`, for the functions in which Spark makes up no wider decimal. */
export function tightMatchingType(
  site: CallSite,
  left: DataType,
  right: DataType,
  subclass: Uppercase<string> = 'ARRAY_FUNCTION_DIFF_TYPES',
): DataType {
  const type = matchingType(site, left, right, subclass);
  const decimals = [left, right].filter(({ kind }) => kind === 'decimal');
  if (decimals.every((each) => sameType(each, type))) return type;
  throw cannotMatch(site, left, right, subclass);
}

function cannotMatch(
  { name }: CallSite,
  left: DataType,
  right: DataType,
  subclass: Uppercase<string>,
): SiltError {
  return mismatch(
    subclass,
    `${name} cannot match ${typeName(left)} with ${typeName(right)}. Cast them to one type.`,
  );
}

export function checkTyped({ name, args }: CallSite): void {
  if (args.some(({ type }) => type.kind === 'void'))
    throw mismatch('NULL_TYPE', `${name} cannot take an untyped NULL. Cast it.`);
}

/** A lambda built in code, through which a form can call another function. */
export function unaryLambda(type: DataType, build: (value: Expression) => Expression): Lambda {
  return lambdaOf([{ name: 'value', type }], ([parameter]) => build(column(parameter!)));
}

const MAX_DEPTH = 10;

/** For forms that nest a lambda for each level of a type, which doubles the time to plan them. */
export function checkDepth(name: string, type: DataType, depth = 0): void {
  if (depth > MAX_DEPTH)
    throw unsupported(
      `${name} takes types nested at most ${MAX_DEPTH} deep. Read the deeper parts as strings.`,
    );
  for (const child of childTypes(type)) checkDepth(name, child, depth + 1);
}
