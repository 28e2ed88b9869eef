import { createWriteStream } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { pipeline } from 'node:stream/promises';
import { SiltError } from '../../errors.js';
import type { FencedStorage } from '../../storage/fenced.js';
import { toLocation } from '../../storage/location.js';
import type { ImportSource } from '../import.js';

const MAX_UPLOAD_BYTES = 1024 ** 3;

export interface UploadedFile {
  readonly name: string;
  /** What the sender says, which is not trusted to be the end of it. */
  readonly size: number;
  readonly content: AsyncIterable<Uint8Array>;
}

function checkSize(size: number): void {
  if (size > MAX_UPLOAD_BYTES)
    throw new SiltError(
      'REQUEST_TOO_LARGE',
      'An upload holds at most 1 GB. Load a larger file with silt import.',
    );
}

async function* bounded({ content }: UploadedFile): AsyncGenerator<Uint8Array> {
  let size = 0;
  for await (const chunk of content) {
    checkSize((size += chunk.length));
    yield chunk;
  }
}

/** Keeps a file in a temporary folder, which the fence admits only while `use` runs. */
export async function withUpload<T>(
  fence: FencedStorage,
  file: UploadedFile,
  use: (source: ImportSource) => Promise<T>,
): Promise<T> {
  checkSize(file.size);
  const folder = toLocation(await mkdtemp(path.join(tmpdir(), 'silt-upload-')));
  // Of the sender's name, only plain extensions reach the disk.
  const location = `${folder}/upload${/(\.\w{1,8}){1,2}$/.exec(file.name)?.[0] ?? ''}`;
  fence.admit(folder);
  try {
    await pipeline(bounded(file), createWriteStream(location));
    return await use({ locations: [location], label: file.name });
  } finally {
    fence.dismiss(folder);
    await rm(folder, { recursive: true, force: true });
  }
}
