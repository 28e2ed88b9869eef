import { isUtf8 } from 'node:buffer';
import type { ColumnSummary } from '../../protocol/statistics.js';
import { isTimestamp } from '../../protocol/types.js';
import type { DataType, Field } from '../../protocol/types.js';
import { printPhysical } from '../values/text.js';
import { leavesOf } from './footer.js';
import type { ChunkStatistics, Footer, SchemaElement, SchemaNode } from './footer.js';
import { isInMicroseconds, PHYSICAL } from './pages/format.js';

type Bound = bigint | number | Buffer;

function decodeBound(stored: Uint8Array, element: SchemaElement, type: DataType): Bound {
  const bytes = Buffer.from(stored);
  switch (element.field_1) {
    case PHYSICAL.int32:
      return BigInt(bytes.readInt32LE());
    case PHYSICAL.int64:
      return bytes.readBigInt64LE();
    case PHYSICAL.float:
      return bytes.readFloatLE();
    case PHYSICAL.double:
      return bytes.readDoubleLE();
    default:
      return type.kind === 'decimal'
        ? BigInt.asIntN(bytes.length * 8, BigInt(`0x0${bytes.toString('hex')}`))
        : bytes;
  }
}

function isBelow(left: Bound, right: Bound): boolean {
  return Buffer.isBuffer(left)
    ? left.compare(right as Buffer) < 0
    : left < (right as bigint | number);
}

function boundText(bound: Bound, type: DataType): string | undefined {
  if (Buffer.isBuffer(bound))
    return type.kind === 'string' && isUtf8(bound) ? bound.toString() : undefined;
  // A footer's zero is signed to cover both zeros.
  return printPhysical(type.kind === 'date' || bound === 0 ? Number(bound) + 0 : bound, type);
}

function boundsOf(
  chunks: readonly ChunkStatistics[],
  element: SchemaElement,
  type: DataType,
): ColumnSummary {
  if (chunks.some(({ field_9: nans }) => nans)) return { max: 'NaN' };
  const isBounded = chunks.every(({ field_5: max, field_6: min }) => max && min);
  if (chunks.length === 0 || !isBounded || (isTimestamp(type) && !isInMicroseconds(element)))
    return {};
  const minima = chunks.map((chunk) => decodeBound(chunk.field_6!, element, type));
  const maxima = chunks.map((chunk) => decodeBound(chunk.field_5!, element, type));
  return {
    min: boundText(
      minima.reduce((least, bound) => (isBelow(bound, least) ? bound : least)),
      type,
    ),
    max: boundText(
      maxima.reduce((most, bound) => (isBelow(most, bound) ? bound : most)),
      type,
    ),
  };
}

/** What the footer of a spliced file proves about each column. The file `holdsOnly` these fields. */
export function footerSummaries(
  { schema, rowGroups }: Footer,
  fields: readonly Field[],
): (path: readonly string[]) => ColumnSummary | undefined {
  const positions = new Map(leavesOf(schema).map((leaf, index) => [leaf, index]));
  return (path) => {
    let node: SchemaNode | undefined = schema;
    let type: DataType | undefined = { kind: 'struct', fields };
    for (const step of path) {
      node = node?.children.find(({ name }) => name === step);
      type =
        type?.kind === 'struct' ? type.fields.find(({ name }) => name === step)?.type : undefined;
    }
    const position = node && positions.get(node);
    if (!node || !type || position === undefined) return undefined;
    const all = rowGroups.map(({ chunks }) => chunks[position]!.field_12 ?? {});
    if (all.some(({ field_3: nulls }) => nulls === undefined)) return undefined;
    const withValues = all.filter(
      ({ field_3: nulls }, index) => nulls! < rowGroups[index]!.rowCount,
    );
    return {
      ...boundsOf(withValues, node.element, type),
      nullCount: all.reduce((sum, { field_3: nulls }) => sum + Number(nulls), 0),
    };
  };
}
