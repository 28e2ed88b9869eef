// Pages become Arrow several times sooner than the engine's vectors can be fetched and copied.
import type * as arrow from 'apache-arrow';
import type { Field } from '../../protocol/types.js';
import { mapConcurrently } from '../../storage/concurrency.js';
import type { ArrowBatches } from '../values/arrow-schema.js';
import type { Physical } from '../values/physical.js';
import { legacyCalendarOf } from './calendar.js';
import { editedGroups } from './edited-groups.js';
import type { FileGroup, Runs } from './edited-groups.js';
import { leavesOf } from './footer.js';
import type { ChunkMetadata, Footer, SchemaNode } from './footer.js';
import { hasLeavesOf, holdsOnly } from './layout.js';
import type { FieldIds } from './layout.js';
import { ownSchema } from './own-schema.js';
import { MAX_BATCH_BYTES } from './pages/arrow-values.js';
import { isConvertible } from './pages/convert.js';
import { releaseChunks } from './pages/decode.js';
import { describeLeaves, isDecodable } from './pages/format.js';
import type { Leaf } from './pages/format.js';
import { Ranges } from './pages/ranges.js';
import { check } from './pages/read.js';
import { Shredder } from './pages/shred.js';
import { columnData } from './pages/to-arrow.js';
import type { GroupRows } from './row-groups.js';

const COLUMNS_AT_ONCE = 4;
/** A constant column is so many rows, over and over. */
const REPEATED_ROWS = 1024;

/** A column that `hasOwnLayout`, with its names in the files. */
export interface ArrowColumn {
  readonly field: Field;
  readonly leaves: readonly Leaf[];
}

export function arrowColumn(field: Field): ArrowColumn {
  return { field, leaves: describeLeaves(ownSchema([field])) };
}

/** What some chunks come to as Arrow, as far as their footer tells. */
function leastBytes(chunks: readonly ChunkMetadata[], leaves: readonly Leaf[]): number {
  return chunks.reduce((sum, { field_5: entries, field_6: size }, position) => {
    const width = leaves[position]!.width || Int32Array.BYTES_PER_ELEMENT;
    return sum + Math.max(Number(size), Number(entries) * width);
  }, 0);
}

/** Gives the part of a file that holds some fields, unless only the engine can read that. */
type PartPicker = (footer: Footer) => Footer | undefined;

/** For the files that have the schema `whole`. */
export function partPicker(
  whole: SchemaNode,
  fields: readonly Field[],
  idOf?: FieldIds,
): PartPicker {
  const names = new Set(fields.map(({ name }) => name));
  const schema = { ...whole, children: whole.children.filter(({ name }) => names.has(name)) };
  if (!holdsOnly(schema, fields, idOf) || !hasLeavesOf(schema, ownSchema(fields), isConvertible))
    return () => undefined;
  const leaves = describeLeaves(schema);
  const isWanted = whole.children.flatMap((node) => leavesOf(node).map(() => names.has(node.name)));
  return (footer) => {
    const rowGroups = footer.rowGroups.map((group) => ({
      ...group,
      chunks: group.chunks.filter((_, position) => isWanted[position]),
    }));
    const isReadable =
      !legacyCalendarOf(footer.properties) &&
      rowGroups.every(
        ({ chunks }) => chunks.every(isDecodable) && leastBytes(chunks, leaves) <= MAX_BATCH_BYTES,
      );
    return isReadable ? { ...footer, schema, rowGroups } : undefined;
  };
}

function constantData(
  { field, leaves }: ArrowColumn,
  target: arrow.DataType,
  value: Physical,
  rowCount: number,
): arrow.Data {
  const count = Math.min(rowCount, REPEATED_ROWS);
  const shredder = new Shredder(leaves, count);
  shredder.add(field.name, field.type, new Array<Physical>(count).fill(value));
  const rows = new Ranges([shredder]);
  while (rows.size < rowCount) rows.add(0, 0, Math.min(count, rowCount - rows.size));
  return columnData(
    field.type,
    target,
    leaves.map((leaf, position) => ({ leaf, rows: rows.map(({ chunks }) => chunks[position]!) })),
  );
}

async function storedData(
  { field, leaves }: ArrowColumn,
  target: arrow.DataType,
  rows: GroupRows,
): Promise<arrow.Data> {
  const chunks = await Promise.all(leaves.map((leaf) => rows.items[0]!.decoded(leaf)));
  const data = columnData(
    field.type,
    target,
    leaves.map((leaf, position) => ({ leaf, rows: rows.map(() => chunks[position]!) })),
  );
  releaseChunks(chunks);
  return data;
}

export interface ArrowFile {
  /** What a `PartPicker` gives, with each column that is not among the `constants`. */
  readonly footer: Footer;
  readonly hidden: Runs;
  readonly constants: ReadonlyMap<ArrowColumn, Physical>;
}

/** It ends before `endRow` of the file at the position `file`. */
interface ReadBatch {
  readonly batch: arrow.RecordBatch;
  readonly file: number;
  readonly endRow: number;
}

/** A batch for each row group. It fails on pages that only the engine can read. */
export async function* batchesIn(
  files: readonly ArrowFile[],
  columns: readonly ArrowColumn[],
  batches: ArrowBatches,
): AsyncGenerator<ReadBatch> {
  const read = async (file: number, { kept, endRow }: FileGroup): Promise<ReadBatch> => {
    const { constants } = files[file]!;
    let size = 0;
    const children = await mapConcurrently(columns, COLUMNS_AT_ONCE, async (column, index) => {
      const data = constants.has(column)
        ? constantData(column, batches.typeOf(index), constants.get(column)!, kept.size)
        : await storedData(column, batches.typeOf(index), kept);
      check((size += data.byteLength) <= MAX_BATCH_BYTES);
      return data;
    });
    kept.items[0]!.release();
    return { batch: batches.of(kept.size, children), file, endRow };
  };
  let ahead: Promise<ReadBatch> | undefined;
  try {
    for (const [file, { footer, hidden }] of files.entries())
      for (const group of editedGroups(footer, { dropped: [hidden] })) {
        const current = ahead;
        // The next is read while the caller works on this one. A failure is met when its turn comes.
        (ahead = read(file, group)).catch(() => undefined);
        if (current) yield await current;
      }
    if (ahead) yield await ahead;
  } finally {
    await ahead?.catch(() => undefined);
  }
}
