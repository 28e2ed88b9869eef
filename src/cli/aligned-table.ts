import { valueText } from '../api/formats.js';
import type { Column, Row } from '../api/results.js';
import { counted } from '../errors.js';
import { printable, printableLines } from './terminal.js';

/** Widths come from this many rows, so that a long result prints in bounded memory. */
const ROWS_MEASURED = 1000;
const NUMERIC_TYPE = /^(tinyint|smallint|int|bigint|float|double|decimal)/;

const PLAIN = /^[ -~]*$/;

/** Loaded when some text first needs it, as setting up its Unicode tables is slow. */
let unicodeWidth: (text: string) => number;

function widthOf(text: string): number {
  return PLAIN.test(text) ? text.length : unicodeWidth(text);
}

interface Layout {
  readonly header: string;
  readonly footer: string;
  row(cells: readonly string[]): string;
}

function padding(text: string, width: number): string {
  return ' '.repeat(Math.max(width - widthOf(text), 0));
}

function gridLayout(columns: readonly Column[], sample: readonly string[][]): Layout {
  const names = columns.map(({ name }) => printable(name));
  const widths = names.map((name, index) =>
    sample.reduce((width, cells) => Math.max(width, widthOf(cells[index]!)), widthOf(name)),
  );
  const rule = (left: string, middle: string, right: string): string =>
    `${left}${widths.map((width) => '─'.repeat(width + 2)).join(middle)}${right}\n`;
  const row = (cells: readonly string[]): string => {
    const padded = cells.map((cell, index) =>
      NUMERIC_TYPE.test(columns[index]!.type)
        ? padding(cell, widths[index]!) + cell
        : cell + padding(cell, widths[index]!),
    );
    return `│ ${padded.join(' │ ')} │\n`;
  };
  return {
    header: rule('┌', '┬', '┐') + row(names) + rule('├', '┼', '┤'),
    footer: rule('└', '┴', '┘'),
    row,
  };
}

/** A line for each value, since a grid that wraps cannot be read. */
function recordLayout(columns: readonly Column[]): Layout {
  const names = columns.map(({ name }) => printable(name));
  const width = names.reduce((most, name) => Math.max(most, widthOf(name)), 0);
  const rule = `${'─'.repeat(width + 1)}┼${'─'.repeat(width)}\n`;
  const row = (cells: readonly string[]): string =>
    rule +
    cells
      .map((cell, index) => `${names[index]}${padding(names[index]!, width)} │ ${cell}\n`)
      .join('');
  return { header: '', footer: rule, row };
}

function layoutFor(columns: readonly Column[], sample: readonly string[][]): Layout {
  const grid = gridLayout(columns, sample);
  const wraps = process.stdout.isTTY && grid.footer.trimEnd().length > process.stdout.columns;
  return wraps && columns.length > 1 && sample.length > 0 ? recordLayout(columns) : grid;
}

/** A result as text for people, piece by piece. It stops reading after `maxRows`. */
export async function* alignedTable(
  columns: readonly Column[],
  batches: AsyncIterable<Row[]> | Iterable<Row[]>,
  maxRows = Infinity,
): AsyncGenerator<string> {
  let layout: Layout | undefined;
  let pending: Row[] = [];
  let count = 0;
  const flush = async (): Promise<string> => {
    const cells = pending.map((row) =>
      columns.map(({ name }) => (row[name] === null ? 'NULL' : printable(valueText(row[name]!)))),
    );
    const lines = [columns.map(({ name }) => name), ...cells];
    if (!lines.every((line) => line.every((text) => PLAIN.test(text))))
      unicodeWidth = (await import('string-width')).default;
    const header = layout ? '' : (layout = layoutFor(columns, cells)).header;
    pending = [];
    return header + cells.map((line) => layout!.row(line)).join('');
  };
  for await (const batch of batches) {
    pending = pending.concat(batch.slice(0, maxRows - count));
    count += batch.length;
    if (count > maxRows) break;
    if (pending.length >= ROWS_MEASURED) yield await flush();
  }
  // A plan or a table's definition is a page of text, and reads badly in a cell.
  const only = count === 1 && columns.length === 1 ? pending[0]![columns[0]!.name] : undefined;
  if (typeof only === 'string' && ['plan', 'createtab_stmt'].includes(columns[0]!.name))
    return yield `${printableLines(only.trimEnd())}\n`;
  const body = await flush();
  const total =
    count > maxRows ? `First ${maxRows} rows. Run silt sql -e for all.` : counted(count, 'row');
  yield `${body}${layout!.footer}${total}\n`;
}
