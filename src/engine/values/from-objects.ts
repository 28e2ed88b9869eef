import { shown, SiltError } from '../../errors.js';
import type { Field } from '../../protocol/types.js';
import type { ColumnValues } from './load.js';
import { packedAsGiven } from './packed.js';
import { isRecord, memberPlacer, physicalConverter } from './physical.js';
import type { LongForm, Physical } from './physical.js';

function inRow(error: unknown, index: number): unknown {
  if (error instanceof SiltError) error.message = `Row ${index + 1}: ${error.message}`;
  return error;
}

/** Checks objects against fields, and gives their columns. Row numbers in errors count on across calls. */
export class ObjectColumns {
  private readonly place: ReturnType<typeof memberPlacer>;
  private readonly converters: ((value: unknown) => Physical)[];
  private rowCount = 0;

  /** `defaults` has, by position, the values for keys that a row leaves out. */
  constructor(
    private readonly fields: readonly Field[],
    longs: LongForm = 'bigint',
    private readonly defaults: readonly Physical[] = [],
  ) {
    this.place = memberPlacer(fields);
    this.converters = fields.map(({ name, type }) => physicalConverter(type, name, longs));
  }

  checked(rows: readonly unknown[]): Physical[][] {
    return this.columns(rows, (values, index) => this.converted(values, index));
  }

  /** The same values for `loadColumns`, which takes them whole: give at most `CHUNK_ROWS` rows. */
  chunk(rows: readonly unknown[]): ColumnValues[] {
    return this.columns(rows, (values, index) => {
      const whole =
        packedAsGiven(this.fields[index]!.type, values) ?? this.converted(values, index);
      return { length: rows.length, slice: () => whole };
    });
  }

  private columns<T>(
    rows: readonly unknown[],
    check: (values: unknown[], index: number) => T,
  ): T[] {
    const given = this.fields.map(() => new Array<unknown>(rows.length));
    let row = 0;
    const store = (index: number, member: unknown): void => void (given[index]![row] = member);
    try {
      for (; row < rows.length; row++) {
        const record = rows[row];
        if (!isRecord(record))
          throw new SiltError('INVALID_ROWS', `A row must be an object, not ${shown(record)}.`);
        this.place(record, store);
      }
    } catch (error) {
      throw inRow(error, this.rowCount + row);
    }
    const columns = given.map(check);
    this.rowCount += rows.length;
    return columns;
  }

  /** Converts in place. */
  private converted(values: unknown[], index: number): Physical[] {
    const convert = this.converters[index]!;
    const absent = this.defaults[index] ?? null;
    let row = 0;
    try {
      for (; row < values.length; row++)
        values[row] = values[row] === undefined ? absent : convert(values[row]);
    } catch (error) {
      throw inRow(error, this.rowCount + row);
    }
    return values as Physical[];
  }
}
