import { counted, SiltError } from '../../errors.js';
import type { ErrorCode } from '../../errors.js';
import type { ArrayType, StructType } from '../../protocol/types.js';
import { describe } from '../describe.js';
import { childrenOf, column, fieldOf, newAttribute } from '../expression.js';
import type { Expression } from '../expression.js';
import { generate } from '../plan.js';
import type { Generate } from '../plan.js';
import type { CallSyntax, LateralViewSyntax } from '../syntax.js';
import { resolveCall } from './calls.js';
import type { AnalysisContext } from './context.js';
import { rejectAggregates, resolveExpression } from './expressions.js';
import { Scope } from './scope.js';
import type { Relation, ScopeColumn } from './scope.js';

export type Generator = Pick<Generate, 'rows' | 'element' | 'outer'>;

export function isGeneratorCall({ functions }: AnalysisContext, { name }: CallSyntax): boolean {
  return functions.roleOf(name) === 'generator';
}

export function misplacedGenerator({ inSelectList }: AnalysisContext, name: string): SiltError {
  const code = inSelectList
    ? 'UNSUPPORTED_GENERATOR.NESTED_IN_EXPRESSIONS'
    : 'UNSUPPORTED_GENERATOR.OUTSIDE_SELECT';
  return new SiltError(
    code,
    `${name} makes rows, so it must be a whole select item. Use LATERAL VIEW, or select it in a subquery first.`,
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
      `The generator gives ${counted(fields.length, 'column')}, ${fields.map(({ name }) => name).join(', ')}, but is given ${counted(names.length, 'name')}.`,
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
  const call = syntax.generator;
  if (call.kind !== 'call' || !isGeneratorCall(context, call)) {
    const value = resolveExpression(context, call, new Scope(input.columns, outer));
    throw new SiltError(
      'UNSUPPORTED_GENERATOR.NOT_GENERATOR',
      `${describe(value)} is not a generator, such as explode or inline.`,
    );
  }
  const rows = resolveCall(
    { ...context, inSelectList: true },
    call,
    new Scope(input.columns, outer),
  );
  for (const argument of childrenOf(rows)) rejectAggregates(argument, 'A generator in FROM');
  const generator = generatorOf(rows, syntax.outer);
  const qualifier = syntax.name === undefined ? [] : [syntax.name];
  const added = generatedColumns(generator, syntax.columns, mismatch).map((each) => ({
    ...each,
    qualifier,
  }));
  return { plan: generate(input.plan, generator), columns: [...input.columns, ...added] };
}
