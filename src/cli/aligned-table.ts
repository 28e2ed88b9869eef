import stringWidth from 'string-width';
import { valueText } from '../api/formats.js';
import type { Column, Row } from '../api/results.js';
import { printable, printableLines } from './terminal.js';

/** Widths come from this many rows, so that a long result prints in bounded memory. */
const ROWS_MEASURED = 1000;
const NUMERIC_TYPE = /^(tinyint|smallint|int|bigint|float|double|decimal)/;

function widthOf(text: string): number {
  return /^[ -~]*$/.test(text) ? text.length : stringWidth(text);
}

class Layout {
  private readonly widths: number[];

  constructor(
    private readonly columns: readonly Column[],
    sample: readonly string[][],
  ) {
    this.widths = columns.map(({ name }, index) =>
      sample.reduce(
        (width, cells) => Math.max(width, widthOf(cells[index]!)),
        widthOf(printable(name)),
      ),
    );
  }

  rule(left: string, middle: string, right: string): string {
    return `${left}${this.widths.map((width) => '─'.repeat(width + 2)).join(middle)}${right}\n`;
  }

  line(cells: readonly string[]): string {
    const padded = cells.map((cell, index) => {
      const padding = ' '.repeat(Math.max(this.widths[index]! - widthOf(cell), 0));
      return NUMERIC_TYPE.test(this.columns[index]!.type) ? padding + cell : cell + padding;
    });
    return `│ ${padded.join(' │ ')} │\n`;
  }

  header(): string {
    return (
      this.rule('┌', '┬', '┐') +
      this.line(this.columns.map(({ name }) => printable(name))) +
      this.rule('├', '┼', '┤')
    );
  }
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
  const flush = (): string => {
    const cells = pending.map((row) =>
      columns.map(({ name }) => (row[name] === null ? 'NULL' : printable(valueText(row[name]!)))),
    );
    const header = layout ? '' : (layout = new Layout(columns, cells)).header();
    pending = [];
    return header + cells.map((line) => layout!.line(line)).join('');
  };
  for await (const batch of batches) {
    pending = pending.concat(batch.slice(0, maxRows - count));
    count += batch.length;
    if (count > maxRows) break;
    if (pending.length >= ROWS_MEASURED) yield flush();
  }
  // A plan or a table's definition is a page of text, and reads badly in a cell.
  const only = count === 1 && columns.length === 1 ? pending[0]![columns[0]!.name] : undefined;
  if (typeof only === 'string' && ['plan', 'createtab_stmt'].includes(columns[0]!.name))
    return yield `${printableLines(only.trimEnd())}\n`;
  const body = flush();
  const total =
    count > maxRows
      ? `First ${maxRows} rows. Run silt sql -e for all.`
      : `${count} row${count === 1 ? '' : 's'}`;
  yield `${body}${layout!.rule('└', '┴', '┘')}${total}\n`;
}
