import { call } from '../engine/functions/registry.js';
import type { PerFileColumn } from '../engine/parquet/scan.js';
import type { AddFile } from '../protocol/actions.js';
import type { TableDefinition } from '../protocol/table-definition.js';
import { fieldsOf, findField, LONG, STRING, structOf, TIMESTAMP } from '../protocol/types.js';
import type { DataType } from '../protocol/types.js';
import { column, longLiteral, newAttribute, stringLiteral } from '../sql/expression.js';
import type { Attribute, Expression } from '../sql/expression.js';
import { nameOf, resolveLoggedPath, toLoggedPath } from '../storage/location.js';
import type { ReadOptions, RowAttributes } from './read-files.js';
import { rowTracking } from './row-tracking.js';

const FILE_FIELDS = {
  file_path: STRING,
  file_name: STRING,
  file_size: LONG,
  file_block_start: LONG,
  file_block_length: LONG,
  file_modification_time: TIMESTAMP,
  row_index: LONG,
};
const TRACKING_FIELDS = {
  row_id: LONG,
  base_row_id: LONG,
  default_row_commit_version: LONG,
  row_commit_version: LONG,
};

/** Until tracking is enabled, some files may have no row ids. */
function showsRowIds(table: TableDefinition): boolean {
  return (
    table.metadata.configuration['delta.enableRowTracking']?.toLowerCase() === 'true' &&
    rowTracking(table) !== undefined
  );
}

/** The hidden `_metadata` column. As in Spark, it takes more underscores if the name is in use. */
export function metadataAttribute(table: TableDefinition): Attribute {
  let name = '_metadata';
  while (findField(table.schema.fields, name)) name = `_${name}`;
  return newAttribute(
    name,
    structOf(fieldsOf({ ...FILE_FIELDS, ...(showsRowIds(table) && TRACKING_FIELDS) })),
  );
}

/** The value of the `_metadata` column, with what `readDataFiles` must read for it. */
export function metadataRead(
  { table, rowIndex }: RowAttributes,
  location: string,
  files: readonly AddFile[],
): { value: Expression; options: ReadOptions } {
  const perFile: PerFileColumn[] = [];
  const ofFile = (
    type: DataType,
    valueOf: (file: AddFile) => string | number | undefined,
  ): Expression => {
    const attribute = newAttribute('fact', type);
    perFile.push({ attribute, values: files.map((file) => valueOf(file)?.toString() ?? null) });
    return column(attribute);
  };
  const url = ({ path }: AddFile): string => toLoggedPath(resolveLoggedPath(location, path));
  const size = ofFile(LONG, (file) => file.size);
  const tracking = showsRowIds(table) ? rowTracking(table) : undefined;
  const members = {
    file_path: ofFile(STRING, url),
    file_name: ofFile(STRING, (file) => nameOf(url(file))),
    file_size: size,
    file_block_start: longLiteral(0),
    file_block_length: size,
    file_modification_time: ofFile(
      TIMESTAMP,
      (file) => new Date(file.modificationTime).toJSON() ?? undefined,
    ),
    row_index: column(rowIndex),
    ...(tracking && {
      row_id: column(tracking.rowId.attribute),
      base_row_id: ofFile(LONG, (file) => file.baseRowId),
      default_row_commit_version: ofFile(LONG, (file) => file.defaultRowCommitVersion),
      row_commit_version: column(tracking.commitVersion.attribute),
    }),
  };
  return {
    value: call(
      'named_struct',
      ...Object.entries(members).flatMap(([name, value]) => [stringLiteral(name), value]),
    ),
    options: { perFile, tracking },
  };
}
