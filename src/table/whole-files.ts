import type { StagedFile } from '../engine/parquet/splice.js';
import type { TableDefinition } from '../protocol/table-definition.js';
import type { Attribute } from '../sql/expression.js';
import type { Plan, ScanSource } from '../sql/plan.js';

/** Data files that were written for a table, and have yet to join it. */
interface StagedRows {
  readonly table: TableDefinition;
  readonly files: readonly StagedFile[];
}

const PARQUET_PATHS = new WeakMap<ScanSource, readonly string[]>();
const STAGED_ROWS = new WeakMap<ScanSource, StagedRows>();

/** Notes that a scan gives every row of these local Parquet files, whose columns keep their names. */
export function noteWholeFiles(source: ScanSource, paths: readonly string[]): void {
  PARQUET_PATHS.set(source, paths);
}

/** Notes that a scan gives every row of these files. */
export function noteStagedFiles(source: ScanSource, staged: StagedRows): void {
  STAGED_ROWS.set(source, staged);
}

/** What is below a plan's projections, and the plan's columns as its own, unless one of them is computed. */
function unprojected(rows: Plan): { plan: Plan; columns: readonly Attribute[] } | undefined {
  let [plan, columns] = [rows, rows.output];
  for (; plan.kind === 'project'; plan = plan.input) {
    const values = new Map(plan.items.map(({ attribute, expression }) => [attribute, expression]));
    columns = columns.flatMap((attribute) => {
      const value = values.get(attribute);
      return value?.kind === 'column' ? value.attribute : [];
    });
  }
  return columns.length === rows.output.length ? { plan, columns } : undefined;
}

/** The scan of which `rows` is every row, if its columns are the scan's of these names, unchanged. */
function wholeScan(rows: Plan, names: readonly string[]): ScanSource | undefined {
  const { plan, columns = [] } = unprojected(rows) ?? {};
  const isUnchanged =
    columns.length === names.length && names.every((name, index) => columns[index]!.name === name);
  return plan?.kind === 'scan' && isUnchanged ? plan.source : undefined;
}

export function wholeFilesIn(rows: Plan, names: readonly string[]): readonly string[] | undefined {
  const source = wholeScan(rows, names);
  return source && PARQUET_PATHS.get(source);
}

/** The files that hold just these rows as `table` stores them, if no NOT NULL column has a NULL there. */
export function stagedFilesIn(
  rows: Plan,
  table: TableDefinition,
): readonly StagedFile[] | undefined {
  const { fields } = table.schema;
  const source = wholeScan(
    rows,
    fields.map(({ name }) => name),
  );
  const staged = source && STAGED_ROWS.get(source);
  if (staged?.table !== table) return undefined;
  const required = fields.filter(({ nullable }) => !nullable);
  const hasNoNull = (file: StagedFile): boolean =>
    required.every((field) => file.summaryOf([table.physicalName(field)])?.nullCount === 0);
  return staged.files.every(hasNoNull) ? staged.files : undefined;
}
