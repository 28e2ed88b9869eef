import type { FileFact } from '../../engine/file-filter.js';
import { keepFileListing } from '../../engine/file-listing.js';
import type { FileListing } from '../../engine/file-listing.js';
import { pageOfFiles } from '../../engine/file-pages.js';
import type { FileChoice, FilePageQuery } from '../../engine/file-pages.js';
import { measureLayout, pageOfPartitions, totalColumns } from '../../engine/file-totals.js';
import type { ColumnFacts } from '../../engine/file-totals.js';
import type { Job } from '../../engine/job.js';
import { SiltError } from '../../errors.js';
import type { Snapshot } from '../../log/snapshot.js';
import { hasBounds } from '../../protocol/statistics.js';
import type {
  ColumnStatistics,
  FileLayout,
  FilePage,
  Page,
  PartitionTotals,
} from '../../protocol/survey.js';
import type { TableDefinition } from '../../protocol/table-definition.js';
import { LONG, typeName } from '../../protocol/types.js';
import type { DataType, Field } from '../../protocol/types.js';
import { columnsOf, Scope } from '../../sql/analyzer/scope.js';
import { describeName } from '../../sql/describe.js';
import { newAttribute } from '../../sql/expression.js';
import type { ExpressionSyntax } from '../../sql/syntax.js';
import type { OperationContext } from '../../table/context.js';
import { rowAttributes } from '../../table/read-files.js';
import { planSkipping } from '../../table/skipping.js';
import { adviceFor, SMALL_FILE_BYTES } from './advice.js';

const MAX_COLUMNS = 200;

function listingOf(job: Job, snapshot: Snapshot): Promise<FileListing> {
  const { table } = snapshot;
  return snapshot.withFiles(job, ({ lazy, tail }) =>
    keepFileListing(job, {
      owner: snapshot,
      partitionColumns: table.partitionFields.map((field) => table.physicalName(field)),
      tail: () => tail.actions(),
      withCheckpoint: lazy && ((use) => lazy.read(job, use)),
    }),
  );
}

interface BoundedColumn {
  /** Its name in SQL. */
  readonly name: string;
  readonly path: readonly string[];
  readonly type: DataType;
  readonly facts: ColumnFacts;
}

/** The columns, and the fields of structs, for which a log can hold bounds. */
export function boundedColumns(
  table: TableDefinition,
  parents: readonly Field[] = [],
): BoundedColumn[] {
  const parent = parents.at(-1)?.type ?? table.schema;
  return (parent.kind === 'struct' ? parent.fields : []).flatMap((field): BoundedColumn[] => {
    const { type } = field;
    const fields = [...parents, field];
    const path = fields.map(({ name }) => name);
    const column = { name: describeName(path), path, type };
    if (table.partitionFields.includes(field) && type.kind !== 'binary') {
      const value = {
        kind: 'partition',
        attribute: newAttribute(field.name, type),
        name: table.physicalName(field),
      } as const;
      return [{ ...column, facts: [value, value] }];
    }
    if (!hasBounds(type)) return boundedColumns(table, fields);
    const statistic = (name: string, as: DataType): FileFact => ({
      kind: 'statistic',
      attribute: newAttribute(name, as),
      path: [name, ...fields.map((each) => table.physicalName(each))],
    });
    return [
      {
        ...column,
        facts: [
          statistic('minValues', type),
          statistic('maxValues', type),
          statistic('nullCount', LONG),
        ],
      },
    ];
  });
}

function boundsOf(table: TableDefinition, name: string): FilePageQuery['bounds'] {
  const found = boundedColumns(table).find((column) => column.name === name);
  if (found) return [found.facts[0], found.facts[1]];
  throw new SiltError(
    'UNRESOLVED_COLUMN.WITHOUT_SUGGESTION',
    `This version has no column ${name} with a minimum and a maximum.`,
  );
}

async function testsFor(
  { analyzer }: OperationContext,
  table: TableDefinition,
  where: ExpressionSyntax,
): Promise<FilePageQuery['tests']> {
  const attributes = rowAttributes(table);
  const condition = await analyzer.condition(
    where,
    'WHERE',
    new Scope(columnsOf(attributes.columns)),
  );
  const { filter, partitionFilters } = planSkipping(attributes, [condition], { advisory: true });
  return {
    whole: filter,
    partitions: planSkipping(attributes, partitionFilters, { advisory: true }).filter,
  };
}

export interface FileRequest extends FileChoice {
  /** The column whose range each file gives. */
  readonly column?: string;
  /** Each file says whether a query with this condition skips it. */
  readonly where?: ExpressionSyntax;
}

export async function listFiles(
  context: OperationContext,
  snapshot: Snapshot,
  { column, where, ...choice }: FileRequest,
): Promise<FilePage> {
  const { table } = snapshot;
  return pageOfFiles(context.job, await listingOf(context.job, snapshot), {
    ...choice,
    bounds: column === undefined ? undefined : boundsOf(table, column),
    tests: where && (await testsFor(context, table, where)),
  });
}

export async function listPartitions(
  job: Job,
  snapshot: Snapshot,
  choice: FileChoice,
): Promise<Page<PartitionTotals>> {
  return pageOfPartitions(job, await listingOf(job, snapshot), choice);
}

export async function fileLayout(job: Job, snapshot: Snapshot): Promise<FileLayout> {
  const layout = await measureLayout(job, await listingOf(job, snapshot), SMALL_FILE_BYTES);
  return { ...layout, advice: adviceFor(layout) };
}

/** Taken from the log alone, so they also cover rows that a deletion vector hides. */
export async function columnStatistics(
  job: Job,
  snapshot: Snapshot,
): Promise<Page<ColumnStatistics>> {
  const all = boundedColumns(snapshot.table);
  const columns = all.slice(0, MAX_COLUMNS);
  const totals = await totalColumns(
    job,
    await listingOf(job, snapshot),
    columns.map(({ facts }) => facts),
  );
  return {
    total: all.length,
    items: columns.map(({ path, type }, index) => ({
      path,
      type: typeName(type),
      ...totals[index]!,
    })),
  };
}
