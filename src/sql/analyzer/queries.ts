import { SiltError } from '../../errors.js';
import { isIntegral } from '../../protocol/types.js';
import { castTo, commonType } from '../coercion.js';
import { column, isConstant, newAttribute } from '../expression.js';
import type { Expression } from '../expression.js';
import { limit, named, project } from '../plan.js';
import type { CommonTable, Plan } from '../plan.js';
import { selectAllFrom } from '../syntax.js';
import type {
  ExpressionSyntax,
  OrderedSyntax,
  QuerySyntax,
  SetOperationSyntax,
  ValuesSyntax,
  WithSyntax,
} from '../syntax.js';
import { located } from './context.js';
import type { AnalysisContext } from './context.js';
import { rejectAggregates, resolveExpression } from './expressions.js';
import { checkColumnAliases } from './relations.js';
import { Scope } from './scope.js';
import { resolveSelect } from './select.js';

function resolveValues(
  context: AnalysisContext,
  syntax: ValuesSyntax,
  outer: Scope | undefined,
): Plan {
  const scope = new Scope([], outer);
  const first = syntax.rows[0]!;
  const rows = syntax.rows.map((row) => {
    if (row.length === first.length)
      return row.map((value) =>
        rejectAggregates(resolveExpression(context, value, scope), 'VALUES'),
      );
    throw new SiltError(
      'INVALID_INLINE_TABLE.NUM_COLUMNS_MISMATCH',
      `This row has ${row.length} values, but the first has ${first.length}.`,
      { at: row[0]!.at },
    );
  });
  const output = first.map((value, index) =>
    newAttribute(
      value.kind === 'named' ? value.name : `col${index + 1}`,
      commonType(
        rows.map((row) => row[index]!.type),
        `Column ${index + 1} of VALUES`,
      ),
    ),
  );
  return {
    kind: 'values',
    output,
    rows: rows.map((row) => row.map((value, index) => castTo(value, output[index]!.type))),
  };
}

function resolveSetOperation(
  context: AnalysisContext,
  syntax: SetOperationSyntax,
  outer: Scope | undefined,
): Plan {
  const { operator, all } = syntax;
  const sides = [
    resolveQuery(context, syntax.left, outer),
    resolveQuery(context, syntax.right, outer),
  ] as const;
  const [left, right] = sides;
  if (left.output.length !== right.output.length) {
    throw new SiltError(
      'NUM_COLUMNS_MISMATCH',
      `${operator.toUpperCase()} has ${left.output.length} columns on its left and ${right.output.length} on its right.`,
    );
  }
  const output = left.output.map(({ name, type }, index) =>
    newAttribute(
      name,
      commonType(
        [type, right.output[index]!.type],
        `Column ${index + 1} of ${operator.toUpperCase()}`,
      ),
    ),
  );
  const inputs = sides.map((side) =>
    project(
      side,
      side.output.map((attribute, index) =>
        named(attribute.name, castTo(column(attribute), output[index]!.type)),
      ),
    ),
  );
  return { kind: 'setOperation', operator, all, inputs, output };
}

let lastCommonTableId = 0;

function resolveWith(context: AnalysisContext, syntax: WithSyntax, outer: Scope | undefined): Plan {
  const commonTables = new Map(context.commonTables);
  const inner = { ...context, commonTables };
  const tables = syntax.tables.map(({ name, columns, query, at }): CommonTable => {
    let plan = resolveQuery(inner, query, outer);
    located(at, () => checkColumnAliases(columns, plan.output.length));
    if (columns)
      plan = project(
        plan,
        plan.output.map((attribute, index) => named(columns[index]!, column(attribute))),
      );
    const table = { id: ++lastCommonTableId, name, plan };
    commonTables.set(name.toLowerCase(), table);
    return table;
  });
  const input = resolveQuery(inner, syntax.body, outer);
  return { kind: 'with', tables, input, output: input.output };
}

function resolveRowCount(
  context: AnalysisContext,
  syntax: ExpressionSyntax | undefined,
): Expression | undefined {
  if (!syntax) return undefined;
  const count = resolveExpression(context, syntax, new Scope());
  const isNegative = count.kind === 'literal' && Number(count.value) < 0;
  if (isIntegral(count.type) && isConstant(count) && !isNegative) return count;
  throw new SiltError(
    'INVALID_LIMIT_LIKE_EXPRESSION',
    'LIMIT and OFFSET take a constant whole number, zero or more.',
    { at: syntax.at },
  );
}

function resolveOrdered(
  context: AnalysisContext,
  syntax: OrderedSyntax,
  outer: Scope | undefined,
): Plan {
  const { body, orderBy } = syntax;
  const select = body.kind === 'select' ? body : selectAllFrom({ kind: 'derived', query: body }, 0);
  return limit(
    resolveSelect(context, select, orderBy, outer),
    resolveRowCount(context, syntax.limit),
    resolveRowCount(context, syntax.offset),
  );
}

export function resolveQuery(
  context: AnalysisContext,
  syntax: QuerySyntax,
  outer: Scope | undefined,
): Plan {
  switch (syntax.kind) {
    case 'select':
      return located(syntax.at, () => resolveSelect(context, syntax, [], outer));
    case 'values':
      return located(syntax.at, () => resolveValues(context, syntax, outer));
    case 'setOperation':
      return located(syntax.at, () => resolveSetOperation(context, syntax, outer));
    case 'with':
      return resolveWith(context, syntax, outer);
    case 'ordered':
      return resolveOrdered(context, syntax, outer);
  }
}
