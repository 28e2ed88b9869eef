import { SiltError } from '../../errors.js';
import { sameName, sameType, typeName } from '../../protocol/types.js';
import { widerType } from '../coercion.js';
import { attributesFor, column } from '../expression.js';
import { named, project } from '../plan.js';
import type { CommonTable, Plan } from '../plan.js';
import type { CommonTableSyntax, QuerySyntax, WithSyntax } from '../syntax.js';
import { located } from './context.js';
import type { AnalysisContext } from './context.js';
import { resolveQuery } from './queries.js';
import { referencesIn } from './references.js';
import { checkColumnAliases } from './relations.js';
import type { Scope } from './scope.js';
import { checkSameWidth, setOperation, withTypes } from './set-operations.js';

let lastCommonTableId = 0;

function commonTable({ name, columns }: CommonTableSyntax, plan: Plan): CommonTable {
  checkColumnAliases(columns, plan.output.length);
  const renamed =
    columns &&
    project(
      plan,
      plan.output.map((attribute, index) => named(columns[index]!, column(attribute))),
    );
  return { id: ++lastCommonTableId, name, plan: renamed ?? plan };
}

function withTable(context: AnalysisContext, table: CommonTable): AnalysisContext {
  return {
    ...context,
    commonTables: new Map(context.commonTables).set(table.name.toLowerCase(), table),
  };
}

function reads(query: QuerySyntax, name: string): boolean {
  return referencesIn(query).some(
    (each) => each.kind === 'table' && each.parts.length === 1 && sameName(each.parts[0]!, name),
  );
}

function resolveRecursion(
  context: AnalysisContext,
  syntax: CommonTableSyntax,
  outer: Scope | undefined,
): Plan {
  const { name, query, maxRecursionLevel } = syntax;
  const operands =
    query.kind === 'setOperation' && query.operator === 'union' ? query.operands : [];
  const firstStep = operands.findIndex((operand) => reads(operand, name));
  if (query.kind !== 'setOperation' || firstStep !== operands.length - 1 || firstStep < 1) {
    throw new SiltError(
      'INVALID_RECURSIVE_CTE',
      `${name} reads itself, so it must be a starting query, UNION ALL, and one query that reads ${name}.`,
    );
  }
  if (!query.all)
    throw new SiltError(
      'UNION_NOT_SUPPORTED_IN_RECURSIVE_CTE',
      `${name} reads itself, so it needs UNION ALL and not UNION.`,
    );
  const anchor = commonTable(
    syntax,
    setOperation(
      query,
      operands.slice(0, -1).map((operand) => resolveQuery(context, operand, outer)),
    ),
  );
  const step = resolveQuery(withTable(context, anchor), operands[firstStep]!, outer);
  const { output } = anchor.plan;
  checkSameWidth([anchor.plan, step], 'UNION');
  for (const [index, { type }] of step.output.entries()) {
    const wanted = output[index]!;
    const wider = widerType(wanted.type, type);
    if (wider && sameType(wider, wanted.type)) continue;
    throw new SiltError(
      'CANNOT_MERGE_INCOMPATIBLE_DATA_TYPE',
      `${wanted.name} starts as ${typeName(wanted.type)} but recurs as ${typeName(type)}. Cast it in the starting query.`,
    );
  }
  return {
    kind: 'recursion',
    anchor,
    step: withTypes(step, output),
    maxLevel: maxRecursionLevel!,
    output: attributesFor(output),
  };
}

export function resolveWith(
  enclosing: AnalysisContext,
  syntax: WithSyntax,
  outer: Scope | undefined,
): Plan {
  let context = enclosing;
  const tables: CommonTable[] = [];
  for (const each of syntax.tables) {
    const { name, query, at } = each;
    if (tables.some((table) => sameName(table.name, name)))
      throw new SiltError('DUPLICATED_CTE_NAMES', `WITH defines ${name} twice.`, { at });
    const isRecursive = each.maxRecursionLevel !== undefined && reads(query, name);
    const table = located(at, () =>
      commonTable(
        each,
        isRecursive ? resolveRecursion(context, each, outer) : resolveQuery(context, query, outer),
      ),
    );
    tables.push(table);
    context = withTable(context, table);
  }
  const input = resolveQuery(context, syntax.body, outer);
  return { kind: 'with', tables, input, output: input.output };
}
