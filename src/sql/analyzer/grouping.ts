import { SiltError } from '../../errors.js';
import type { ErrorCode } from '../../errors.js';
import { BYTE, INT, LONG, typeName } from '../../protocol/types.js';
import { describe } from '../describe.js';
import {
  attributesIn,
  childrenOf,
  column,
  intLiteral,
  isAggregate,
  isWindowCall,
  literal,
  longLiteral,
  newAttribute,
  rewrite,
  someNode,
} from '../expression.js';
import type { Attribute, Call, Expression } from '../expression.js';
import { identityOf } from '../identity.js';
import { aggregate, join, named, outerAttributes, passThrough } from '../plan.js';
import type { NamedExpression, Plan } from '../plan.js';
import { bindCall } from './context.js';
import type { AnalysisContext } from './context.js';
import { isOrderable, rejectAggregates } from './expressions.js';

/** One bit of a BIGINT for each. */
const MAX_SET_KEYS = 63;

function checkKey(key: Expression): void {
  if (someNode(key, isAggregate))
    throw new SiltError(
      'GROUP_BY_AGGREGATE',
      `GROUP BY cannot hold an aggregate: ${describe(key)}.`,
    );
  rejectAggregates(key, 'GROUP BY');
  if (!isOrderable(key.type))
    throw new SiltError(
      'GROUP_EXPRESSION_TYPE_IS_NOT_ORDERABLE',
      `${describe(key)} is ${typeName(key.type)}, which cannot be grouped by. Group by its text, or by its sorted entries.`,
    );
}

/**
 * Splits the expressions of a grouped query into what the aggregate computes and what follows it.
 * With grouping sets, each input row is repeated for every set, with NULL for the keys outside it.
 */
export class Grouping {
  private readonly keys = new Map<string, NamedExpression>();
  private readonly aggregates = new Map<string, NamedExpression>();
  private readonly inputColumns: ReadonlySet<Attribute>;
  /** With grouping sets, a row for each: its number, and its `grouping_id`. */
  private readonly sets?: Plan;

  constructor(
    private readonly context: AnalysisContext,
    private readonly input: Plan,
    keys: readonly Expression[],
    sets?: readonly (readonly number[])[],
  ) {
    this.inputColumns = new Set(input.output);
    for (const key of keys) {
      checkKey(key);
      // A column keeps its attribute, so that correlated subqueries still find it.
      const keepsAttribute = !sets && key.kind === 'column' && this.inputColumns.has(key.attribute);
      this.keys.set(
        identityOf(key),
        keepsAttribute ? passThrough(key.attribute) : named(describe(key), key),
      );
    }
    if (sets && (keys.length > 0 || sets.length > 1))
      this.sets = this.setRows(
        sets.map((set) => new Set(set.map((position) => identityOf(keys[position]!)))),
      );
  }

  private setRows(sets: readonly ReadonlySet<string>[]): Plan {
    const identities = [...this.keys.keys()];
    if (identities.length > MAX_SET_KEYS)
      throw new SiltError(
        'GROUPING_SIZE_LIMIT_EXCEEDED',
        `Grouping sets can have at most ${MAX_SET_KEYS} keys.`,
      );
    const rows = sets.map((set, index) => [
      intLiteral(index),
      longLiteral(identities.reduce((id, key) => id * 2n + (set.has(key) ? 0n : 1n), 0n)),
    ]);
    return {
      kind: 'values',
      rows,
      output: [newAttribute('grouping_set', INT), newAttribute('grouping_id', LONG)],
    };
  }

  /** Whether the current grouping set holds the key at `position`. */
  private holds(position: number): Expression {
    const bit = longLiteral(1n << BigInt(this.keys.size - 1 - position));
    return bindCall(
      this.context,
      '=',
      bindCall(this.context, '&', column(this.sets!.output[1]!), bit),
      longLiteral(0),
    );
  }

