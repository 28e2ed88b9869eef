import type { RecordBatch } from 'apache-arrow';
import { call } from '../engine/functions/registry.js';
import { Job } from '../engine/job.js';
import { bySchema } from '../engine/parquet/footer.js';
import type { Footer } from '../engine/parquet/footer.js';
import { hasOwnLayout } from '../engine/parquet/own-schema.js';
import { arrowColumn, batchesIn, partPicker } from '../engine/parquet/read-arrow.js';
import type { ArrowColumn, ArrowFile } from '../engine/parquet/read-arrow.js';
import type { ArrowBatches } from '../engine/values/arrow-schema.js';
import { physicalConverter } from '../engine/values/physical.js';
import type { Physical } from '../engine/values/physical.js';
import { queriedBatches } from '../engine/values/to-arrow.js';
import type { AddFile } from '../protocol/actions.js';
import { isIntegral, sameName } from '../protocol/types.js';
import type { DataType, Field } from '../protocol/types.js';
import { column, intLiteral, longLiteral } from '../sql/expression.js';
import { filter, named, project } from '../sql/plan.js';
import type { Plan } from '../sql/plan.js';
import { PARALLEL_REQUESTS } from '../storage/concurrency.js';
import { batchesOf } from './batches.js';
import { hiddenRows } from './deletion-vectors.js';
import { plainScan } from './plain-scan.js';
import type { PlainScan } from './plain-scan.js';
import { columnChoice, padded, readDataFiles } from './read-files.js';
import { readFooters, requiredIds } from './splicer.js';
import { physicalFields, totalRows } from './write-files.js';

/** The engine reads many smaller files sooner. */
const MIN_FILE_ROWS = 1000;
/** Remote files of up to this size are fetched together. */
const FETCHED_BYTES = 256 << 20;

/** Undefined if it is not plainly spelled. */
function partitionValue(text: string | null, type: DataType): Physical | undefined {
  if (text === null || type.kind === 'string') return text;
  if (type.kind === 'boolean') return text === 'true' || (text === 'false' ? false : undefined);
  if (type.kind === 'timestamp_ntz' && /:.*[Z+-]/.test(text)) return undefined;
  return physicalConverter(
    type,
    '',
  )(isIntegral(type) && /^-?\d+$/.test(text) ? BigInt(text) : text);
}

/** Where the rows that have not been given start. */
interface Place {
  readonly file: number;
  readonly row: number;
}

/** Reads a table's columns out of the pages of its files. */
class PageReader {
  private readonly columns: readonly ArrowColumn[];
  private place: Place = { file: 0, row: 0 };

  constructor(
    private readonly job: Job,
    private readonly plain: PlainScan,
    private readonly fields: readonly Field[],
    private readonly files: readonly AddFile[],
    private readonly batches: ArrowBatches,
  ) {
    this.columns = physicalFields(plain.scan.attributes.table, fields).map(arrowColumn);
  }

  /** From the first thing that is unusual on, the engine reads the rows, or says what is wrong. */
  async *read(): AsyncGenerator<RecordBatch> {
    const decoded = this.decoded();
    try {
      for (let next; (next = await decoded.next().catch(() => undefined)) && !next.done;)
        yield next.value;
    } finally {
      await decoded.return(undefined);
    }
    if (this.place.file < this.files.length)
      yield* queriedBatches(this.job, await this.rest(), this.batches);
  }

  private async *decoded(): AsyncGenerator<RecordBatch> {
    const { transaction, attributes } = this.plain.scan;
    const share = ({ size }: AddFile): number =>
      Math.max(1 / PARALLEL_REQUESTS, size / FETCHED_BYTES);
    for (const files of batchesOf(this.files, share)) {
      const job = new Job(this.job.engine, this.job.options);
      try {
        const choice = columnChoice(attributes.table, this.fields);
        const footers = await readFooters(job, transaction, files, choice);
        const opened: ArrowFile[] = [];
        for (const [index, file] of files.entries()) {
          const readable = await this.open(file, footers[index]);
          if (!readable) break;
          opened.push(readable);
        }
        const first = this.place.file;
        for await (const { batch, file, endRow } of batchesIn(opened, this.columns, this.batches)) {
          job.throwIfCancelled();
          this.place = { file: first + file, row: endRow };
          yield batch;
        }
        this.place = { file: first + opened.length, row: 0 };
        if (opened.length < files.length) return;
      } finally {
        await job.close();
      }
    }
  }

  /** The columns that are neither for partitions nor in files with this schema, and how to pick the others. */
  private readonly layoutOf = bySchema((schema) => {
    const { table } = this.plain.scan.attributes;
    const idOf = requiredIds(table);
    const data = this.columns.filter(
      (_, index) => !table.partitionFields.includes(this.fields[index]!),
    );
    const isAbsent = ({ field }: ArrowColumn): boolean =>
      !idOf && !schema.children.some(({ name }) => sameName(name, field.name));
    const stored = data.flatMap((each) => (isAbsent(each) ? [] : each.field));
    return { absent: data.filter(isAbsent), pick: partPicker(schema, stored, idOf) };
  });

  private async open(file: AddFile, whole: Footer | undefined): Promise<ArrowFile | undefined> {
    if (!whole) return undefined;
    const { table } = this.plain.scan.attributes;
    const { absent, pick } = this.layoutOf(whole.schema);
    const constants = new Map<ArrowColumn, Physical>(absent.map((each) => [each, null]));
    for (const [index, field] of this.fields.entries()) {
      if (!table.partitionFields.includes(field)) continue;
      const value = partitionValue(table.partitionValue(file, field), field.type);
      if (value === undefined) return undefined;
      constants.set(this.columns[index]!, value);
    }
    const footer = pick(whole);
    const { snapshot } = this.plain.scan.transaction;
    return footer && { footer, constants, hidden: await hiddenRows(snapshot, file) };
  }

  private async rest(): Promise<Plan> {
    const { scan, columns } = this.plain;
    const { attributes, transaction } = scan;
    const { fileIndex, rowIndex } = attributes;
    const needed = new Set([...columns, fileIndex, rowIndex].map(({ id }) => id));
    const files = this.files.slice(this.place.file);
    const rows = await readDataFiles(this.job, transaction.snapshot, files, attributes, { needed });
    const isLeft = call(
      'or',
      call('>', column(fileIndex), intLiteral(0)),
      call('>=', column(rowIndex), longLiteral(this.place.row)),
    );
    return project(
      filter(rows, this.place.row > 0 ? isLeft : undefined),
      columns.map((attribute) => named(attribute.name, column(attribute))),
    );
  }
}

/** A plan's rows with no trip through the engine, if they are just the columns of whole data files. */
export async function pagedBatches(
  job: Job,
  plan: Plan,
  batches: ArrowBatches,
): Promise<AsyncGenerator<RecordBatch> | undefined> {
  const plain = plainScan(plan);
  if (!plain) return undefined;
  const { table, columns } = plain.scan.attributes;
  const fieldOf = new Map(columns.map(({ id }, index) => [id, table.schema.fields[index]!]));
  const isStoredSo = plain.columns.every(
    (each) =>
      fieldOf.has(each.id) && hasOwnLayout(each.type) && padded(each).expression.kind === 'column',
  );
  const files = isStoredSo && (await plain.scan.filesMatchingWholly(plain.conditions));
  if (!files || totalRows(files) < MIN_FILE_ROWS * (files.length - PARALLEL_REQUESTS))
    return undefined;
  const fields = plain.columns.map(({ id }) => fieldOf.get(id)!);
  return new PageReader(job, plain, fields, files, batches).read();
}
