import { attributesIn, isRowFunction, rewrite, someNode } from '../../sql/expression.js';
import type { Attribute, Expression } from '../../sql/expression.js';
import type { NamedExpression, OpenedScan, Plan, Project, Scan } from '../../sql/plan.js';

// The engine spends time on each column of each nested SELECT, and many of them only rename.

type Projection = Pick<Project, 'items' | 'input'>;
type Definitions = ReadonlyMap<Attribute['id'], Expression>;

function withSources(expression: Expression, below: Definitions): Expression {
  return rewrite(expression, (node) => {
    if (node.kind !== 'column') return undefined;
    const source = below.get(node.attribute.id);
    return source?.kind === 'column' ? { ...node, attribute: source.attribute } : node;
  });
}

/** The items over the input of the projection below, unless that would change how often or when a value is computed. */
function restated(
  items: readonly NamedExpression[],
  below: Definitions,
): NamedExpression[] | undefined {
  const moved = new Set<Expression>();
  const isRenamed = ({ id }: Attribute): boolean => (below.get(id)?.kind ?? 'column') === 'column';
  const result: NamedExpression[] = [];
  for (const { attribute, expression } of items) {
    if (expression.kind === 'column' && !isRenamed(expression.attribute)) {
      const value = below.get(expression.attribute.id)!;
      if (moved.has(value) || !isRowFunction(value)) return undefined;
      if (value.kind !== 'literal') moved.add(value);
      result.push({ attribute, expression: value });
    } else {
      if (
        someNode(expression, ({ kind }) => kind === 'subquery') ||
        !attributesIn(expression).every(isRenamed)
      )
        return undefined;
      result.push({ attribute, expression: withSources(expression, below) });
    }
  }
  return result;
}

/** A projection with those below it merged in, as far as they can be. */
export function merged(projection: Projection, scans: ReadonlyMap<Scan, OpenedScan>): Projection {
  let { items, input } = projection;
  for (;;) {
    const below: Plan = input.kind === 'scan' ? scans.get(input)!.plan : input;
    const next =
      below.kind === 'project' &&
      restated(
        items,
        new Map(below.items.map(({ attribute, expression }) => [attribute.id, expression])),
      );
    if (!next) return { items, input };
    [items, input] = [next, below.input];
  }
}
