import { SiltError } from '../../errors.js';
import { describe, identityOf } from '../describe.js';
import { childrenOf, column, isAggregate, rewrite, someNode } from '../expression.js';
import type { Expression } from '../expression.js';
import { aggregate, named } from '../plan.js';
import type { NamedExpression, Plan } from '../plan.js';

/** Gives each distinct expression one column. */
export class ColumnPool {
  private readonly byIdentity = new Map<string, NamedExpression>();

  get items(): NamedExpression[] {
    return [...this.byIdentity.values()];
  }

  find(expression: Expression): Expression | undefined {
    const item = this.byIdentity.get(identityOf(expression));
    return item && column(item.attribute);
  }

  add(expression: Expression): Expression {
    const identity = identityOf(expression);
    const item = this.byIdentity.get(identity) ?? named(describe(expression), expression);
    this.byIdentity.set(identity, item);
    return column(item.attribute);
  }
}

/** Splits the expressions of a grouped query into what the aggregate computes and what follows it. */
export class Grouping {
  private readonly keys = new ColumnPool();
  private readonly aggregates = new ColumnPool();

  constructor(
    private readonly input: Plan,
    keys: readonly Expression[],
  ) {
    for (const key of keys) {
      if (someNode(key, isAggregate))
        throw new SiltError(
          'GROUP_BY_AGGREGATE',
          `GROUP BY cannot hold an aggregate: ${describe(key)}.`,
        );
      this.keys.add(key);
    }
  }

  /** Restates an expression over the aggregate's output. */
  lift(expression: Expression): Expression {
    return rewrite(expression, (node) => {
      if (node.kind === 'literal') return node;
      if (isAggregate(node)) {
        if (!childrenOf(node).some((child) => someNode(child, isAggregate)))
          return this.aggregates.add(node);
        throw new SiltError(
          'NESTED_AGGREGATE_FUNCTION',
          `An aggregate cannot hold another: ${describe(node)}.`,
        );
      }
      const key = this.keys.find(node);
      if (key || node.kind !== 'column' || !this.input.output.includes(node.attribute)) return key;
      const code = this.keys.items.length > 0 ? 'MISSING_AGGREGATION' : 'MISSING_GROUP_BY';
      throw new SiltError(
        code,
        `${node.attribute.name} is neither grouped nor aggregated. Add it to GROUP BY, or wrap it in an aggregate such as any_value.`,
      );
    });
  }

  /** Call after everything has been lifted. */
  plan(): Plan {
    return aggregate(this.input, this.keys.items, this.aggregates.items);
  }
}
