import { constants } from 'node:fs';
import { appendFile, copyFile, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import type { Job } from '../job.js';
import { encodeFooter, readFooter } from './footer.js';
import type { SchemaNode } from './footer.js';
import type { StoredNode } from './stored-schemas.js';

const VARIANT_ANNOTATION = { field_16: { field_1: 1 } };

function isShredded({ children }: StoredNode | SchemaNode): boolean {
  return ['metadata', 'typed_value'].every((part) => children.some(({ name }) => name === part));
}

/** Early writers shred variants without annotating them, and the engine then sees plain structs. */
export function lacksAnnotations(node: StoredNode): boolean {
  return isShredded(node) ? node.type !== 'VARIANT' : node.children.some(lacksAnnotations);
}

function annotated(node: SchemaNode): SchemaNode {
  if (isShredded(node)) return { ...node, element: { ...node.element, field_10: VARIANT_ANNOTATION } };
  return { ...node, children: node.children.map(annotated) };
}

/** Copies of files, kept until the job ends, that end in a second footer with the annotations. */
export async function annotatedCopies(job: Job, files: readonly string[]): Promise<string[]> {
  const folder = await mkdtemp(path.join(job.engine.options.tempDir ?? tmpdir(), 'silt-variants-'));
  job.defer(() => rm(folder, { recursive: true, force: true }));
  const copies: string[] = [];
  for (const file of files) {
    job.throwIfCancelled();
    const copy = path.join(folder, `${copies.length}.parquet`);
    await copyFile(file, copy, constants.COPYFILE_FICLONE);
    const footer = await readFooter(copy);
    if (footer) await appendFile(copy, encodeFooter({ ...footer, schema: annotated(footer.schema) }));
    copies.push(copy);
  }
  return copies;
}
