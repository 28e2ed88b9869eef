import { counted, SiltError } from '../../errors.js';
import type { ErrorCode } from '../../errors.js';
import { childTypes, isNested, typeName, VOID } from '../../protocol/types.js';
import type { DataType } from '../../protocol/types.js';
import { castTo, widerType } from '../coercion.js';
import { intLiteral, isConstant, newAttribute, stringLiteral } from '../expression.js';
import type { Expression } from '../expression.js';
import { withinLimits } from '../limits.js';
import { limit } from '../plan.js';
import type { Plan } from '../plan.js';
import { selectAllFrom } from '../syntax.js';
import type { ExpressionSyntax, OrderedSyntax, QuerySyntax, ValuesSyntax } from '../syntax.js';
import { resolveWith } from './common-tables.js';
import { bindCall, located } from './context.js';
import type { AnalysisContext } from './context.js';
import { resolveExpression, resolveRowValue } from './expressions.js';
import { Scope } from './scope.js';
import { resolveSelect } from './select.js';
import { setOperation } from './set-operations.js';

function promotesString(left: DataType, right: DataType): boolean {
  if (left.kind === 'void' || right.kind === 'void') return false;
  if (!isNested(left) || !isNested(right))
    return (left.kind === 'string') !== (right.kind === 'string');
  const theirs = childTypes(right);
  return childTypes(left).some((type, index) => promotesString(type, theirs[index] ?? VOID));
}

/** The least common type, where a string does not count as a number, date or the like. */
export function strictCommonType(
  values: readonly Expression[],
  code: ErrorCode,
  what: string,
): DataType {
  return values.reduce<DataType>((left, { type: right }) => {
    if (left === right) return left;
    const wider = widerType(left, right);
    if (wider && !promotesString(left, right)) return wider;
    throw new SiltError(
      code,
      `${what} mixes ${typeName(left)} and ${typeName(right)}. Cast them to one type.`,
    );
  }, VOID);
}

export function checkRowWidths({ rows }: ValuesSyntax): void {
  const width = rows[0]!.length;
  const ragged = rows.find((row) => row.length !== width);
  if (ragged)
    throw new SiltError(
      'INVALID_INLINE_TABLE.NUM_COLUMNS_MISMATCH',
      `This row has ${counted(ragged.length, 'value')}, but the first has ${width}.`,
      { at: ragged[0]?.at },
    );
}

function resolveValues(
  context: AnalysisContext,
  syntax: ValuesSyntax,
  outer: Scope | undefined,
): Plan {
  checkRowWidths(syntax);
  const scope = new Scope([], outer);
  const rows = syntax.rows.map((row) =>
    row.map((value) => resolveRowValue(context, value, scope, 'VALUES')),
  );
  const output = rows[0]!.map((_, index) => {
    const cells = rows.map((row) => row[index]!);
    return newAttribute(
      `col${index + 1}`,
      strictCommonType(
        cells,
        'INVALID_INLINE_TABLE.INCOMPATIBLE_TYPES_IN_INLINE_TABLE',
        `Column ${index + 1} of VALUES`,
      ),
    );
  });
  return {
    kind: 'values',
    output,
    rows: rows.map((row) => row.map((value, index) => castTo(value, output[index]!.type))),
  };
}

export function resolveRowCount(
  context: AnalysisContext,
  syntax: ExpressionSyntax,
  clause: string,
): Expression {
  const count = resolveExpression(context, syntax, new Scope());
  const message = `${clause} takes a constant INT, zero or more.`;
  const invalid = (reason: Uppercase<string>): SiltError =>
    new SiltError(`INVALID_LIMIT_LIKE_EXPRESSION.${reason}` as const, message, { at: syntax.at });
  if (!isConstant(count)) throw invalid('IS_UNFOLDABLE');
  if (count.type.kind !== 'integer') throw invalid('DATA_TYPE');
  if (count.kind === 'literal' && count.value !== null) {
    if (Number(count.value) < 0) throw invalid('IS_NEGATIVE');
    return count;
  }
  // The engine would take NULL for no limit.
  const guard = (value: Expression, failed: Expression, reason: string): Expression =>
    bindCall(
      context,
      '$guard',
      value,
      failed,
      stringLiteral(`INVALID_LIMIT_LIKE_EXPRESSION.${reason}`),
      stringLiteral(message),
    );
  return guard(
    guard(count, bindCall(context, 'isnull', count), 'IS_NULL'),
    bindCall(context, '<', count, intLiteral(0)),
    'IS_NEGATIVE',
  );
}

function resolveOrdered(
  context: AnalysisContext,
  syntax: OrderedSyntax,
  outer: Scope | undefined,
): Plan {
  const { body, orderBy } = syntax;
  const select =
    body.kind === 'select'
      ? body
      : selectAllFrom({ kind: 'derived', query: body }, orderBy[0]?.expression.at ?? 0);
  const rows =
    orderBy.length > 0
      ? located(select.at, () => resolveSelect(context, select, orderBy, outer))
      : resolveQuery(context, body, outer);
  return limit(
    rows,
    syntax.limit && resolveRowCount(context, syntax.limit, 'LIMIT'),
    syntax.offset && resolveRowCount(context, syntax.offset, 'OFFSET'),
  );
}

function resolveNode(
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
      return located(syntax.at, () =>
        setOperation(
          syntax,
          syntax.operands.map((operand) => resolveQuery(context, operand, outer)),
        ),
      );
    case 'with':
      return resolveWith(context, syntax, outer);
    case 'ordered':
      return resolveOrdered(context, syntax, outer);
  }
}

export function resolveQuery(
  context: AnalysisContext,
  syntax: QuerySyntax,
  outer: Scope | undefined,
): Plan {
  return withinLimits(resolveNode(context, syntax, outer));
}
