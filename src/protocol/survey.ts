// What a survey of a table finds, as plain JSON. It imports nothing, so that a web page can share it.

/** A column, a field of a struct, or the element, key or value of a collection. */
export interface SchemaNode {
  readonly name: string;
  /** A nested type has only its kind here, and the rest in `children`. */
  readonly type: string;
  readonly comment?: string;
  /** Such as NOT NULL, a default or a generation expression, as SQL. */
  readonly rules: readonly string[];
  readonly children: readonly SchemaNode[];
}

export interface SchemaChange {
  readonly column: string;
  /** Absent for a column that was added. */
  readonly before?: string;
  /** Absent for a column that was dropped. */
  readonly after?: string;
}

export interface Totals {
  readonly files: number;
  readonly bytes: number;
  /** Live rows. Null unless every file's statistics say. */
  readonly rows: number | null;
}

/** What the log says of a column. Each figure is null unless every file has it. */
export interface ColumnStatistics {
  readonly path: readonly string[];
  readonly type: string;
  readonly min: string | null;
  readonly max: string | null;
  readonly nulls: number | null;
}

export interface FileRange {
  readonly min: string;
  readonly max: string;
  /** Where the bounds lie among those of all files, from 0 to 1. */
  readonly start: number;
  readonly end: number;
}

export interface ListedFile {
  readonly path: string;
  /** A value for each partition column. */
  readonly partition: readonly (string | null)[];
  readonly bytes: number | null;
  /** When it was written, or removed, in milliseconds since the epoch. */
  readonly time: number | null;
  readonly rows: number | null;
  /** Rows hidden by a deletion vector. */
  readonly deletedRows: number | null;
  readonly range?: FileRange;
  readonly skippedBy: 'partition' | 'statistics' | null;
}

export interface PartitionTotals extends Totals {
  readonly values: readonly (string | null)[];
}

export interface Page<T> {
  /** How many there are on all pages together. */
  readonly total: number;
  readonly items: readonly T[];
}

export interface FilePage extends Page<ListedFile> {
  /** Of the files chosen, before `show` narrows them. */
  readonly skipping?: {
    readonly read: number;
    readonly byPartition: number;
    readonly byStatistics: number;
    readonly bytesRead: number;
    readonly bytes: number;
  };
}

export interface Advice {
  readonly title: string;
  readonly detail: string;
  readonly remedy?: 'optimize' | 'purge' | 'vacuum';
}

export interface FileLayout extends Totals {
  readonly partitions: number;
  readonly removedFiles: number;
  readonly filesWithVectors: number;
  readonly deletedRows: number;
  /** Files of at least `from` bytes, and fewer than the next entry's. */
  readonly histogram: readonly { readonly from: number; readonly files: number }[];
  readonly advice: readonly Advice[];
}

/** Parallel lists, with an entry for each version. */
export interface Growth {
  readonly versions: number[];
  readonly times: number[];
  readonly rows: (number | null)[];
  readonly bytes: number[];
}

export interface CommitSummary {
  readonly version: number;
  readonly timestamp: string;
  readonly operation: string | null;
  readonly operationParameters: Readonly<Record<string, string | null>> | null;
  readonly operationMetrics: Readonly<Record<string, string | null>> | null;
  readonly userName: string | null;
  readonly userMetadata: string | null;
  readonly engineInfo: string | null;
  readonly hasCheckpoint: boolean;
}

export interface LoggedAction {
  readonly kind: string;
  readonly subject?: string;
  readonly bytes?: number;
  readonly rows?: number;
  /** Its line of the commit, indented. */
  readonly json: string;
}

export interface CommitActions extends Page<LoggedAction> {
  readonly counts: Readonly<Record<string, number>>;
}
