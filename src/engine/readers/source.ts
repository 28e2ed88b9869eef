import type { DataType, Field } from '../../protocol/types.js';
import type { ReadOptions } from './options.js';

/** A file to read, on the local disk. */
export interface LocalFile {
  readonly path: string;
  /** Its name in messages. */
  readonly label: string;
  /** The text of each of the request's `fileColumns`. */
  readonly values: readonly (string | null)[];
}

export interface ReadRequest {
  readonly files: readonly LocalFile[];
  readonly options: ReadOptions;
  /** Columns whose value is the same throughout a file. They follow the files' own in the rows. */
  readonly fileColumns: readonly Field[];
  /** A column of one of these names is read as that type. */
  readonly known: readonly Field[];
  /** The columns of a file that has no header. */
  readonly positional?: readonly Field[];
}

/** One place where files hold text that stands for values: a CSV column, or a path into JSON. */
export interface TextColumn {
  readonly name: string;
  /** A VARCHAR of the source's rows, or with `isList` a VARCHAR[]. */
  readonly sql: string;
  readonly isList?: boolean;
  /** Absent if it is to be inferred. */
  readonly type?: DataType;
  /** Where in a file it has this text. */
  locate(file: LocalFile, text: string): Promise<{ readonly line: number } | undefined>;
}

/** How to get values from the text of a column. */
export interface Conversion {
  readonly type: DataType;
  readonly convert: (text: string) => string;
}

/** Text files, split into columns but not yet typed. */
export interface TextSource {
  readonly files: readonly LocalFile[];
  /** A query with the column `file`, a position in `files`, and `f0`, `f1`… for the file columns. */
  readonly rows: string;
  readonly columns: readonly TextColumn[];
  /** Between fields. Where it is no comma, a comma is more likely to mark decimals. */
  readonly separators: readonly string[];
  fields(
    conversionOf: (column: TextColumn) => Conversion,
  ): { name: string; type: DataType; sql: string }[];
}

/** The engine copies a list of per-file values for each vector of rows, so one read takes few files. */
const FILES_IN_ONE_READ = 256;

/** Splits items into runs that have the same key, and are short enough for one read. */
export function readGroups<T>(items: readonly T[], keyOf: (item: T) => string): T[][] {
  const open = new Map<string, T[]>();
  const groups: T[][] = [];
  for (const item of items) {
    const key = keyOf(item);
    if ((open.get(key)?.length ?? FILES_IN_ONE_READ) === FILES_IN_ONE_READ) {
      groups.push([]);
      open.set(key, groups.at(-1)!);
    }
    open.get(key)!.push(item);
  }
  return groups;
}

/** Each group, with how many items the groups before it hold. */
export function withOffsets<T>(groups: readonly T[][]): [group: T[], offset: number][] {
  let end = 0;
  return groups.map((group) => {
    end += group.length;
    return [group, end - group.length];
  });
}
