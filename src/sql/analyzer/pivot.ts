import { counted, SiltError } from '../../errors.js';
import { isNumeric } from '../../protocol/types.js';
import { canCast, castTo } from '../coercion.js';
import { describe } from '../describe.js';
import {
  childrenOf,
  intLiteral,
  isAggregate,
  isConstant,
  someNode,
  stringLiteral,
} from '../expression.js';
import type { Expression } from '../expression.js';
import { identityOf } from '../identity.js';
import { filter, generate, named, project } from '../plan.js';
import type { ExpressionSyntax, PivotSyntax, UnpivotSyntax } from '../syntax.js';
import { callSyntax } from '../syntax.js';
import { bindCall, bindList } from './context.js';
import type { AnalysisContext } from './context.js';
import { resolveExpression } from './expressions.js';
import { generatedColumns, generatorOf } from './generators.js';
import { Grouping } from './grouping.js';
import { strictCommonType } from './queries.js';
import { relationOf } from './relations.js';
import { Scope, visibleColumns } from './scope.js';
import type { Relation, ScopeColumn } from './scope.js';

/** The columns that none of the expressions mention. */
function otherColumns({ columns }: Relation, expressions: readonly Expression[]): ScopeColumn[] {
  const candidates = new Set(columns.map(({ value }) => identityOf(value)));
  const mentioned = new Set<string>();
  const visit = (node: Expression): void => {
    if (candidates.has(identityOf(node))) mentioned.add(identityOf(node));
    else childrenOf(node).forEach(visit);
  };
  expressions.forEach(visit);
  return visibleColumns(columns).filter(({ value }) => !mentioned.has(identityOf(value)));
}

/** A constant as its cast to a string spells it. */
function constantText(value: Expression): string {
  if (value.kind === 'literal' && value.value === null) return 'null';
  return value.kind === 'cast' ? constantText(value.operand) : describe(value);
}

/** The name of one value of the IN list, and the test for its rows. */
function resolvePivotValue(
  context: AnalysisContext,
  syntax: ExpressionSyntax,
  columns: readonly Expression[],
  scope: Scope,
): { label: string; test: Expression } {
  const written = syntax.kind === 'named' ? syntax.operand : syntax;
  const parts =
    columns.length > 1 && written.kind === 'call' && written.name === 'struct'
      ? written.args
      : [written];
  const values = parts.map((part) => resolveExpression(context, part, scope));
  const text = values.map(constantText).join(', ');
  if (!values.every(isConstant))
    throw new SiltError(
      'NON_LITERAL_PIVOT_VALUES',
      `The values of a PIVOT must be constants, and ${text} is not.`,
      {
        at: syntax.at,
      },
    );
  if (
    values.length !== columns.length ||
    values.some(({ type }, index) => !canCast(type, columns[index]!.type))
  ) {
    throw new SiltError(
      'PIVOT_VALUE_DATA_TYPE_MISMATCH',
      `The PIVOT value ${text} does not fit ${columns.map(describe).join(', ')}.`,
      { at: syntax.at },
    );
  }
  return {
    label: syntax.kind === 'named' ? syntax.name : columns.length > 1 ? `{${text}}` : text,
    test: bindList(
      context,
      'and',
      columns.map((each, index) =>
        bindCall(context, '<=>', each, castTo(values[index]!, each.type)),
      ),
    ),
  };
}

export function resolvePivot(
  context: AnalysisContext,
  syntax: PivotSyntax,
  input: Relation,
): Relation {
  const scope = new Scope(input.columns);
  const columns = syntax.columns.map((name) => resolveExpression(context, name, scope));
  const aggregates = syntax.aggregates.map((each) => resolveExpression(context, each, scope));
  const plain = aggregates.find((each) => !someNode(each, isAggregate));
  if (plain)
    throw new SiltError(
      'INVALID_PIVOT_AGGREGATE',
      `PIVOT needs an aggregate, which ${describe(plain)} is not.`,
    );
  const keys = otherColumns(input, [...columns, ...aggregates]);
  const grouping = new Grouping(
    context,
    input.plan,
    keys.map(({ value }) => value),
  );
  // Spark gives NULL for a cell with no rows, even for a count, but only if every aggregate is a number or a boolean.
  const blanksEmptyCells = aggregates.every(
    ({ type }) => isNumeric(type) || type.kind === 'boolean',
  );
  const cells = syntax.values.flatMap((value) => {
    const { label, test } = resolvePivotValue(context, value, columns, scope);
    const confined = (each: ExpressionSyntax): Expression =>
      resolveExpression({ ...context, pivotFilter: test }, each, scope);
    const hasRows = bindCall(
      context,
      '>',
      confined(callSyntax('count', [{ ...intLiteral(1), at: syntax.at }], syntax.at)),
      intLiteral(0),
    );
    return syntax.aggregates.map((each, index) => {
      const suffix =
        aggregates.length === 1
          ? ''
          : `_${each.kind === 'named' ? each.name : describe(aggregates[index]!)}`;
      return {
        name: label + suffix,
        value: blanksEmptyCells
          ? bindCall(context, 'case', hasRows, confined(each))
          : confined(skippingNulls(each)),
      };
    });
  });
  const items = [...keys, ...cells].map(({ name, value }) => named(name, grouping.lift(value)));
  return relationOf(project(grouping.plan(), items));
}

/** In a PIVOT of other types, Spark's `first` and `last` pass over NULLs. */
function skippingNulls(syntax: ExpressionSyntax): ExpressionSyntax {
  if (syntax.kind === 'named') return skippingNulls(syntax.operand);
  return syntax.kind === 'call' && /^(first|last)(_value)?$/.test(syntax.name)
    ? { ...syntax, ignoreNulls: true }
    : syntax;
}

export function resolveUnpivot(
  context: AnalysisContext,
  syntax: UnpivotSyntax,
  input: Relation,
): Relation {
  const { valueNames, labelName, groups } = syntax;
  const scope = new Scope(input.columns);
  const values = groups.map(({ columns }) => {
    if (columns.length === valueNames.length)
      return columns.map((name) => resolveExpression(context, name, scope));
    throw new SiltError(
      'UNPIVOT_VALUE_SIZE_MISMATCH',
      `Each entry of this UNPIVOT must have ${counted(valueNames.length, 'column')}, not ${columns.length}.`,
    );
  });
  const types = valueNames.map((name, index) =>
    strictCommonType(
      values.map((group) => group[index]!),
      'UNPIVOT_VALUE_DATA_TYPE_MISMATCH',
      `The UNPIVOT column ${name}`,
    ),
  );
  const rows = groups.map(({ columns, label }, group) =>
    bindList(context, 'struct', [
      stringLiteral(label ?? columns.map(({ parts }) => parts.at(-1)).join('_')),
      ...values[group]!.map((value, index) => castTo(value, types[index]!)),
    ]),
  );
  const generator = generatorOf(bindList(context, 'array', rows));
  const added = generatedColumns(generator, [labelName, ...valueNames]);
  const hasValue = bindList(
    context,
    'or',
    added.slice(1).map(({ value }) => bindCall(context, 'isnotnull', value)),
  );
  return {
    plan: filter(generate(input.plan, generator), syntax.includeNulls ? undefined : hasValue),
    columns: [...otherColumns(input, values.flat()), ...added],
  };
}
