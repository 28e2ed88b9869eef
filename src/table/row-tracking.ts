import { call } from '../engine/functions/registry.js';
import type { PerFileColumn, StoredColumn } from '../engine/parquet/scan.js';
import type { AddFile } from '../protocol/actions.js';
import { supportsFeature } from '../protocol/features.js';
import type { TableDefinition } from '../protocol/table-definition.js';
import { field, LONG } from '../protocol/types.js';
import type { Field } from '../protocol/types.js';
import { column, newAttribute } from '../sql/expression.js';
import type { Attribute, Expression } from '../sql/expression.js';

/** A value that a row keeps for life. It is implied by the row's place, until a rewrite stores it. */
export interface TrackedColumn {
  /** The BIGINT under which `readDataFiles` gives it. */
  readonly attribute: Attribute;
  /** The hidden column of data files in which a rewrite must store it, if the table names one. */
  readonly field?: Field;
}

export interface RowTracking {
  readonly rowId: TrackedColumn;
  /** The version that last changed the row. A rewrite stores NULL for a row that it changes. */
  readonly commitVersion: TrackedColumn;
}

/** Undefined unless the table's writers assign row ids. */
export function rowTracking({ protocol, metadata }: TableDefinition): RowTracking | undefined {
  if (!supportsFeature(protocol, 'rowTracking')) return undefined;
  const tracked = (name: string, property: string): TrackedColumn => {
    const stored = metadata.configuration[`delta.rowTracking.${property}`];
    return { attribute: newAttribute(name, LONG), field: stored ? field(stored, LONG) : undefined };
  };
  return {
    rowId: tracked('row_id', 'materializedRowIdColumnName'),
    commitVersion: tracked('row_commit_version', 'materializedRowCommitVersionColumnName'),
  };
}

export type TrackedFile = Pick<AddFile, 'baseRowId' | 'defaultRowCommitVersion'>;

/** How to work out a tracked column from what a file stores and what the log says of the file. */
export interface TrackedRead {
  readonly attribute: Attribute;
  readonly stored: readonly StoredColumn[];
  readonly logged: PerFileColumn;
  readonly expression: Expression;
}

export function trackedReads(
  { rowId, commitVersion }: RowTracking,
  files: readonly TrackedFile[],
  rowIndex: Attribute,
): TrackedRead[] {
  const read = (
    { attribute, field }: TrackedColumn,
    member: keyof TrackedFile,
    implied: (logged: Expression) => Expression,
  ): TrackedRead => {
    const stored = field ? [{ attribute: newAttribute('stored', LONG), field }] : [];
    const logged = {
      attribute: newAttribute(member, LONG),
      values: files.map((file) => file[member]?.toString() ?? null),
    };
    const expression = call(
      'coalesce',
      ...stored.map((each) => column(each.attribute)),
      implied(column(logged.attribute)),
    );
    return { attribute, stored, logged, expression };
  };
  return [
    read(rowId, 'baseRowId', (base) => call('+', base, column(rowIndex))),
    read(commitVersion, 'defaultRowCommitVersion', (version) => version),
  ];
}
