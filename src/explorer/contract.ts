// The HTTP API, for both the server and the page: each call is a POST of JSON to /api/NAME.
import * as v from 'valibot';
import type {
  CatalogChild,
  Lineage,
  ScriptAnswer,
  TableOverview,
  TextResult,
  ViewOverview,
} from '../api/served/shapes.js';
import type {
  ColumnStatistics,
  CommitActions,
  CommitSummary,
  FileLayout,
  FilePage,
  Growth,
  Page,
  PartitionTotals,
  SchemaChange,
} from '../protocol/survey.js';

const MAX_PAGE = 500;

const whole = v.pipe(v.number(), v.safeInteger(), v.minValue(0));
const limit = v.pipe(whole, v.minValue(1), v.maxValue(MAX_PAGE));
const table = v.pipe(v.array(v.string()), v.length(3));
const atVersion = { table, version: v.optional(whole) };
const filePaging = { ...atVersion, removed: v.optional(v.boolean()), offset: whole, limit };

export const REQUESTS = {
  about: v.object({}),
  children: v.object({ parent: v.pipe(v.array(v.string()), v.maxLength(2)) }),
  overview: v.object(atVersion),
  statistics: v.object(atVersion),
  layout: v.object(atVersion),
  reclaimable: v.object({ table }),
  partitions: v.object(filePaging),
  files: v.object({
    ...filePaging,
    partition: v.optional(v.array(v.nullable(v.string()))),
    column: v.optional(v.string()),
    where: v.optional(v.string()),
    show: v.optional(v.picklist(['read', 'skipped'])),
    order: v.optional(v.picklist(['partition', 'size', 'time', 'range'])),
  }),
  commits: v.object({ ...atVersion, limit }),
  actions: v.object({ table, version: whole, kind: v.optional(v.string()), offset: whole, limit }),
  growth: v.object({ table }),
  schemaChanges: v.object({ table, from: whole, to: whole }),
  lineage: v.object({ table }),
  query: v.object({ sql: v.string() }),
  run: v.object({ sql: v.string(), confirmed: v.optional(v.boolean()) }),
  plan: v.object({ sql: v.string() }),
  download: v.object({ sql: v.string() }),
};

/** An upload's body is the file, so these are its query parameters. With no table it gives a preview. */
export const UPLOAD = v.object({
  fileName: v.string(),
  create: v.optional(v.pipe(v.string(), v.parseJson(), table)),
  append: v.optional(v.pipe(v.string(), v.parseJson(), table)),
});

export type Call = keyof typeof REQUESTS;
export type RequestOf<C extends Call> = v.InferOutput<(typeof REQUESTS)[C]>;

export interface Answers {
  about: {
    readonly location: string;
    readonly writable: boolean;
    readonly onlyTable?: readonly string[];
    readonly functionNames: readonly string[];
  };
  children: readonly CatalogChild[];
  overview: TableOverview | ViewOverview;
  statistics: Page<ColumnStatistics>;
  layout: FileLayout;
  reclaimable: { readonly files: number; readonly bytes: number };
  partitions: Page<PartitionTotals>;
  files: FilePage;
  commits: readonly CommitSummary[];
  actions: CommitActions;
  growth: Growth;
  schemaChanges: readonly SchemaChange[];
  lineage: Lineage;
  query: TextResult;
  run: ScriptAnswer;
  plan: string;
  download: Blob;
}

/** The body of every answer that is not a success. */
export interface Failure {
  readonly code: string;
  readonly message: string;
  readonly position?: { readonly line: number; readonly column: number };
}
