import { SiltError } from '../../errors.js';
import type { ErrorCode } from '../../errors.js';
import type { ArrayType, StructType } from '../../protocol/types.js';
import { describe } from '../describe.js';
import { childrenOf, column, fieldOf, isGenerator, newAttribute, someNode } from '../expression.js';
import type { Expression } from '../expression.js';
import { generate } from '../plan.js';
import type { Generate } from '../plan.js';
import type { LateralViewSyntax } from '../syntax.js';
import type { AnalysisContext } from './context.js';
import { rejectAggregates, resolveExpression } from './expressions.js';
import { Scope } from './scope.js';
import type { Relation, ScopeColumn } from './scope.js';

export type Generator = Pick<Generate, 'rows' | 'element' | 'outer'>;

export function rejectNestedGenerators(expression: Expression): void {
  if (!childrenOf(expression).some((child) => someNode(child, isGenerator))) return;
  throw new SiltError(
    'UNSUPPORTED_GENERATOR.NESTED_IN_EXPRESSIONS',
    `A generator cannot stand inside an expression: ${describe(expression)}. Select it in a subquery first.`,
  );
}

/** `rows` is an array of structs. */
export function generatorOf(rows: Expression, outer = false): Generator {
  const isOuterForm = rows.kind === 'call' && rows.name.endsWith('_outer');
  return {
    rows,
    element: newAttribute('element', (rows.type as ArrayType).element),
    outer: outer || isOuterForm,
  };
}

export function generatedColumns(
  { element }: Generator,
  names?: readonly string[],
  mismatch: ErrorCode = 'UDTF_ALIAS_NUMBER_MISMATCH',
): ScopeColumn[] {
  const { fields } = element.type as StructType;
  if (names && names.length !== fields.length) {
    throw new SiltError(
      mismatch,
      `The generator gives ${fields.length} column(s), ${fields.map(({ name }) => name).join(', ')}, but is given ${names.length} name(s).`,
    );
  }
  return fields.map((member, index) => {
    const name = names?.[index] ?? member.name;
    return { name, value: { ...fieldOf(column(element), index), shown: name }, qualifier: [] };
  });
}

/** Adds a generator's columns to a relation. */
export function resolveLateralView(
  context: AnalysisContext,
  syntax: Omit<LateralViewSyntax, 'relation' | 'kind'>,
  input: Relation,
  outer: Scope | undefined,
  mismatch?: ErrorCode,
): Relation {
  const rows = resolveExpression(context, syntax.generator, new Scope(input.columns, outer));
  if (!isGenerator(rows))
    throw new SiltError(
      'UNSUPPORTED_GENERATOR.NOT_GENERATOR',
      `${describe(rows)} is not a generator, such as explode or inline.`,
    );
  rejectNestedGenerators(rows);
  for (const argument of childrenOf(rows)) rejectAggregates(argument, 'A generator in FROM');
  const generator = generatorOf(rows, syntax.outer);
  const qualifier = syntax.name === undefined ? [] : [syntax.name];
  const added = generatedColumns(generator, syntax.columns, mismatch).map((each) => ({
    ...each,
    qualifier,
  }));
  return { plan: generate(input.plan, generator), columns: [...input.columns, ...added] };
}
