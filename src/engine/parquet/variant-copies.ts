import { constants } from 'node:fs';
import { appendFile, copyFile, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { STRING } from '../../protocol/types.js';
import type { Job } from '../job.js';
import { WRAPPED_VARIANT } from './column-readers.js';
import { encodeFooter, readFooter } from './footer.js';
import type { SchemaNode } from './footer.js';
import { REQUIRED } from './pages/format.js';
import { pathList } from './scan.js';
import type { StoredNode } from './stored-node.js';

// The engine gives plain structs for shredded variants that lack Parquet's annotation, and SQL NULL
// for an annotated variant that is a JSON null. Both are cured by another footer for the same pages,
// in which each variant is annotated and wrapped in a struct that says whether it is there.

function isShredded({ children }: StoredNode | SchemaNode): boolean {
  return ['metadata', 'typed_value'].every((part) => children.some(({ name }) => name === part));
}

function someNode(node: StoredNode, test: (node: StoredNode) => boolean): boolean {
  return test(node) || node.children.some((child) => someNode(child, test));
}

/** A JSON null is the single byte 0, so it would be the least value of its column. */
async function mayHoldJsonNull(job: Job, files: readonly string[]): Promise<string[]> {
  if (files.length === 0) return [];
  const rows = await job.query(
    `SELECT DISTINCT file_name FROM parquet_metadata(${pathList(files)})
    WHERE path_in_schema LIKE '%, value' AND path_in_schema NOT LIKE '%typed_value%' AND type = 'BYTE_ARRAY'
    AND coalesce(stats_min_value IN (chr(0), '\\x00', ''), stats_null_count IS DISTINCT FROM num_values)`,
    [STRING],
  );
  return rows.map(([file]) => file as string);
}

function wrapped(node: SchemaNode): SchemaNode {
  const { element, children } = node;
  if (!element.field_10?.field_16 && !isShredded(node))
    return { ...node, children: children.map(wrapped) };
  const inner = {
    field_3: REQUIRED,
    field_4: Buffer.from(WRAPPED_VARIANT),
    field_5: children.length,
    field_10: { field_16: { field_1: 1 } },
  };
  return {
    ...node,
    element: { ...element, field_5: 1, field_10: undefined },
    children: [{ name: WRAPPED_VARIANT, element: inner, children }],
  };
}

/** By path, a copy of each file whose variants the engine would misread. It lasts until the job ends. */
export async function variantCopies(
  job: Job,
  schemas: ReadonlyMap<string, StoredNode>,
): Promise<Map<string, string>> {
  const having = (test: (node: StoredNode) => boolean): string[] =>
    [...schemas].filter(([, schema]) => someNode(schema, test)).map(([file]) => file);
  const unannotated = having((node) => isShredded(node) && !node.isVariant);
  const files = new Set([
    ...unannotated,
    ...(await mayHoldJsonNull(
      job,
      having((node) => node.isVariant),
    )),
  ]);
  const copies = new Map<string, string>();
  if (files.size === 0) return copies;
  const folder = await mkdtemp(path.join(job.engine.options.tempDir ?? tmpdir(), 'silt-variants-'));
  job.defer(() => rm(folder, { recursive: true, force: true }));
  for (const file of files) {
    job.throwIfCancelled();
    const copy = path.join(folder, `${copies.size}.parquet`);
    await copyFile(file, copy, constants.COPYFILE_FICLONE);
    const footer = readFooter(copy);
    if (footer) await appendFile(copy, encodeFooter({ ...footer, schema: wrapped(footer.schema) }));
    copies.set(file, copy);
  }
  return copies;
}
