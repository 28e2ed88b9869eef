import { call } from '../../engine/functions/registry.js';
import { field, STRING } from '../../protocol/types.js';
import type { Field } from '../../protocol/types.js';
import { column, intLiteral, stringLiteral } from '../../sql/expression.js';
import type { Attribute, Expression } from '../../sql/expression.js';

const [GIVEN, OMITTED] = ['+', '-'];

function givenCount(row: Record<string, unknown>): number {
  let count = 0;
  for (const key in row) if (row[key] !== undefined) count++;
  return count;
}

/** Notes which keys each object leaves out, in a column that is loaded beside its values. */
export class OmittedKeys {
  /** A character for each of the other columns, or NULL for a row that gives them all. */
  readonly field = field(' omitted keys ', STRING);
  /** The names of the columns that any row leaves out, by position. */
  private readonly names = new Map<number, string>();

  /** Each key of the rows must be known to name one of the fields. */
  valuesOf(rows: readonly Record<string, unknown>[], fields: readonly Field[]): (string | null)[] {
    const positions = new Map(fields.map(({ name }, index) => [name.toLowerCase(), index]));
    return rows.map((row) => {
      if (givenCount(row) === fields.length) return null;
      const marks = fields.map(() => OMITTED);
      for (const key in row)
        if (row[key] !== undefined) marks[positions.get(key.toLowerCase())!] = GIVEN;
      marks.forEach(
        (mark, index) => mark === OMITTED && this.names.set(index, fields[index]!.name),
      );
      return marks.join('');
    });
  }

  /** For each column that any row leaves out, the test for such a row. `marks` is the loaded column. */
  tests(marks: Attribute): Map<string, Expression> {
    return new Map(
      Array.from(this.names, ([index, name]) => {
        const mark = call('substring', column(marks), intLiteral(index + 1), intLiteral(1));
        return [name, call('<=>', mark, stringLiteral(OMITTED))];
      }),
    );
  }
}
