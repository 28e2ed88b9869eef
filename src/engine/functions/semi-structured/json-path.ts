import { SiltError } from '../../../errors.js';
import type { CallSite } from '../../../sql/function.js';
import { constantArgument } from '../toolkit/arguments.js';
import { wrongType } from '../toolkit/errors.js';

export const EVERY_ELEMENT = Symbol('[*]');

/** A field, an index or `[*]`. `quoted` marks a field that was written in brackets. */
export type PathStep =
  { readonly name: string; readonly quoted: boolean } | number | typeof EVERY_ELEMENT;

const STEP = /\.([^.[]+)|\['([^']*)'\]|\["([^"]*)"\]|\[(\d{1,9}|\*)\]/gy;

/** Reads a literal path such as `$.a['b'][0]`. Gives undefined for NULL. */
export function pathArgument(site: CallSite, index: number): PathStep[] | undefined {
  if (!['string', 'void'].includes(site.args[index]!.type.kind))
    throw wrongType(site, index, 'a string');
  const path = constantArgument(site, index);
  if (path === null) return undefined;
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
