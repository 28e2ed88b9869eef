import { call } from '../../engine/functions/registry.js';
import type { Value } from '../../engine/values/decode.js';
import { SiltError } from '../../errors.js';
import { column, intLiteral } from '../../sql/expression.js';
import { named, project } from '../../sql/plan.js';
import type { Plan } from '../../sql/plan.js';
import { csvLine, valueText } from '../formats.js';
import type { Cursor } from '../results.js';
import type { TextResult } from './shapes.js';

const MAX_ROWS = 10_000;
const MAX_CHARACTERS = 8_000_000;
const MAX_CELL_LENGTH = 20_000;
const MAX_CSV_BYTES = 128 * 1024 ** 2;

/** In the order of the columns, which the keys of an object lose if they look like numbers. */
async function* valuesOf(cursor: Cursor): AsyncGenerator<Value[][]> {
  for await (const batch of cursor.batches())
    yield batch.map((row) => cursor.columns.map(({ name }) => row[name] as Value));
}

function cellText(value: Value): string | null {
  if (value === null) return null;
  const text = valueText(value);
  return text.length > MAX_CELL_LENGTH ? `${text.slice(0, MAX_CELL_LENGTH)}…` : text;
}

/** Cuts long text and bytes in the engine, so that a batch of huge values never reaches this process's heap. */
function withShortValues(plan: Plan): Plan {
  return project(
    plan,
    plan.output.map((attribute) => {
      const { name, type } = attribute;
      const value = column(attribute);
      const canBeLong = type.kind === 'string' || type.kind === 'binary';
      return named(
        name,
        canBeLong
          ? call('substring', value, intLiteral(1), intLiteral(MAX_CELL_LENGTH + 1))
          : value,
      );
    }),
  );
}

/** Stops the query once it has given as much as a page can show. */
export async function textResult(cursor: Cursor, maxRows = MAX_ROWS): Promise<TextResult> {
  const { columns } = cursor;
  const rows: (string | null)[][] = [];
  let characters = 0;
  for await (const batch of valuesOf(cursor.withPlan(withShortValues))) {
    for (const values of batch) {
      if (rows.length === maxRows || characters > MAX_CHARACTERS)
        return { columns, rows, isTruncated: true };
      const cells = values.map(cellText);
      for (const cell of cells) characters += (cell ?? 'null').length + 1;
      rows.push(cells);
    }
  }
  return { columns, rows, isTruncated: false };
}

/** All of a result for a spreadsheet, or a failure: a file that was cut short would look whole. */
export async function spreadsheet(cursor: Cursor): Promise<Blob> {
  // Without the byte order mark, Excel does not read UTF-8.
  const pieces = [
    Buffer.from(
      `\ufeff${csvLine(
        cursor.columns.map(({ name }) => name),
        true,
      )}`,
    ),
  ];
  let bytes = 0;
  for await (const batch of valuesOf(cursor)) {
    pieces.push(Buffer.from(batch.map((values) => csvLine(values, true)).join('')));
    bytes += pieces.at(-1)!.length;
    if (bytes > MAX_CSV_BYTES)
      throw new SiltError(
        'RESULT_TOO_LARGE',
        `A download holds at most ${MAX_CSV_BYTES / 1024 ** 2} MB. Add a LIMIT, or use silt sql --output.`,
      );
  }
  return new Blob(pieces, { type: 'text/csv; charset=utf-8' });
}
