import { call } from '../../engine/functions/registry.js';
import { containsType, isFloating, STRING } from '../../protocol/types.js';
import { castTo } from '../../sql/coercion.js';
import { column, intLiteral, TRUE } from '../../sql/expression.js';
import type { Expression } from '../../sql/expression.js';
import { aggregate, named } from '../../sql/plan.js';
import type { Plan } from '../../sql/plan.js';
import type { RowRange } from '../splice-file.js';
import { within } from './edits.js';
import type { RowEdits, TouchedFile } from './edits.js';
import type { ChangeTarget } from './target.js';

const SAMPLE_ROWS = 16_384;
/** Planning a comparison of many columns is slow, so this many are tried first. */
const SAMPLE_COLUMNS = 12;

/** Stricter than `!=`, which takes -0.0 for 0.0, and variants that are stored differently for equal. */
function differs(before: Expression, after: Expression): Expression {
  const unequal = (left: Expression, right: Expression): Expression =>
    call('not', call('<=>', left, right));
  if (isFloating(before.type)) {
    const asText = unequal(castTo(before, STRING), castTo(after, STRING));
    return call('if', call('=', before, intLiteral(0)), asText, unequal(before, after));
  }
  const isInexact = containsType(
    before.type,
    (type) => isFloating(type) || type.kind === 'variant' || type.kind === 'map',
  );
  return isInexact ? TRUE : unequal(before, after);
}

/**
 * The positions of the stored columns in which the files' updated rows really get another value.
 * `UPDATE SET *` assigns all, but often alters few, and comparing is far cheaper than encoding.
 * Once too many are altered for that to be `worthwhile`, all that are assigned count as altered.
 */
export async function alteredColumns(
  { context, attributes }: ChangeTarget,
  edits: RowEdits,
  files: readonly TouchedFile[],
  worthwhile: (altered: number) => boolean,
): Promise<number[]> {
  const { columns, table, rowIndex } = attributes;
  const { values } = edits.decision;
  const assigned = [...values.keys()].filter((position) =>
    table.dataFields.includes(table.schema.fields[position]!),
  );
  if (assigned.length < 2) return assigned;

  const unalteredIn = async (rows: Plan, positions: readonly number[]): Promise<number[]> => {
    if (positions.length === 0) return [];
    const tests = positions.map((position) =>
      named(
        'differs',
        call('bool_or', differs(column(columns[position]!), column(values.get(position)!))),
      ),
    );
    const [found] = await context.job.rows(aggregate(rows, [], tests));
    return positions.filter((_, index) => found![index] === false);
  };
  // A few rows rule out most of the columns that are altered, so the rest of those is never read.
  const [file] = files as [TouchedFile];
  const [first] = file.ranges as [RowRange];
  const end = file.ranges.reduce((last, range) => Math.max(last, range.end), 0);
  const split = Math.min(first.end, first.start + SAMPLE_ROWS);
  const part = (range: RowRange): Plan => within(edits.changedRows([file]), rowIndex, range);
  const sample = part({ start: first.start, end: split });
  if (assigned.length > 2 * SAMPLE_COLUMNS) {
    const step = assigned.length / SAMPLE_COLUMNS;
    const tried = Array.from(
      { length: SAMPLE_COLUMNS },
      (_, index) => assigned[Math.floor((index + 0.5) * step)]!,
    );
    if (!worthwhile(assigned.length - step * (await unalteredIn(sample, tried)).length))
      return assigned;
  }
  const sampled = await unalteredIn(sample, assigned);
  if (!worthwhile(assigned.length - sampled.length)) return assigned;
  const rest =
    files.length > 1 ? edits.changedRows(files) : end > split && part({ start: split, end });
  const unaltered = new Set(rest ? await unalteredIn(rest, sampled) : sampled);
  return assigned.filter((position) => !unaltered.has(position));
}
