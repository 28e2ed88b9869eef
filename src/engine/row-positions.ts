import { BINARY, INT, STRING } from '../protocol/types.js';
import type { Plan } from '../sql/plan.js';
import type { Job } from './job.js';

const BLOCK_BITS = 13;
export const BLOCK_ROWS = 2 ** BLOCK_BITS;

/** The rows that have one label, among `BLOCK_ROWS` neighbours in one file. */
export interface MarkedBlock {
  readonly key: number;
  readonly label: number | null;
  /** The position of the block's first row. */
  readonly start: number;
  /** A bit for each row, from the highest bit of the first byte. */
  readonly bits: Uint8Array;
  readonly count: number;
  /** Whether the plan gave any of the rows twice. */
  readonly hasRepeats: boolean;
}

/**
 * Sums up rows of an INT file key, a row position and an INT label, in the order of key and start.
 * The result takes about a bit for each row near a marked one, however many are marked.
 */
export async function markedBlocks(job: Job, rows: Plan): Promise<MarkedBlock[]> {
  const last = BLOCK_ROWS - 1;
  const blocks = `SELECT p0, p2, CAST(p1 >> ${BLOCK_BITS} AS INTEGER) AS block, bitstring_agg(p1 & ${last}, 0, ${last}) AS bits, count(*) AS given FROM (${await job.compile(rows)}) GROUP BY 1, 2, 3`;
  const found = (await job.query(
    `SELECT p0, p2, block, CAST(bits AS BLOB), CAST(bit_count(bits) AS INTEGER), CAST(least(given, ${BLOCK_ROWS + 1}) AS INTEGER) FROM (${blocks})`,
    [INT, INT, INT, BINARY, INT, INT],
  )) as [number, number | null, number, Uint8Array, number, number][];
  return found
    .map(([key, label, block, bits, count, given]) => ({
      key,
      label,
      start: block * BLOCK_ROWS,
      bits,
      count,
      hasRepeats: given > count,
    }))
    .sort((left, right) => left.key - right.key || left.start - right.start);
}

interface Operator {
  readonly name: string;
  readonly children: readonly Operator[];
}

const ORDERED_OPERATORS = new Set(['PROJECTION', 'FILTER', 'READ_PARQUET']);

/**
 * Whether a plan gives rows in the order in which its files hold them. Only the engine can say,
 * since it turns even a long IN list into a join.
 */
export async function keepsScanOrder(job: Job, rows: Plan): Promise<boolean> {
  const [[, json]] = (await job.query(`EXPLAIN (FORMAT json) ${await job.compile(rows)}`, [
    STRING,
    STRING,
  ])) as [[string, string]];
  const isOrdered = ({ name, children }: Operator): boolean =>
    ORDERED_OPERATORS.has(name) && children.every(isOrdered);
  return (JSON.parse(json) as Operator[]).every(isOrdered);
}
