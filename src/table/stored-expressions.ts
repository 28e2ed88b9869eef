import { SiltError } from '../errors.js';
import { columnsOf, Scope } from '../sql/analyzer/scope.js';
import { substitute } from '../sql/expression.js';
import type { Attribute, Expression } from '../sql/expression.js';
import { parseExpression } from '../sql/parser/expressions.js';
import { parseWhole } from '../sql/parser/parser.js';
import type { OperationContext } from './context.js';

/** Resolves Spark SQL that a table's metadata holds. `what` names it in messages. */
export async function resolveStored(
  { analyzer }: OperationContext,
  text: string,
  columns: readonly Attribute[],
  what: string,
): Promise<Expression> {
  try {
    return await analyzer.expression(
      parseWhole(text, parseExpression),
      what,
      new Scope(columnsOf(columns)),
    );
  } catch (error) {
    if (!(error instanceof SiltError)) throw error;
    // A new error, as the position of this one is not in the user's statement.
    throw new SiltError(error.code, `${what}, ${text}, cannot be used. ${error.message}`, {
      cause: error,
    });
  }
}

/** An expression over `columns`, applied to other values. */
export function appliedTo(
  expression: Expression,
  columns: readonly Attribute[],
  values: readonly Expression[],
): Expression {
  return substitute(expression, new Map(columns.map(({ id }, index) => [id, values[index]!])));
}
