import { SiltError } from '../../errors.js';
import { sameName } from '../../protocol/types.js';
import { asCondition } from '../coercion.js';
import { describe } from '../describe.js';
import { attributesIn, childrenOf, isAggregate, isWindowCall, someNode } from '../expression.js';
import type { Expression, SortKey } from '../expression.js';
import type { ExpressionSyntax, GroupBySyntax, SortSyntax } from '../syntax.js';
import { located } from './context.js';
import type { AnalysisContext } from './context.js';
import { orderable, resolveExpression } from './expressions.js';
import type { Grouping } from './grouping.js';
import { Scope } from './scope.js';
import { byPosition } from './select-list.js';
import type { SelectList } from './select-list.js';

function readsOutsideAggregates(node: Expression): boolean {
  return (
    !isAggregate(node) &&
    (node.kind === 'column'
      ? !node.attribute.isLambdaParameter
      : childrenOf(node).some(readsOutsideAggregates))
  );
}

/** Resolves the clauses that see both the input's columns and the select list, each by its own order of preference. */
export class SelectClauses {
  private readonly inputFirst: Scope;
  private outputs?: Scope;

  constructor(
    private readonly context: AnalysisContext,
    private readonly input: Scope,
    private readonly list: SelectList,
  ) {
    this.inputFirst = new Scope(input.columns, new Scope(list.definitions, input.outer));
  }

  private inferredKeys(): Expression[] {
    const values = this.list.items.map(({ expression }) => expression);
    const keys = values.filter((value) => !someNode(value, isAggregate));
    if (keys.length > 0 || !values.some(readsOutsideAggregates)) return keys;
    throw new SiltError(
      'UNRESOLVED_ALL_IN_GROUP_BY',
      'GROUP BY ALL cannot tell the keys from this select list. List them.',
    );
  }

  private groupKey(syntax: ExpressionSyntax): Expression {
    const item = byPosition(syntax, this.inputFirst.outer!.columns, 'GROUP');
    if (item && someNode(item, isAggregate))
      throw new SiltError(
        'GROUP_BY_POS_AGGREGATE',
        `GROUP BY cannot refer to ${describe(item)}, which aggregates.`,
        { at: syntax.at },
      );
    return item ?? resolveExpression(this.context, syntax, this.inputFirst);
  }

  groupKeys(groupBy: GroupBySyntax | undefined): Expression[] {
    const keys =
      groupBy?.keys === 'all'
        ? this.inferredKeys()
        : (groupBy?.keys ?? []).map((key) => this.groupKey(key));
    for (const key of keys) this.list.rejectAliasesWithin(key, (node) => node === key, 'GROUP_BY');
    return keys;
  }

  /** `syntax` over the input's columns, if that makes it a grouping key. */
  private asKey(
    syntax: ExpressionSyntax,
    context: AnalysisContext,
    grouping: Grouping,
  ): Expression | undefined {
    const intercept = ({ kind }: ExpressionSyntax): undefined => {
      if (kind === 'subquery')
        throw new SiltError('GROUP_BY_SUBQUERY', 'A subquery is never taken for a key.');
    };
    try {
      const expression = resolveExpression({ ...context, intercept }, syntax, this.input);
      return attributesIn(expression).length > 0 && grouping.isKey(expression)
        ? expression
        : undefined;
    } catch (error) {
      if (error instanceof SiltError) return undefined;
      throw error;
    }
  }

  /** A name means an output column, but within an aggregate, or one of `grouping`'s keys, an input column. */
  private outputFirst(syntax: ExpressionSyntax, grouping?: Grouping): Expression {
    const intercept: AnalysisContext['intercept'] = (node, context) => {
      const aggregates =
        node.kind === 'call' && !node.over && context.functions.roleOf(node.name) === 'aggregate';
      if (aggregates)
        return resolveExpression({ ...context, intercept: undefined }, node, this.inputFirst);
      return grouping && node.kind !== 'literal' ? this.asKey(node, context, grouping) : undefined;
    };
    return resolveExpression(
      { ...this.context, intercept },
      syntax,
      (this.outputs ??= new Scope(this.list.columns, this.input)),
    );
  }

  condition(
    clause: 'HAVING' | 'QUALIFY',
    syntax: ExpressionSyntax,
    grouping: Grouping | undefined,
  ): Expression {
    return located(syntax.at, () => {
      const test = grouping
        ? this.outputFirst(syntax, grouping)
        : resolveExpression(
            this.context,
            syntax,
            new Scope(this.input.columns, new Scope(this.list.columns, this.input.outer)),
          );
      if (clause === 'HAVING' && someNode(test, isWindowCall)) throw windowInHaving();
      return asCondition(test, clause);
    });
  }

  sortKeys(orderBy: readonly SortSyntax[]): SortKey[] {
    if (orderBy.length === 0) return [];
    const { columns } = this.list;
    const [first] = orderBy;
    const name =
      orderBy.length === 1 && first!.expression.kind === 'name'
        ? first!.expression.parts.join('.')
        : '';
    if (sameName(name, 'all') && !columns.some((each) => sameName(each.name, name)))
      return columns.map(({ value }) => ({ ...first!, expression: orderable(value) }));
    return orderBy.map((key) => ({
      ...key,
      expression: located(key.expression.at, () =>
        orderable(byPosition(key.expression, columns, 'ORDER') ?? this.outputFirst(key.expression)),
      ),
    }));
  }
}

export function windowInHaving(): SiltError {
  return new SiltError(
    'WINDOW_FUNCTION_NOT_ALLOWED_IN_CLAUSE',
    'HAVING cannot test a window function. Use QUALIFY.',
  );
}
