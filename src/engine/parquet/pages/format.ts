import { bySchema } from '../footer.js';
import type { ChunkMetadata, SchemaElement, SchemaNode } from '../footer.js';
import { REPEATED } from '../stored-types.js';

// The numbers and member ids are those of parquet.thrift.

export const PHYSICAL = {
  boolean: 0,
  int32: 1,
  int64: 2,
  int96: 3,
  float: 4,
  double: 5,
  binary: 6,
};
export const ENCODING = { plain: 0, plainDictionary: 2, rle: 3, bitPacked: 4, rleDictionary: 8 };
export const PAGE = { data: 0, dictionary: 2, dataV2: 3 };
export const [UNCOMPRESSED, SNAPPY] = [0, 1];
export const REQUIRED = 0;
const TIMESTAMP_MICROS = 10;

export interface PageHeader {
  /** The kind of page. */ readonly field_1: number;
  /** The uncompressed size. */ readonly field_2: number;
  /** The size in the file. */ readonly field_3: number;
  /** Of a data page: its entries, and the encodings of values, definition and repetition levels. */
  readonly field_5?: Readonly<Record<`field_${1 | 2 | 3 | 4}`, number>>;
  /** Of a dictionary page: its values, and their encoding. */
  readonly field_7?: Readonly<Record<`field_${1 | 2}`, number>>;
  /** Of a version 2 data page. */
  readonly field_8?: {
    /** Its entries. */ readonly field_1: number;
    /** The encoding of its values. */ readonly field_4: number;
    /** The size of its definition levels. */ readonly field_5: number;
    /** The size of its repetition levels. */ readonly field_6: number;
    /** Whether its values are compressed, as they are by default. */ readonly field_7?: boolean;
  };
}

/** A column that has chunks. */
export interface Leaf {
  /** Its path, without the names that writers make up for the inner levels of lists and maps. */
  readonly key: string;
  /** Its path, as a chunk's metadata has it. */
  readonly path: readonly Uint8Array[];
  readonly element: SchemaElement;
  /** The bytes of a value, or 0 where each has its length before it. A boolean gets a byte. */
  readonly width: number;
  /** The repetition of each step of its path. */
  readonly steps: readonly number[];
  readonly maxDefinition: number;
  readonly maxRepetition: number;
  /** Leaves of one type have interchangeable chunks if this is equal. */
  readonly form: string;
}

const WIDTHS = [1, 4, 8, 12, 4, 8, 0];

/** `path` leads from the root down to the leaf, and leaves the root out. */
function describeLeaf(path: readonly SchemaNode[]): Leaf {
  const { element } = path.at(-1)!;
  const width = WIDTHS[element.field_1!] ?? element.field_2!;
  const steps = path.map((node) => node.element.field_3!);
  const names = path.map(({ name }) => name);
  const isMadeUp = (depth: number): boolean =>
    path[depth - 1]?.children.length === 1 && [steps[depth - 1], steps[depth]].includes(REPEATED);
  return {
    key: JSON.stringify(names.map((name, depth) => (isMadeUp(depth) ? null : name))),
    path: path.map((node) => node.element.field_4),
    element,
    width,
    steps,
    maxDefinition: steps.filter((step) => step !== REQUIRED).length,
    maxRepetition: steps.filter((step) => step === REPEATED).length,
    form: JSON.stringify([names, steps, element.field_1, width]),
  };
}

function leavesBelow(parent: SchemaNode, above: readonly SchemaNode[] = []): Leaf[] {
  return parent.children.flatMap((node) =>
    node.element.field_1 === undefined
      ? leavesBelow(node, [...above, node])
      : describeLeaf([...above, node]),
  );
}

export const describeLeaves = bySchema((root): readonly Leaf[] => leavesBelow(root));

export function isInMicroseconds({
  field_6: converted,
  field_10: logical,
}: SchemaElement): boolean {
  const unit = logical?.field_8?.field_2 as object | undefined;
  return unit ? 'field_2' in unit : converted === TIMESTAMP_MICROS;
}

/** Pages that only the engine can rewrite: of another codec or encoding, or damaged. */
export class ForeignPages extends Error {}

const PLAIN_ENCODINGS = new Set([ENCODING.plain, ENCODING.rle, ENCODING.bitPacked]);
const KNOWN_ENCODINGS = new Set(Object.values(ENCODING));
/** A chunk is held whole while it is edited, with several numbers for each entry. */
const MAX_CHUNK = { bytes: 256 << 20, entries: 16 << 20 };

/** Whether a chunk's pages stand alone, with no dictionary. */
export function isPlain({ field_2: encodings, field_11: dictionary }: ChunkMetadata): boolean {
  return !dictionary && encodings.every((encoding) => PLAIN_ENCODINGS.has(encoding));
}

/** Whether its pages can be decoded, and new ones would have the same codec. */
export function isEditable(chunk: ChunkMetadata): boolean {
  return chunk.field_4 === SNAPPY && isDecodable(chunk);
}

export function isDecodable(chunk: ChunkMetadata): boolean {
  const { field_2: encodings, field_4: codec, field_5: entries, field_6: size } = chunk;
  return (
    (codec === SNAPPY || codec === UNCOMPRESSED) &&
    size <= MAX_CHUNK.bytes &&
    entries <= MAX_CHUNK.entries &&
    encodings.every((encoding) => KNOWN_ENCODINGS.has(encoding))
  );
}
