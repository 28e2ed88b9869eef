import { SiltError } from '../errors.js';
import type { AddFile, Metadata, Protocol } from './actions.js';
import { supportsFeature } from './features.js';
import { parseSchema } from './schema.js';
import { findField } from './types.js';
import type { Field, StructType } from './types.js';

export type ColumnMappingMode = 'none' | 'name' | 'id';

export const PHYSICAL_NAME_KEY = 'delta.columnMapping.physicalName';
export const COLUMN_ID_KEY = 'delta.columnMapping.id';

/** A table's protocol and metadata, with what follows from them. */
export class TableDefinition {
  readonly schema: StructType;
  readonly columnMapping: ColumnMappingMode;
  readonly partitionFields: readonly Field[];
  /** The columns that data files hold. */
  readonly dataFields: readonly Field[];

  constructor(
    readonly protocol: Protocol,
    readonly metadata: Metadata,
  ) {
    this.schema = parseSchema(metadata.schemaString);
    const mode = metadata.configuration['delta.columnMapping.mode']?.toLowerCase();
    const mapped = (mode === 'name' || mode === 'id') && supportsFeature(protocol, 'columnMapping');
    this.columnMapping = mapped ? mode : 'none';
    this.partitionFields = metadata.partitionColumns.map((name) => {
      const found = findField(this.schema.fields, name);
      if (found) return found;
      throw new SiltError(
        'DELTA_PARTITION_COLUMN_NOT_FOUND',
        `The partition column ${name} is not in the table's schema.`,
      );
    });
    this.dataFields = this.schema.fields.filter((column) => !this.partitionFields.includes(column));
  }

  /** The name of a field in data files, statistics and partition values. */
  physicalName(column: Field): string {
    const name = this.columnMapping === 'none' ? undefined : column.metadata[PHYSICAL_NAME_KEY];
    return typeof name === 'string' ? name : column.name;
  }

  /** A file's value for a partition column, as text. An empty one is NULL. */
  partitionValue(
    { partitionValues }: Pick<AddFile, 'partitionValues'>,
    column: Field,
  ): string | null {
    const text = partitionValues[this.physicalName(column)];
    return typeof text === 'string' && text !== '' ? text : null;
  }

  /** Whether older files may hold a column, and log its bounds, in a narrower type. */
  get mayBeWidened(): boolean {
    return supportsFeature(this.protocol, 'typeWidening');
  }

  fieldId(column: Field): number | undefined {
    const id = this.columnMapping === 'none' ? undefined : column.metadata[COLUMN_ID_KEY];
    return typeof id === 'number' ? id : undefined;
  }
}
