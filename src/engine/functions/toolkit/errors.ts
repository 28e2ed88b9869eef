// The errors that a call's arguments can give while a statement is analyzed.
import { SiltError } from '../../../errors.js';
import type { ErrorCode } from '../../../errors.js';
import { typeName } from '../../../protocol/types.js';
import { describe } from '../../../sql/describe.js';
import type { CallSite } from '../../../sql/function.js';
import { UNSUPPORTED } from '../../emit/fragments.js';

export function mismatch(subclass: Uppercase<string>, message: string): SiltError {
  return new SiltError(`DATATYPE_MISMATCH.${subclass}` as ErrorCode, message);
}

/** The types of a call's arguments, for a message. */
export function typesOf({ args }: Pick<CallSite, 'args'>): string {
  return args.map(({ type }) => typeName(type)).join(', ');
}

function mustBe({ name }: CallSite, index: number, wanted: string): string {
  return `Argument ${index + 1} of ${name} must be ${wanted}`;
}

export function wrongType(site: CallSite, index: number, wanted: string): SiltError {
  const argument = site.args[index]!;
  return mismatch(
    'UNEXPECTED_INPUT_TYPE',
    `${mustBe(site, index, wanted)}, but ${describe(argument)} is ${typeName(argument.type)}.`,
  );
}

export function wrongOperands(
  site: CallSite,
  wanted: string,
  subclass: Uppercase<string> = 'BINARY_OP_WRONG_TYPE',
): SiltError {
  return mismatch(subclass, `${site.name} takes ${wanted}, not (${typesOf(site)}).`);
}

export function wrongCount({ name, args }: CallSite, usage: string, wanted: string): SiltError {
  return new SiltError(
    'WRONG_NUM_ARGS.WITHOUT_SUGGESTION',
    `${name}(${usage}) takes ${wanted}, not ${args.length}.`,
  );
}

/** For an argument of the right type whose value Spark refuses. */
export function wrongValue(
  site: CallSite,
  index: number,
  wanted: string,
  subclass: Uppercase<string> = 'VALUE_OUT_OF_RANGE',
): SiltError {
  return mismatch(subclass, `${mustBe(site, index, wanted)}, not ${describe(site.args[index]!)}.`);
}

/** For an argument that Spark too wants to know before any row is read. */
export function notFoldable(site: CallSite, index: number): SiltError {
  return wrongValue(site, index, 'a constant', 'NON_FOLDABLE_INPUT');
}

/** For an argument that Spark takes, but for which the engine cannot give Spark's answer. */
export function unsupported(message: string): SiltError {
  return new SiltError(UNSUPPORTED, message);
}
