import { SiltError } from '../../../errors.js';
import { DOUBLE, INT, VOID } from '../../../protocol/types.js';
import type { DataType } from '../../../protocol/types.js';
import { describe } from '../../../sql/describe.js';
import { intLiteral, isConstant, literal } from '../../../sql/expression.js';
import type { Expression } from '../../../sql/expression.js';
import type { CallSite, FunctionDefinition } from '../../../sql/function.js';
import { nativeCast } from '../../emit/quote.js';
import { counted, literalArgument, mismatch } from '../collections/arguments.js';
import { argumentAs, wrongType } from '../define.js';

function windowFunction(text: string, bind: FunctionDefinition['bind']): FunctionDefinition {
  return counted(
    text,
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

function positiveArgument(site: CallSite, index: number): Expression {
  const value = Number(literalArgument(site, index, 'integer'));
  if (value > 0) return site.args[index]!;
  throw mismatch(
    'VALUE_OUT_OF_RANGE',
    `Argument ${index + 1} of ${site.name} must be positive, not ${value}.`,
  );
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
    if (!isConstant(offset))
      throw mismatch(
        'NON_FOLDABLE_INPUT',
        `The offset of ${name} must be a constant, not ${describe(offset)}.`,
      );
    if (offset.type.kind !== 'integer') throw wrongType(site, 1, 'an int');
    const full = { ...site, args: [value, offset, fallback] };
    return {
      args: [value, offset, argumentAs(full, 2, value.type)],

      type: value.type,
      form: (args, context) =>
        context.aggregate(name, args, { ignoreNulls: site.modifiers.ignoreNulls }),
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
    form: (args, context) =>
      context.aggregate('nth_value', args, { ignoreNulls: site.modifiers.ignoreNulls }),
  })),
];
