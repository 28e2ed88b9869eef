// A small checkpoint is encoded in JavaScript, so that a process that only appends never starts the
// engine. Its pages are kept, and the next checkpoint encodes only the actions that are new.
import type { Action } from '../../protocol/actions.js';
import { field } from '../../protocol/types.js';
import type { DataType } from '../../protocol/types.js';
import { assembleBytes } from '../parquet/assemble.js';
import type { Footer } from '../parquet/footer.js';
import { ownFooter } from '../parquet/own-schema.js';
import { absentChunk, encodePlainChunk } from '../parquet/pages/encode.js';
import type { EncodedChunk } from '../parquet/pages/encode.js';
import { describeLeaves } from '../parquet/pages/format.js';
import type { Leaf } from '../parquet/pages/format.js';
import { joinedChunks } from '../parquet/pages/join.js';
import { Ranges } from '../parquet/pages/ranges.js';
import { Shredder } from '../parquet/pages/shred.js';
import type { Physical } from '../values/physical.js';
import { ACTION_TYPES } from './schema.js';
import type { ActionName } from './schema.js';

/** Some consecutive actions of one kind, with the pages of each of its leaves. */
interface Block {
  readonly bodies: readonly object[];
  readonly chunks: readonly EncodedChunk[];
}

/** Longer blocks make smaller files, and shorter ones leave less to encode again. */
const BLOCK_ACTIONS = 128;

/** By the first of their actions. */
const blocks = new WeakMap<object, Block>();

const footers = new Map<string, Footer>();

function footerOf(columns: readonly ActionName[]): Footer {
  const key = columns.join();
  if (!footers.has(key))
    footers.set(key, ownFooter(columns.map((name) => field(name, ACTION_TYPES[name]))));
  return footers.get(key)!;
}

const leavesOf = (name: ActionName): readonly Leaf[] => describeLeaves(footerOf([name]).schema);

/** Other writers put numbers and booleans in maps of strings. */
function stored(value: unknown, type: DataType): Physical {
  if (value === null || value === undefined) return null;
  switch (type.kind) {
    case 'long':
      return BigInt(value as number);
    case 'string':
      return typeof value === 'string' ? value : JSON.stringify(value);
    case 'array':
      return (value as unknown[]).map((item) => stored(item, type.element));
    case 'map':
      return Object.entries(value).map(([key, item]) => [key, stored(item, type.value)]);
    case 'struct':
      return type.fields.map(({ name, type: member }) =>
        name === 'dataChange' ? false : stored((value as Record<string, unknown>)[name], member),
      );
    default:
      return value as Physical;
  }
}

async function encodeBlock(name: ActionName, bodies: readonly object[]): Promise<Block> {
  const [type, leaves] = [ACTION_TYPES[name], leavesOf(name)];
  const shredder = new Shredder(leaves, bodies.length);
  shredder.add(
    name,
    type,
    bodies.map((body) => stored(body, type)),
  );
  const chunks = shredder.chunks.map((chunk, position) =>
    encodePlainChunk(
      leaves[position]!,
      Ranges.whole([chunk], () => bodies.length),
    ),
  );
  return { bodies, chunks: await Promise.all(chunks) };
}

function keptBlockAt(bodies: readonly object[], start: number): Block | undefined {
  const block = blocks.get(bodies[start]!);
  if (!block?.bodies.every((body, index) => body === bodies[start + index])) return undefined;
  // A short block at the end gives way to a longer one, or appends would leave a trail of them.
  const next = bodies[start + block.bodies.length];
  return block.bodies.length >= BLOCK_ACTIONS / 2 || !next || blocks.has(next) ? block : undefined;
}

async function blocksOf(name: ActionName, bodies: readonly object[]): Promise<Block[]> {
  const found: Block[] = [];
  for (let start = 0; start < bodies.length; start += found.at(-1)!.bodies.length) {
    let block = keptBlockAt(bodies, start);
    if (!block) {
      const last = Math.min(start + BLOCK_ACTIONS, bodies.length);
      let end = start + 1;
      while (end < last && !keptBlockAt(bodies, end)) end++;
      block = await encodeBlock(name, bodies.slice(start, end));
      blocks.set(bodies[start]!, block);
    }
    found.push(block);
  }
  return found;
}

/** Plainly encoded Snappy Parquet, with statistics as JSON. The rows are in the order of `columns`. */
export async function encodeCheckpoint(
  columns: readonly ActionName[],
  actions: readonly Action[],
): Promise<Uint8Array> {
  const byKind = new Map(columns.map((name) => [name, [] as object[]]));
  for (const action of actions) {
    const name = action.add ? 'add' : columns.find((column) => action[column])!;
    byKind.get(name)!.push(action[name]!);
  }
  const chunks: EncodedChunk[] = [];
  let above = 0;
  for (const [name, bodies] of byKind) {
    const own = await blocksOf(name, bodies);
    const below = actions.length - above - bodies.length;
    for (const [position, leaf] of leavesOf(name).entries()) {
      const absent = (rows: number): EncodedChunk[] => (rows > 0 ? [absentChunk(leaf, rows)] : []);
      const present = own.map((block) => block.chunks[position]!);
      chunks.push(joinedChunks([...absent(above), ...present, ...absent(below)]));
    }
    above += bodies.length;
  }
  return assembleBytes(footerOf(columns), actions.length, chunks).bytes;
}
