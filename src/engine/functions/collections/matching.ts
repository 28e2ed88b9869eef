import { SiltError } from '../../../errors.js';
import { containsType, sameType, typeName } from '../../../protocol/types.js';
import type { DataType } from '../../../protocol/types.js';
import { widerType } from '../../../sql/coercion.js';
import type { CallSite } from '../../../sql/function.js';
import { mismatch } from '../toolkit/errors.js';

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
