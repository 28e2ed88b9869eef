import { SiltError } from '../../errors.js';
import { describe } from '../describe.js';
import {
  attributesIn,
  column,
  isAggregate,
  isWindowCall,
  newAttribute,
  someNode,
} from '../expression.js';
import type { Attribute, Expression } from '../expression.js';
import type { NamedExpression } from '../plan.js';
import type { ExpressionSyntax } from '../syntax.js';
import { resolveCall } from './calls.js';
import { located } from './context.js';
import type { AnalysisContext } from './context.js';
import { resolveItem } from './expressions.js';
import type { SelectItem } from './expressions.js';
import { generatedColumns, generatorOf, isGeneratorCall } from './generators.js';
import type { Generator } from './generators.js';
import { Scope } from './scope.js';
import type { ScopeColumn } from './scope.js';
import { withTwoValuedMembership } from './subqueries.js';
import { isTimeWindow } from './time-windows.js';

/** Spark's name for a column that has no alias. */
function columnName(syntax: ExpressionSyntax, { name, value }: SelectItem, scope: Scope): string {
  // A name such as `current_date` may have turned out to be a call.
  if (syntax.kind === 'name' && value.kind !== 'column' && !scope.find(syntax.parts))
    return describe(value);
  if (name !== undefined) return name;
  if (isTimeWindow(value)) return value.name;
  const operand = syntax.kind === 'cast' ? syntax.operand : undefined;
  if (operand?.kind === 'name' && scope.find(operand.parts)?.fields.length === 0)
    return operand.parts.at(-1)!;
  return (operand?.kind === 'call' ? operand.label : undefined) ?? describe(value);
}

/** The items of a SELECT. Later ones may use the aliases of earlier ones, where no input column has the name. */
export class SelectList {
  readonly items: NamedExpression[] = [];
  readonly generators: Generator[] = [];
  private readonly attributes = new Set<Attribute>();

  constructor(context: AnalysisContext, syntaxes: readonly ExpressionSyntax[], input: Scope) {
    const aliases: ScopeColumn[] = [];
    const scope = new Scope(input.columns, new Scope(aliases, input.outer));
    const inList = { ...context, inSelectList: true };
    for (const syntax of syntaxes) {
      for (const { name, value } of located(syntax.at, () => this.resolve(inList, syntax, scope))) {
        const item = { attribute: newAttribute(name, value.type), expression: value };
        this.items.push(item);
        this.attributes.add(item.attribute);
        if (syntax.kind !== 'named' && syntax.kind !== 'multiNamed') continue;
        aliases.push({
          name,
          value: { ...referenceTo(item), shown: `lateralAliasReference(${name})` },
          qualifier: [],
        });
      }
    }
  }

  private resolve(
    context: AnalysisContext,
    syntax: ExpressionSyntax,
    scope: Scope,
  ): Pick<ScopeColumn, 'name' | 'value'>[] {
    const isAliased = syntax.kind === 'named' || syntax.kind === 'multiNamed';
    const operand = isAliased ? syntax.operand : syntax;
    if (operand.kind === 'call' && isGeneratorCall(context, operand)) {
      const generator = generatorOf(resolveCall(context, operand, scope));
      this.generators.push(generator);
      return generatedColumns(
        generator,
        isAliased ? ('names' in syntax ? syntax.names : [syntax.name]) : undefined,
      );
    }
    return resolveItem(context, syntax, scope).map((item) => {
      this.rejectAliasesWithin(item.value, isAggregate, 'AGGREGATE_FUNC');
      this.rejectAliasesWithin(item.value, isWindowCall, 'WINDOW');
      return {
        name: columnName(syntax, item, scope),
        value: withTwoValuedMembership(context, item.value),
      };
    });
  }

  /** Refuses an alias of this list under any node that passes `test`. */
  rejectAliasesWithin(
    expression: Expression,
    test: (node: Expression) => boolean,
    place: 'AGGREGATE_FUNC' | 'WINDOW' | 'GROUP_BY',
  ): void {
    const readsAlias = (node: Expression): boolean =>
      attributesIn(node).some((attribute) => this.attributes.has(attribute));
    if (!someNode(expression, (node) => test(node) && readsAlias(node))) return;
    throw new SiltError(
      `UNSUPPORTED_FEATURE.LATERAL_COLUMN_ALIAS_IN_${place}` as const,
      `${describe(expression)} uses an alias of the same SELECT where it is not yet computed. Move that alias to a subquery.`,
    );
  }

  /** The items by name, each standing for its output column. */
  get columns(): ScopeColumn[] {
    return this.items.map((item) => ({
      name: item.attribute.name,
      value: referenceTo(item),
      qualifier: [],
    }));
  }

  /** The items by name, each standing for its expression. */
  get definitions(): ScopeColumn[] {
    return this.items.map(({ attribute, expression }) => ({
      name: attribute.name,
      value: expression,
      qualifier: [],
    }));
  }
}

function referenceTo({ attribute, expression }: NamedExpression): Expression {
  return expression.kind === 'column' ? expression : column(attribute);
}

/** The item that a whole number in GROUP BY or ORDER BY stands for. */
export function byPosition(
  syntax: ExpressionSyntax,
  items: readonly ScopeColumn[],
  clause: 'GROUP' | 'ORDER',
): Expression | undefined {
  if (syntax.kind !== 'literal' || syntax.type.kind !== 'integer') return undefined;
  const item = items[Number(syntax.value) - 1];
  if (item) return item.value;
  throw new SiltError(
    `${clause}_BY_POS_OUT_OF_RANGE` as const,
    `${clause} BY ${syntax.value} is outside the select list, which has ${items.length} items.`,
    { at: syntax.at },
  );
}
