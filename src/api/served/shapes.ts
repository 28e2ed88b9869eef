// What a served lake answers, as plain JSON that a web page can share.
import type { SchemaNode, Totals } from '../../protocol/survey.js';

export interface CatalogChild {
  readonly name: string;
  readonly kind: 'catalog' | 'schema' | 'table' | 'view';
  /** Why it cannot be listed. */
  readonly problem?: string;
}

export interface ViewOverview {
  readonly kind: 'view';
  readonly comment?: string;
  readonly query: string;
}

export interface TableOverview extends Totals {
  readonly kind: 'table';
  readonly comment?: string;
  readonly version: number;
  readonly latestVersion: number;
  readonly id: string;
  readonly location: string;
  readonly isManaged: boolean;
  readonly createdAt: string | null;
  readonly modifiedAt: string;
  readonly schema: readonly SchemaNode[];
  readonly constraints: readonly {
    readonly name: string;
    readonly condition: string;
    readonly onViolation: 'fail' | 'drop' | 'count';
  }[];
  readonly partitionColumns: readonly string[];
  readonly clusteringColumns: readonly string[];
  /** Those of which a file can give its range. */
  readonly boundedColumns: readonly string[];
  readonly properties: Readonly<Record<string, string>>;
  readonly readerVersion: number;
  readonly writerVersion: number;
  readonly features: readonly string[];
  readonly publishing: Publishing;
}

export interface Publishing {
  readonly mode: 'AUTO' | 'PAUSED';
  readonly heldVersions: number;
  /** The last version that other engines see. */
  readonly publishedVersion: number;
}

/** The first rows of a result, with each value as text. */
export interface TextResult {
  readonly columns: readonly { readonly name: string; readonly type: string }[];
  readonly rows: readonly (readonly (string | null)[])[];
  readonly isTruncated: boolean;
}

/** What one statement would do to the tables as they are now. */
export interface ChangePreview {
  readonly statement: string;
  readonly summary: string;
  readonly isDestructive: boolean;
  readonly figures: readonly {
    readonly label: string;
    readonly value: number;
    readonly isBytes?: boolean;
  }[];
  /** The first few of the files that would be deleted. */
  readonly files?: readonly string[];
}

export type ScriptAnswer =
  | { readonly result: TextResult; readonly changed: boolean }
  /** Nothing ran: the script changes something, and has not been confirmed. */
  | { readonly previews: readonly ChangePreview[] };

export interface Lineage {
  readonly nodes: readonly {
    readonly id: string;
    readonly isFiles: boolean;
    /** Absent unless it is served. */
    readonly name?: readonly string[];
  }[];
  readonly edges: readonly {
    readonly source: string;
    readonly target: string;
    readonly operation: string;
  }[];
}
