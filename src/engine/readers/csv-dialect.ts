import type { ReadOptions } from './options.js';

const literally = (text: string): string => text.replace(/[^\w\s]/g, '\\$&');

/** Splits the few records that are looked at outside the engine: a file's first, and a faulty one. */
export class CsvDialect {
  readonly quote: string;
  readonly escape: string;
  private readonly cell: RegExp;
  private readonly quotedContent: RegExp;

  constructor(
    readonly separator: string,
    { quote = '"', escape = quote }: ReadOptions,
  ) {
    [this.quote, this.escape] = [quote, escape];
    const [mark, sep, escaping] = [
      literally(quote) || '(?!)',
      literally(separator),
      literally(escape) || '(?!)',
    ];
    const content =
      escape === quote
        ? `[^${mark}]*(?:${mark}${mark}[^${mark}]*)*`
        : `(?:${escaping}[^]|(?!${escaping})[^${mark}])*`;
    this.quotedContent = new RegExp(`${content}(${mark})?`, 'y');
    this.cell = new RegExp(`(?: ?${mark}(${content})${mark} *|([^]*?))(${sep}|$)`, 'y');
  }

  cells(record: string): string[] {
    if (!this.quote || !record.includes(this.quote)) return record.split(this.separator);
    return this.fields(record).map(
      ([, quoted, plain]) => plain ?? quoted!.replaceAll(this.escape + this.quote, this.quote),
    );
  }

  isWellQuoted(record: string): boolean {
    return (
      !this.quote ||
      !record.includes(this.quote) ||
      this.fields(record).every(([, , plain]) => !plain?.replace(/^ /, '').startsWith(this.quote))
    );
  }

  private fields(record: string): RegExpExecArray[] {
    this.cell.lastIndex = 0;
    const fields = [this.cell.exec(record)!];
    while (fields.at(-1)![3]) fields.push(this.cell.exec(record)!);
    return fields;
  }

  /** Whether a line ends inside a quoted value. A quote opens one only at the start of a field. */
  readonly leavesOpen = (line: string, isOpen: boolean): boolean => {
    const { quote, separator, quotedContent } = this;
    for (let at = 0, inside = isOpen; quote;) {
      if (inside) {
        quotedContent.lastIndex = at;
        if (!quotedContent.exec(line)![1]) return true;
        at = quotedContent.lastIndex;
      }
      const next = line.indexOf(quote, at);
      if (next < 0) break;
      const start = line[next - 1] === ' ' && separator !== ' ' ? next - 1 : next;
      inside = start === 0 || line.endsWith(separator, start);
      at = next + 1;
    }
    return false;
  };
}