  private liftGroupingCall(call: Call): Expression {
    if (!this.sets)
      throw new SiltError(
        'UNSUPPORTED_GROUPING_EXPRESSION',
        `${call.name} needs GROUPING SETS, ROLLUP or CUBE.`,
      );
    const identities = [...this.keys.keys()];
    const positions = call.args.map((argument) => identities.indexOf(identityOf(argument)));
    if (call.name === 'grouping') {
      if (positions[0]! >= 0)
        return bindCall(
          this.context,
          'case',
          this.holds(positions[0]!),
          literal(0, BYTE),
          literal(1, BYTE),
        );
      throw new SiltError(
        'GROUPING_COLUMN_MISMATCH',
        `The argument of ${describe(call)} is not a grouping key. Name one that GROUP BY lists.`,
      );
    }
    if (positions.length === 0 || positions.join() === [...identities.keys()].join())
      return column(this.sets.output[1]!);
    throw new SiltError(
      'GROUPING_ID_COLUMN_MISMATCH',
      `${describe(call)} must list all the grouping keys in order, or none.`,
    );
  }

  private liftAggregate(call: Call): Expression {
    if (call.name === 'grouping' || call.name === 'grouping_id') return this.liftGroupingCall(call);
    const inner = (test: (node: Expression) => boolean): boolean =>
      childrenOf(call).some((child) => someNode(child, test));
    if (inner(isAggregate))
      throw new SiltError(
        'NESTED_AGGREGATE_FUNCTION',
        `An aggregate cannot hold another: ${describe(call)}.`,
      );
    if (inner(isWindowCall))
      throw new SiltError(
        'UNSUPPORTED_EXPR_FOR_OPERATOR',
        `An aggregate cannot hold a window function: ${describe(call)}. Compute that in a subquery.`,
      );
    const read = attributesIn(call);
    if (read.length > 0 && !read.some((attribute) => this.inputColumns.has(attribute))) {
      throw new SiltError(
        'UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.CORRELATED_REFERENCE',
        `${describe(call)} reads only the columns of an outer query. Compute it there.`,
      );
    }
    const item = this.aggregates.get(identityOf(call)) ?? named(describe(call), call);
    this.aggregates.set(identityOf(call), item);
    return column(item.attribute);
  }

  isKey(expression: Expression): boolean {
    return this.keys.has(identityOf(expression));
  }

  /** Restates an expression over the aggregate's output. `code` is for a column that is not in it. */
  lift(
    expression: Expression,
    code: ErrorCode = this.keys.size > 0 ? 'MISSING_AGGREGATION' : 'MISSING_GROUP_BY',
  ): Expression {
    return rewrite(expression, (node) => {
      if (node.kind === 'literal' && !this.sets) return node;
      if (node.kind === 'call' && isAggregate(node)) return this.liftAggregate(node);
      const key = this.keys.get(identityOf(node));
      if (key) return column(key.attribute);
      const read =
        node.kind === 'column'
          ? [node.attribute]
          : node.kind === 'subquery'
            ? outerAttributes(node.plan)
            : [];
      const lost = read.find(
        (attribute) =>
          this.inputColumns.has(attribute) && (this.sets || !this.isKey(column(attribute))),
      );
      if (!lost) return undefined;
      throw new SiltError(
        code,
        `${describe(node.kind === 'column' ? node : column(lost))} is neither grouped nor aggregated. Add it to GROUP BY, or wrap it in an aggregate such as any_value.`,
      );
    });
  }

  /** Call after everything has been lifted. */
  plan(): Plan {
    const [keys, aggregates] = [[...this.keys.values()], [...this.aggregates.values()]];
    if (!this.sets) return aggregate(this.input, keys, aggregates);
    const blanked = keys.map(({ attribute, expression }, position) => ({
      attribute,
      expression: bindCall(this.context, 'case', this.holds(position), expression),
    }));
    return aggregate(
      join('inner', this.input, this.sets),
      [...blanked, ...this.sets.output.map(passThrough)],
      aggregates,
    );
  }
}
