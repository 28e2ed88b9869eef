import type { Job } from '../engine/job.js';
import { withEstimate } from '../engine/row-estimate.js';
import type { Transaction } from '../log/transaction.js';
import type { AddFile } from '../protocol/actions.js';
import { liveRowCount } from '../protocol/statistics.js';
import { columnsOf } from '../sql/analyzer/scope.js';
import type { Relation } from '../sql/analyzer/scope.js';
import { collatedColumns } from '../sql/collations.js';
import type { CollatedColumn, CollatedSource } from '../sql/collations.js';
import { column, literal } from '../sql/expression.js';
import type { Attribute, Expression } from '../sql/expression.js';
import { extend } from '../sql/plan.js';
import type { OpenedScan, ScanRequest } from '../sql/plan.js';
import { isLocal } from '../storage/location.js';
import { metadataAttribute, metadataRead } from './metadata-column.js';
import { readDataFiles, rowAttributes } from './read-files.js';
import type { RowAttributes } from './read-files.js';
import { planSkipping } from './skipping.js';
import type { SkippingPlan } from './skipping.js';

/** The first files that are sure to hold this many rows between them. */
function enoughFor(rows: number, files: readonly AddFile[]): readonly AddFile[] {
  let count = 0;
  for (let found = 0; found < rows && count < files.length;)
    found += liveRowCount(files[count++]!) ?? 0;
  return files.slice(0, count);
}

/** For a file with no statistics. */
const TYPICAL_ROW_BYTES = 50;

function likelyRowCount(files: readonly AddFile[]): number {
  return files.reduce(
    (sum, file) => sum + (liveRowCount(file) ?? file.size / TYPICAL_ROW_BYTES),
    0,
  );
}

/** A table in a query. It picks its files once the query's filters are known. */
export class TableScan implements CollatedSource {
  readonly attributes: RowAttributes;
  readonly metadata: Attribute;
  readonly collated: ReadonlyMap<number, CollatedColumn>;

  constructor(
    private readonly job: Job,
    readonly transaction: Transaction,
    readonly label: string,
  ) {
    const { table } = transaction.snapshot;
    this.attributes = rowAttributes(table);
    this.metadata = metadataAttribute(table);
    this.collated = collatedColumns(table.schema.fields, this.attributes.columns);
  }

  /** The files that a request needs. */
  async choose({
    filters,
    matchesWanted,
  }: ScanRequest): Promise<SkippingPlan & { files: readonly AddFile[] }> {
    const skipping = planSkipping(this.attributes, filters, { advisory: true });
    // If every row of a file that passes is a match, and only then, the log can count matches.
    const isLimited = matchesWanted !== undefined && skipping.dataFilters.length === 0;
    const files = await this.transaction.readFiles(this.job, skipping.filter);
    return { ...skipping, files: isLimited ? enoughFor(matchesWanted, files) : files };
  }

  /** The engine rules out one local file by its footer sooner than a look at the log could. */
  private async loneFile({ filters }: ScanRequest): Promise<AddFile[] | undefined> {
    const { snapshot } = this.transaction;
    if (
      filters.length === 0 ||
      !isLocal(snapshot.location) ||
      snapshot.table.partitionFields.length > 0
    )
      return undefined;
    if ((await snapshot.knownSize())?.count !== 1) return undefined;
    const files = await snapshot.files(this.job);
    this.transaction.recordRead(
      planSkipping(this.attributes, filters, { advisory: true }).filter,
      files,
    );
    return files;
  }

  async open(request: ScanRequest): Promise<OpenedScan> {
    const { job, attributes, metadata } = this;
    const { snapshot } = this.transaction;
    const { needed } = request;
    const files = (await this.loneFile(request)) ?? (await this.choose(request)).files;
    const read = needed.has(metadata.id)
      ? metadataRead(attributes, snapshot.location, files)
      : undefined;
    const rows = await readDataFiles(job, snapshot, files, attributes, {
      needed,
      parts: request.parts,
      conditions: request.filters,
      ...read?.options,
    });
    return {
      plan: extend(request.isJoined ? withEstimate(rows, likelyRowCount(files)) : rows, [
        { attribute: metadata, expression: read?.value ?? literal(null, metadata.type) },
      ]),
    };
  }

  /** The test for the files whose rows pass some conditions, if each file's rows all pass or all fail. */
  private exactSkipping(conditions: readonly Expression[]): SkippingPlan | undefined {
    if (conditions.length > 0 && this.collated.size > 0) return undefined;
    const skipping = planSkipping(this.attributes, conditions);
    return skipping.dataFilters.length === 0 ? skipping : undefined;
  }

  /** The files whose rows are just those that pass the conditions, if the log alone can say. */
  async filesMatchingWholly(conditions: readonly Expression[]): Promise<AddFile[] | undefined> {
    const skipping = this.exactSkipping(conditions);
    return skipping && this.transaction.readFiles(this.job, skipping.filter);
  }

  /** How many rows pass the conditions, if the log alone can say exactly. */
  async count(conditions: readonly Expression[]): Promise<number | undefined> {
    const skipping = this.exactSkipping(conditions);
    if (!skipping) return undefined;
    const { filter } = skipping;
    if (!filter) {
      this.transaction.recordRead(undefined);
      return (await this.transaction.snapshot.totals(this.job)).rows;
    }
    const counts = (await this.transaction.readFiles(this.job, filter)).map(liveRowCount);
    return counts.every((count) => count !== undefined)
      ? counts.reduce((sum, count) => sum + count, 0)
      : undefined;
  }
}

export function tableRelation(
  job: Job,
  transaction: Transaction,
  name: readonly string[],
): Relation {
  const source = new TableScan(job, transaction, name.join('.'));
  const { attributes, metadata } = source;
  return {
    plan: { kind: 'scan', source, output: [...attributes.columns, metadata] },
    columns: [
      ...columnsOf(attributes.columns, name),
      { name: metadata.name, value: column(metadata), qualifier: name, hidden: true },
    ],
  };
}
