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
export const PAGE = { data: 0, dictionary: 2 };
export const SNAPPY = 1;
const REQUIRED = 0;

export interface PageHeader {
  /** The kind of page. */ readonly field_1: number;
  /** The uncompressed size. */ readonly field_2: number;
  /** The size in the file. */ readonly field_3: number;
  /** Of a data page: its entries, and the encodings of values, definition and repetition levels. */
  readonly field_5?: Readonly<Record<`field_${1 | 2 | 3 | 4}`, number>>;
  /** Of a dictionary page: its values, and their encoding. */
  readonly field_7?: Readonly<Record<`field_${1 | 2}`, number>>;
}

/** A column that has chunks. */
export interface Leaf {
  /** Its path, which is the same in any file of the same layout. */
  readonly key: string;
  readonly element: SchemaElement;
  /** The bytes of a value, or 0 where each has its length before it. A boolean gets a byte. */
  readonly width: number;
  readonly maxDefinition: number;
  readonly maxRepetition: number;
}

const WIDTHS = [1, 4, 8, 12, 4, 8, 0];

export function describeLeaves(schema: SchemaNode): Leaf[] {
  const leaves: Leaf[] = [];
  const visit = (parent: SchemaNode, path: string, defined: number, repeated: number): void => {
    for (const node of parent.children) {
      const { name, element } = node;
      const key = `${path}${name.length}:${name}`;
      const maxDefinition = defined + Number(element.field_3 !== REQUIRED);
      const maxRepetition = repeated + Number(element.field_3 === REPEATED);
      if (element.field_1 === undefined) visit(node, key, maxDefinition, maxRepetition);
      else {
        const width = WIDTHS[element.field_1] ?? element.field_2!;
        leaves.push({ key, element, width, maxDefinition, maxRepetition });
      }
    }
  };
  visit(schema, '', 0, 0);
  return leaves;
}

/** Pages that only the engine can rewrite: of another codec, version or encoding, or damaged. */
export class ForeignPages extends Error {}

const PLAIN_ENCODINGS = new Set([ENCODING.plain, ENCODING.rle, ENCODING.bitPacked]);
const KNOWN_ENCODINGS = new Set(Object.values(ENCODING));
/** A chunk is held whole while it is edited. */
const MAX_CHUNK_BYTES = 256 << 20;

/** Whether a chunk's pages stand alone, with no dictionary. */
export function isPlain({ field_2: encodings }: ChunkMetadata): boolean {
  return encodings.every((encoding) => PLAIN_ENCODINGS.has(encoding));
}

export function isDecodable(chunk: ChunkMetadata): boolean {
  const { field_2: encodings, field_4: codec, field_6: size } = chunk;
  return (
    codec === SNAPPY &&
    size <= MAX_CHUNK_BYTES &&
    encodings.every((encoding) => KNOWN_ENCODINGS.has(encoding))
  );
}
