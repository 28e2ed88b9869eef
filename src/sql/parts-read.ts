import { childrenOf } from './expression.js';
import type { Attribute, Call, Expression } from './expression.js';
import type { Plan } from './plan.js';

/**
 * How much of a value matters: all of it, or some members of a struct, by position. An array has
 * the parts of its elements. With no members, only lengths and what is NULL matter.
 */
export type Parts = 'all' | ReadonlyMap<number, Parts>;

export const SHAPE_ONLY: Parts = new Map();

const TESTS_SHAPE = new Set(['isnull', 'isnotnull', 'size', 'cardinality', 'array_size']);
const GIVES_ELEMENTS = new Set([
  '[]',
  'get',
  'element_at',
  'try_element_at',
  'inline',
  'inline_outer',
]);

/** Undefined if the member does not matter. */
export function partsOfMember(parts: Parts, index: number): Parts | undefined {
  return parts === 'all' ? parts : parts.get(index);
}

function union(left: Parts | undefined, right: Parts): Parts {
  if (left === undefined || right === 'all') return right;
  if (left === 'all') return left;
  const members = new Map(left);
  for (const [index, parts] of right) members.set(index, union(left.get(index), parts));
  return members;
}

/** Collects the parts of each column that some expressions read. */
export class PartsRead {
  readonly byAttribute = new Map<Attribute['id'], Parts>();

  constructor(private readonly visitSubquery: (plan: Plan) => void) {}

  addColumn({ id }: Attribute, parts: Parts = 'all'): void {
    this.byAttribute.set(id, union(this.byAttribute.get(id), parts));
  }

  /** Notes what it takes to give these parts of an expression's value. */
  add(expression: Expression, parts: Parts = 'all'): void {
    if (expression.kind === 'column') return this.addColumn(expression.attribute, parts);
    if (expression.kind === 'field')
      return this.add(expression.operand, new Map([[expression.index, parts]]));
    const [first, ...others] = childrenOf(expression);
    for (const child of others) this.add(child);
    if (first)
      this.add(first, expression.kind === 'call' ? this.ofFirstArgument(expression, parts) : 'all');
    if (expression.kind === 'subquery') this.visitSubquery(expression.plan);
  }

  /** The call's other arguments must have been added. */
  private ofFirstArgument({ name, args: [first, second] }: Call, parts: Parts): Parts {
    if (TESTS_SHAPE.has(name)) return SHAPE_ONLY;
    if (first?.type.kind !== 'array') return 'all';
    if (GIVES_ELEMENTS.has(name)) return parts;
    if (/^(pos)?explode(_outer)?$/.test(name))
      return partsOfMember(parts, name.startsWith('pos') ? 1 : 0) ?? SHAPE_ONLY;
    if (name === 'transform' && second?.kind === 'lambda')
      return this.byAttribute.get(second.parameters[0]!.id) ?? SHAPE_ONLY;
    return 'all';
  }
}
