import { call } from '../engine/functions/registry.js';
import type { Job } from '../engine/job.js';
import type { Snapshot } from '../log/snapshot.js';
import { hasBounds } from '../protocol/statistics.js';
import type { ColumnSummary, IndexedColumn } from '../protocol/statistics.js';
import type { TableDefinition } from '../protocol/table-definition.js';
import { attributesIn, column, fieldOf, intLiteral } from '../sql/expression.js';
import type { Expression } from '../sql/expression.js';
import { aggregate, named, passThrough } from '../sql/plan.js';
import { readDataFiles, rowAttributes } from './read-files.js';
import type { DataFile, RowAttributes } from './read-files.js';

export interface Measurement {
  readonly rowCount: number;
  /** By `pathKey`. */
  readonly summaries: ReadonlyMap<string, ColumnSummary>;
}

export function pathKey(physicalPath: readonly string[]): string {
  return JSON.stringify(physicalPath);
}

/** The value of a column or of a field inside one, by its exact names. */
export function valueAt(
  { columns }: RowAttributes,
  [top, ...inner]: readonly string[],
): Expression {
  return inner.reduce<Expression>(
    (value, step) =>
      fieldOf(
        value,
        value.type.kind === 'struct'
          ? value.type.fields.findIndex(({ name }) => name === step)
          : -1,
      ),
    column(columns.find(({ name }) => name === top)!),
  );
}

/** Reads files to learn what their writers did not say. The result has an entry for each file. */
export async function measureFiles(
  job: Job,
  folder: Pick<Snapshot, 'storage' | 'location'>,
  table: TableDefinition,
  files: readonly DataFile[],
  columns: readonly IndexedColumn[],
): Promise<Measurement[]> {
  const attributes = rowAttributes(table);
  const values = columns.map(({ logicalPath }) => valueAt(attributes, logicalPath));
  const needed = new Set(values.flatMap(attributesIn).map(({ id }) => id));
  const aggregates = [
    call('count', intLiteral(1)),
    ...values.flatMap((value) =>
      (hasBounds(value.type) ? ['count', 'min', 'max'] : ['count']).map((name) =>
        call(name, value),
      ),
    ),
  ];
  const rows = await readDataFiles(job, folder, files, attributes, { needed });
  const plan = aggregate(
    rows,
    [passThrough(attributes.fileIndex)],
    aggregates.map((each) => named('value', each)),
  );
  const measurements = files.map((): Measurement => ({ rowCount: 0, summaries: new Map() }));
  for (const row of (await job.rows(plan)) as (string | number | bigint | null)[][]) {
    const cells = row.values();
    const next = (): string | undefined => cells.next().value?.toString();
    const [index, rowCount] = [Number(next()), Number(next())];
    const summaries = columns.map(({ physicalPath, type }): [string, ColumnSummary] => [
      pathKey(physicalPath),
      {
        nullCount: rowCount - Number(next()),
        ...(hasBounds(type) && { min: next(), max: next() }),
      },
    ]);
    measurements[index] = { rowCount, summaries: new Map(summaries) };
  }
  return measurements;
}
