import type { Plan, ScanSource } from '../sql/plan.js';

const PARQUET_PATHS = new WeakMap<ScanSource, readonly string[]>();

/** Notes that a scan gives every row of these local Parquet files, whose columns keep their names. */
export function noteWholeFiles(source: ScanSource, paths: readonly string[]): void {
  PARQUET_PATHS.set(source, paths);
}

/** The Parquet files of which `rows` is every row, if its columns are theirs of these names, unchanged. */
export function wholeFilesIn(rows: Plan, names: readonly string[]): readonly string[] | undefined {
  let [plan, attributes] = [rows, rows.output];
  for (; plan.kind === 'project'; plan = plan.input) {
    const values = new Map(plan.items.map(({ attribute, expression }) => [attribute, expression]));
    attributes = attributes.flatMap((attribute) => {
      const value = values.get(attribute);
      return value?.kind === 'column' ? value.attribute : [];
    });
  }
  const isUnchanged =
    rows.output.length === names.length &&
    names.every((name, index) => attributes[index]?.name === name);
  return plan.kind === 'scan' && isUnchanged ? PARQUET_PATHS.get(plan.source) : undefined;
}
