import type { RowPositions } from '../../protocol/deletion-vector.js';
import { BINARY, BOOLEAN, INT, LONG } from '../../protocol/types.js';
import { attributesIn, column, conjunctsOf, newAttribute } from '../../sql/expression.js';
import type { Attribute, Expression } from '../../sql/expression.js';
import { mayFail } from '../../sql/may-fail.js';
import { filter, join, passThrough, project } from '../../sql/plan.js';
import type { NamedExpression, Plan } from '../../sql/plan.js';
import type { Job } from '../job.js';
import { nativeCall } from '../native-call.js';
import { withEstimate } from '../row-estimate.js';
import { loadColumns } from '../values/load.js';
import type { ColumnValues } from '../values/load.js';

const BLOCK_BITS = 12;
const BLOCK_ROWS = 2 ** BLOCK_BITS;

/** A file's deleted rows, as a bitmap for each block that has any: at most one bit for each row. */
export interface DeletedBlocks {
  readonly blocks: readonly bigint[];
  readonly bitmaps: readonly Uint8Array[];
}

export function deletedBlocks(positions: RowPositions): DeletedBlocks {
  const blocks: bigint[] = [];
  const bitmaps: Uint8Array[] = [];
  let start = -BLOCK_ROWS;
  let bitmap = new Uint8Array();
  for (const position of positions) {
    if (position >= start + BLOCK_ROWS) {
      start = position - (position % BLOCK_ROWS);
      blocks.push(BigInt(start / BLOCK_ROWS));
      bitmaps.push((bitmap = new Uint8Array(BLOCK_ROWS / 8)));
    }
    const offset = position - start;
    bitmap[offset >> 3]! |= 0x80 >> (offset & 7);
  }
  return { blocks, bitmaps };
}

/**
 * The engine may test a condition before it drops deleted rows. That is welcome for plain tests,
 * which spare it reading, so only the columns that something is computed from are held back.
 */
function computedFrom(conditions: readonly Expression[]): Set<Attribute['id']> {
  const computing = conditions.flatMap(conjunctsOf).filter(mayFail);
  return new Set(computing.flatMap(attributesIn).map(({ id }) => id));
}

/**
 * Drops deleted rows, on which none of `conditions` then gets to fail. `deleted` has an entry for
 * each value of `fileIndex`.
 */
export async function withoutDeletedRows(
  job: Job,
  rows: Plan,
  { fileIndex, rowIndex }: { fileIndex: Attribute; rowIndex: Attribute },
  deleted: readonly DeletedBlocks[],
  conditions: readonly Expression[] = [],
): Promise<Plan> {
  const [file, block, bitmap] = [
    newAttribute('file', INT),
    newAttribute('block', LONG),
    newAttribute('bitmap', BINARY),
  ];
  const columns: ColumnValues[] = [
    deleted.flatMap(({ blocks }, index) => blocks.map(() => index)),
    deleted.flatMap(({ blocks }) => blocks),
    deleted.flatMap(({ bitmaps }) => bitmaps),
  ];
  const stored = await loadColumns(job, [file, block, bitmap], [columns]);
  const bits = newAttribute('bits', BINARY);
  const bitmaps = project(stored.plan(), [
    passThrough(file),
    passThrough(block),
    {
      attribute: bits,
      expression: nativeCall(
        'bits',
        BINARY,
        [column(bitmap)],
        ([bytes]) => `CAST(${bytes} AS BIT)`,
      ),
    },
  ]);
  const inBlock = nativeCall(
    'in_block',
    BOOLEAN,
    [fileIndex, file, rowIndex, block].map(column),
    ([a, b, row, key]) => `${a} = ${b} AND (${row} >> ${BLOCK_BITS}) = ${key}`,
  );
  const isLive = nativeCall(
    'is_live',
    BOOLEAN,
    [bits, rowIndex].map(column),
    ([map, row]) =>
      `${map} IS NULL OR get_bit(${map}, CAST(${row} & ${BLOCK_ROWS - 1} AS INTEGER)) = 0`,
  );
  // Unless the rows seem by far the larger side, the engine hashes them and not the bitmaps.
  const probed = withEstimate(rows, stored.rowCount * BLOCK_ROWS);
  const guarded = computedFrom(conditions);
  const ifLive = (attribute: Attribute): NamedExpression => ({
    attribute,
    expression: nativeCall(
      'if_live',
      attribute.type,
      [isLive, column(attribute)],
      ([live, value]) => `CASE WHEN ${live} THEN ${value} END`,
    ),
  });
  return project(
    filter(join('left', probed, bitmaps, inBlock), isLive),
    rows.output.map((attribute) => (guarded.has(attribute.id) ? ifLive : passThrough)(attribute)),
  );
}
