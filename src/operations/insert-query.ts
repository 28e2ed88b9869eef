import { hasCode } from '../errors.js';
import { canWiden } from '../protocol/type-widening.js';
import { field, isNested } from '../protocol/types.js';
import type { DataType, Field } from '../protocol/types.js';
import { castTo, commonType } from '../sql/coercion.js';
import { newAttribute } from '../sql/expression.js';
import type { Plan } from '../sql/plan.js';
import type { ExpressionSyntax, QuerySyntax, ValuesSyntax } from '../sql/syntax.js';
import { defaultOf, isDefaultKeyword } from '../table/assignment.js';
import type { OperationContext } from '../table/context.js';
import { storeAs } from '../table/store-assignment.js';

function mayEvolve(column: DataType, value: DataType): boolean {
  return column.kind === 'void' || isNested(value) || canWiden(column, value);
}

/** Each cell is converted for its own column, so that it need not share a type with those above and below. */
async function valuesFor(
  context: OperationContext,
  values: ValuesSyntax,
  targets: readonly Field[],
  evolves: boolean,
): Promise<Plan> {
  const { rows } = values;
  const resolve = await context.analyzer.cells(values);
  const defaults = await Promise.all(targets.map((target) => defaultOf(context, target)));
  // Without their metadata, as lengths are checked later, once for the whole column.
  const plainTargets = targets.map(({ name, type }) => field(name, type));
  const cells = rows.map((row) =>
    row.map((syntax, index) => {
      const target = plainTargets[index];
      if (target && isDefaultKeyword(syntax)) return defaults[index]!;
      const value = resolve(syntax);
      return target && !(evolves && mayEvolve(target.type, value.type))
        ? storeAs(value, target, 'position')
        : value;
    }),
  );
  const output = rows[0]!.map((syntax, index) =>
    newAttribute(
      syntax.kind === 'named' ? syntax.name : `col${index + 1}`,
      commonType(
        cells.map((row) => row[index]!.type),
        `Column ${index + 1} of VALUES`,
      ),
    ),
  );
  return {
    kind: 'values',
    output,
    rows: cells.map((row) => row.map((value, index) => castTo(value, output[index]!.type))),
  };
}

export interface QueryRows {
  readonly plan: Plan;
  /** The positions at which every row says DEFAULT, so that the table supplies the value. */
  readonly omitted: ReadonlySet<number>;
  /** The columns for which some row says DEFAULT. In a generated one, that gives NULL for now. */
  readonly defaulted?: readonly Field[];
}

export async function queryRows(
  context: OperationContext,
  query: QuerySyntax,
  targets: readonly Field[],
  evolves: boolean,
): Promise<QueryRows> {
  const positions = (rows: ValuesSyntax['rows']): Set<number> =>
    new Set(
      [...targets.keys()].filter((index) =>
        rows.every((row) => row[index] && isDefaultKeyword(row[index])),
      ),
    );
  if (query.kind === 'values')
    return {
      plan: await valuesFor(context, query, targets, evolves),
      omitted: positions(query.rows),
      defaulted: targets.filter((_, index) =>
        query.rows.some((row) => row[index] && isDefaultKeyword(row[index])),
      ),
    };
  try {
    return { plan: await context.analyzer.query(query), omitted: new Set() };
  } catch (error) {
    // DEFAULT is the keyword only where no column has that name.
    if (query.kind !== 'select' || query.items.some(({ kind }) => kind === 'star')) throw error;
    const omitted = positions([query.items]);
    if (
      omitted.size === 0 ||
      !hasCode(error, 'UNRESOLVED_COLUMN.WITH_SUGGESTION', 'UNRESOLVED_COLUMN.WITHOUT_SUGGESTION')
    )
      throw error;
    const items = query.items.map((item, index): ExpressionSyntax =>
      omitted.has(index)
        ? { kind: 'literal', value: null, type: targets[index]!.type, at: item.at }
        : item,
    );
    return { plan: await context.analyzer.query({ ...query, items }), omitted };
  }
}
