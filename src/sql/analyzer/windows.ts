import { SiltError } from '../../errors.js';
import { isDatetime, isIntegral, isInterval, isNumeric, typeName } from '../../protocol/types.js';
import type { DataType } from '../../protocol/types.js';
import { castTo } from '../coercion.js';
import { describe } from '../describe.js';
import { isConstant } from '../expression.js';
import type { Expression, SortKey, WindowSpecification } from '../expression.js';
import type { ExpressionSyntax, Frame, FrameBound, SelectSyntax, WindowSyntax } from '../syntax.js';
import type { AnalysisContext } from './context.js';
import { orderable, resolveExpression, resolveSortKeys } from './expressions.js';
import { Scope } from './scope.js';

export function windowsByName(definitions: SelectSyntax['windows']): AnalysisContext['windows'] {
  const windows = new Map<string, WindowSyntax>();
  for (const [name, window] of definitions) {
    if (windows.has(name.toLowerCase()))
      throw new SiltError(
        'INVALID_SQL_SYNTAX.REPETITIVE_WINDOW_DEFINITION',
        `WINDOW defines ${name} twice. Rename one.`,
      );
    windows.set(name.toLowerCase(), window);
  }
  return windows;
}

function definitionOf({ windows }: AnalysisContext, syntax: WindowSyntax): WindowSyntax {
  let window: WindowSyntax | undefined = syntax;
  for (let hops = 0; window?.name !== undefined && hops <= windows.size; hops++)
    window = windows.get(window.name.toLowerCase());
  if (window && window.name === undefined) return window;
  throw new SiltError(
    'MISSING_WINDOW_SPECIFICATION',
    `The window ${syntax.name} is not defined in a WINDOW clause.`,
  );
}

function frameError(reason: Uppercase<string>, message: string): SiltError {
  return new SiltError(`DATATYPE_MISMATCH.${reason}` as const, message);
}

function measures(offset: DataType, key: DataType): boolean {
  if (!isDatetime(key)) return isInterval(key) && offset.kind === key.kind;
  if (key.kind !== 'date') return isInterval(offset);
  return (
    offset.kind === 'integer' ||
    offset.kind === 'yearMonthInterval' ||
    typeName(offset) === 'interval day'
  );
}

function rangeOffset(offset: Expression, orderBy: readonly SortKey[]): Expression {
  if (orderBy.length > 1)
    throw frameError(
      'RANGE_FRAME_MULTI_ORDER',
      'A RANGE frame with an offset needs exactly one ORDER BY key.',
    );
  const { type } = orderBy[0]!.expression;
  if (isNumeric(type) && isNumeric(offset.type)) return castTo(offset, type);
  if (measures(offset.type, type)) return offset;
  const reason =
    isNumeric(offset.type) || isInterval(offset.type)
      ? 'RANGE_FRAME_INVALID_TYPE'
      : 'SPECIFIED_WINDOW_FRAME_UNACCEPTED_TYPE';
  throw frameError(
    reason,
    `A RANGE frame cannot measure ${typeName(type)} with an offset of ${typeName(offset.type)}.`,
  );
}

/** `-1 PRECEDING` is `1 FOLLOWING`. */
function withPositiveOffset(bound: FrameBound<Expression>): FrameBound<Expression> {
  const { offset, direction } = bound;
  if (offset?.kind !== 'literal' || !(Number(offset.value) < 0)) return bound;
  const { value } = offset;
  const magnitude = typeof value === 'string' ? value.slice(1) : -(value as number);
  return {
    direction: direction === 'preceding' ? 'following' : 'preceding',
    offset: { ...offset, value: magnitude },
  };
}

/** Where a bound lies from the current row, if that is plain to see. */
function distanceOf({ direction, offset }: FrameBound<Expression>): number {
  if (direction === 'current') return 0;
  const distance = !offset ? Infinity : offset.kind === 'literal' ? Number(offset.value) : NaN;
  return direction === 'preceding' ? -distance : distance;
}

function resolveFrame(
  context: AnalysisContext,
  syntax: Frame<ExpressionSyntax>,
  orderBy: readonly SortKey[],
): Frame<Expression> {
  const { unit } = syntax;
  const [start, end] = [syntax.start, syntax.end].map(({ direction, offset }) =>
    withPositiveOffset({
      direction,
      offset: offset && resolveExpression(context, offset, new Scope()),
    }),
  ) as [FrameBound<Expression>, FrameBound<Expression>];
  const [from, to] = [distanceOf(start), distanceOf(end)];
  if (from === Infinity || to === -Infinity)
    throw frameError(
      'SPECIFIED_WINDOW_FRAME_INVALID_BOUND',
      'A frame cannot start after all rows, or end before them.',
    );
  if (from > to && start.offset?.type.kind === (end.offset ?? start.offset)?.type.kind)
    throw frameError(
      'SPECIFIED_WINDOW_FRAME_WRONG_COMPARISON',
      'A frame cannot start after its end.',
    );
  if (unit === 'range' && orderBy.length === 0 && (from !== -Infinity || to !== Infinity))
    throw frameError('RANGE_FRAME_WITHOUT_ORDER', 'A RANGE frame needs an ORDER BY.');
  const typed = ({ direction, offset }: FrameBound<Expression>): FrameBound<Expression> => {
    if (!offset) return { direction };
    if (!isConstant(offset))
      throw frameError(
        'SPECIFIED_WINDOW_FRAME_WITHOUT_FOLDABLE',
        `The offset of a frame must be a constant, and ${describe(offset)} is not.`,
      );
    if (unit === 'range') return { direction, offset: rangeOffset(offset, orderBy) };
    if (isIntegral(offset.type)) return { direction, offset };
    throw frameError(
      'SPECIFIED_WINDOW_FRAME_UNACCEPTED_TYPE',
      `A ROWS frame counts rows, so its offset cannot be ${typeName(offset.type)}.`,
    );
  };
  return { unit, start: typed(start), end: typed(end) };
}

export function resolveWindow(
  context: AnalysisContext,
  syntax: WindowSyntax,
  scope: Scope,
): WindowSpecification {
  const window = definitionOf(context, syntax);
  // A definition that could name a window might name itself.
  const inner = syntax.name === undefined ? context : { ...context, windows: new Map() };
  const orderBy = resolveSortKeys(inner, window.orderBy, scope);
  return {
    partitionBy: window.partitionBy.map((key) =>
      orderable(resolveExpression(inner, key, scope), 'EXPRESSION_TYPE_IS_NOT_ORDERABLE'),
    ),
    orderBy,
    frame: window.frame && resolveFrame(inner, window.frame, orderBy),
  };
}
