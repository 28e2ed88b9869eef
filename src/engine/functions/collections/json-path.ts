import { SiltError } from '../../../errors.js';
import type { CallSite } from '../../../sql/function.js';
import { literalArgument } from './arguments.js';

export const EVERY_ELEMENT = Symbol('[*]');

/** A field, an index or `[*]`. `quoted` marks a field that was written in brackets. */
export type PathStep =
  { readonly name: string; readonly quoted: boolean } | number | typeof EVERY_ELEMENT;

const STEP = /\.([^.[]+)|\['([^']*)'\]|\["([^"]*)"\]|\[(\d{1,9}|\*)\]/gy;

/** Reads a literal path such as `$.a['b'][0]`. Gives undefined for NULL. */
export function pathArgument(site: CallSite, index: number): PathStep[] | undefined {
  const value = literalArgument(site, index, 'string');
  if (value === null) return undefined;
  const path = String(value);
  const found = [...path.slice(1).matchAll(STEP)];
  if (`$${found.map(([text]) => text).join('')}` !== path) throw invalidPath(site, path);
  return found.map(([, bare, single, double, position]) => {
    if (position !== undefined) return position === '*' ? EVERY_ELEMENT : Number(position);
    return { name: (bare ?? single ?? double)!, quoted: bare === undefined };
  });
}

export function invalidPath({ name }: CallSite, path: string): SiltError {
  return new SiltError(
    'INVALID_VARIANT_GET_PATH',
    `${name} cannot follow the path ${path}. Write one such as $.a.b[0] or $['a b'].`,
  );
}
