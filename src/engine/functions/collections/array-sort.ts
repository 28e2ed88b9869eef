import { INT } from '../../../protocol/types.js';
import type { Binding, CallSite, Form } from '../../../sql/function.js';
import { fail, UNSUPPORTED } from '../../emit/fragments.js';
import { filterList, mapList, once } from '../../emit/variables.js';
import { arrayArgument, checkOrderable } from '../toolkit/arguments.js';
import { sortList } from '../toolkit/ordering.js';
import { lambdaArgument, returning } from './lambdas.js';

/** Every pair of elements is compared. */
const MAX_COMPARED_LENGTH = 10_000;

export function bindArraySort(site: CallSite): Binding {
  const array = arrayArgument(site, 0);
  const { type } = array;
  if (site.args.length === 1) {
    checkOrderable(site.name, type);
    return { args: [array], type, form: ([list]) => sortList(list!, type.element, 'ASC', 'LAST') };
  }
  const comparator = returning(
    site,
    lambdaArgument(site, 1, [type.element, type.element]),
    INT,
    'UNEXPECTED_RETURN_TYPE',
  );
  // An element's place is the number of elements that go before it; ties keep their order.
  const form: Form = ([values], context) =>
    once(values!, (list) => {
      const unknown = fail(
        'COMPARATOR_RETURNS_NULL',
        'The comparator in array_sort gave NULL. It must give a negative number, 0 or a positive number.',
        INT,
      );
      const isLess = (left: string, right: string): string =>
        `coalesce(${context.apply(1, left, right)}, ${unknown}) < 0`;
      const places = mapList(
        list,
        (item, position) =>
          `len(${filterList(
            list,
            (other, otherPosition) =>
              `CASE WHEN ${otherPosition} < ${position} THEN NOT ${isLess(item, other)} WHEN ${otherPosition} > ${position} THEN ${isLess(other, item)} END`,
          )})`,
      );
      const tooLong = fail(
        UNSUPPORTED,
        `With a comparator, array_sort takes at most ${MAX_COMPARED_LENGTH} elements. Use sort_array on structs that start with the key.`,
        type,
      );
      return `CASE WHEN len(${list}) > ${MAX_COMPARED_LENGTH} THEN ${tooLong} ELSE list_select(${list}, list_grade_up(${places})) END`;
    });
  return { args: [array, comparator], type, form };
}
