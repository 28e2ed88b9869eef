import type { StringMap } from '../../protocol/actions.js';
import type { Constraint } from '../../protocol/constraints.js';
import type { DataType, Field } from '../../protocol/types.js';

/** A column, then struct fields; `element`, `key` and `value` step into arrays and maps. */
export type ColumnPath = readonly string[];

export type ColumnPosition = 'first' | { readonly after: string };

export interface NewColumn {
  /** The struct that gets it. Empty for the table itself. */
  readonly parent: ColumnPath;
  readonly field: Field;
  /** By default, last. */
  readonly position?: ColumnPosition;
}

/** What is left out stays as it is. */
export interface ColumnAlteration {
  readonly path: ColumnPath;
  readonly type?: DataType;
  readonly nullable?: boolean;
  /** Null removes it. */
  readonly comment?: string | null;
  /** Spark SQL. Null removes it. */
  readonly default?: string | null;
  readonly position?: ColumnPosition;
  readonly syncIdentity?: boolean;
}

/** One ALTER TABLE. */
export type Alteration =
  | { readonly action: 'addColumns'; readonly columns: readonly NewColumn[] }
  | { readonly action: 'alterColumns'; readonly columns: readonly ColumnAlteration[] }
  | { readonly action: 'renameColumn'; readonly path: ColumnPath; readonly name: string }
  | {
      readonly action: 'dropColumns';
      readonly paths: readonly ColumnPath[];
      readonly ifExists?: boolean;
    }
  | { readonly action: 'replaceColumns'; readonly columns: readonly Field[] }
  | { readonly action: 'setProperties'; readonly properties: StringMap }
  | { readonly action: 'unsetProperties'; readonly keys: readonly string[] }
  | { readonly action: 'comment'; readonly comment: string | null }
  | { readonly action: 'addConstraint'; readonly constraint: Constraint }
  | { readonly action: 'dropConstraint'; readonly name: string; readonly ifExists?: boolean }
  | { readonly action: 'clusterBy'; readonly columns: readonly ColumnPath[] }
  | { readonly action: 'dropFeature'; readonly name: string; readonly truncateHistory?: boolean };
