import { SiltError } from '../../../errors.js';
import { DOUBLE, INT, VOID } from '../../../protocol/types.js';
import type { DataType } from '../../../protocol/types.js';
import { intLiteral, isConstant, literal } from '../../../sql/expression.js';
import type { Expression } from '../../../sql/expression.js';
import type { CallSite, FunctionDefinition } from '../../../sql/function.js';
import { nativeCast } from '../../emit/quote.js';
import { argumentAs, foldableArgument } from '../toolkit/arguments.js';
import { define } from '../toolkit/define.js';
import { notFoldable, wrongType, wrongValue } from '../toolkit/errors.js';
import { nativeAggregate } from '../toolkit/forms.js';

function windowFunction(signature: string, bind: FunctionDefinition['bind']): FunctionDefinition {
  return define(
    signature,
    (site) => {
      if (site.modifiers.over?.orderBy.length === 0)
        throw new SiltError(
          'WINDOW_FUNCTION_FRAME_NOT_ORDERED',
          `${site.name} needs an ORDER BY in its window.`,
        );
      return bind(site);
    },
    { role: 'window' },
  );
}

/** These functions have a frame of their own, which may be spelled out but not changed. */
function checkFrame({ name, modifiers }: CallSite, unit?: 'rows' | 'range'): void {
  const frame = modifiers.over?.frame;
  if (!frame) return;
  const { start, end } = frame;
  if (
    frame.unit === unit &&
    start.direction === 'preceding' &&
    !start.offset &&
    end.direction === 'current'
  )
    return;
  throw new SiltError(
    'WINDOW_FUNCTION_AND_FRAME_MISMATCH',
    `${name} takes no window frame. Remove the ${frame.unit.toUpperCase()} clause.`,
  );
}

/** For the aggregates that sort their own rows, and so take only a whole partition as a window. */
export function checkUnorderedWindow({ name, modifiers: { over } }: CallSite): void {
  if (
    over &&
    (over.orderBy.length > 0 ||
      over.frame?.start.offset ||
      over.frame?.end.offset ||
      over.frame?.end.direction === 'current')
  )
    throw new SiltError(
      'INVALID_WINDOW_SPEC_FOR_AGGREGATION_FUNC',
      `The window of ${name} can have neither an ORDER BY nor a frame.`,
    );
}

function positiveArgument(site: CallSite, index: number): Expression {
  const value = Number(foldableArgument(site, index, 'integer'));
  if (value > 0) return site.args[index]!;
  throw wrongValue(site, index, 'positive');
}

function ranking(
  name: string,
  type: DataType,
  unit: 'rows' | 'range' = 'rows',
): FunctionDefinition {
  return windowFunction(`${name}()`, (site) => {
    checkFrame(site, unit);
    return {
      args: [],
      type,
      form: (args, context) => nativeCast(context.aggregate(name, args), type),
    };
  });
}

function neighbour(name: 'lag' | 'lead'): FunctionDefinition {
  return windowFunction(`${name}(expr[, offset[, default]])`, (site) => {
    checkFrame(site);
    const [value, offset = intLiteral(1), fallback = literal(null, VOID)] = site.args as [
      Expression,
      ...Expression[],
    ];
    if (!isConstant(offset)) throw notFoldable(site, 1);
    if (offset.type.kind !== 'integer') throw wrongType(site, 1, 'an int');
    const full = { ...site, args: [value, offset, fallback] };
    return {
      args: [value, offset, argumentAs(full, 2, value.type)],
      type: value.type,
      form: nativeAggregate(name, { ignoreNulls: site.modifiers.ignoreNulls }),
    };
  });
}

/** Spark lets the rank functions take arguments, and ignores them. */
function rank(name: string, type: DataType): FunctionDefinition {
  const definition = ranking(name, type);
  return { ...definition, bind: (site) => definition.bind({ ...site, args: [] }) };
}

export const WINDOWS: readonly FunctionDefinition[] = [
  ranking('row_number', INT),
  rank('rank', INT),
  rank('dense_rank', INT),
  rank('percent_rank', DOUBLE),
  ranking('cume_dist', DOUBLE, 'range'),
  windowFunction('ntile([buckets])', (site) => {
    checkFrame(site, 'rows');
    const args = [site.args.length > 0 ? positiveArgument(site, 0) : intLiteral(1)];
    return {
      args,
      written: args,
      type: INT,
      form: (buckets, context) => nativeCast(context.aggregate('ntile', buckets), INT),
    };
  }),
  neighbour('lag'),
  neighbour('lead'),
  windowFunction('nth_value(expr, offset)', (site) => ({
    args: [site.args[0]!, positiveArgument(site, 1)],
    type: site.args[0]!.type,
    form: nativeAggregate('nth_value', { ignoreNulls: site.modifiers.ignoreNulls }),
  })),
];
