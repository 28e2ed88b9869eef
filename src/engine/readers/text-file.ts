import { createReadStream, createWriteStream } from 'node:fs';
import { mkdtemp, open, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import type { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import { hasCode, messageOf, SiltError } from '../../errors.js';
import { mapConcurrently, PARALLEL_REQUESTS } from '../../storage/concurrency.js';
import { quoteString, stringList } from '../emit/quote.js';
import type { Job } from '../job.js';
import { parseLoggedValue, pathList } from '../parquet/scan.js';
import type { ReadOptions } from './options.js';
import type { LocalFile, ReadRequest } from './source.js';

/** A line, or several if a quoted value spans them. */
export interface TextRecord {
  readonly text: string;
  /** Counted from 1. */
  readonly line: number;
}

export const MAX_RECORD_BYTES = 16 << 20;
/** How far from its end a file's last line is looked for. */
const TAIL_BYTES = 4096;

/** Up to `count` bytes from one end of a file. */
export async function endOf(file: string, end: 'first' | 'last', count: number): Promise<Buffer> {
  const handle = await open(file);
  try {
    const position = end === 'first' ? 0 : Math.max((await handle.stat()).size - count, 0);
    const { buffer, bytesRead } = await handle.read(Buffer.alloc(count), 0, count, position);
    return buffer.subarray(0, bytesRead);
  } finally {
    await handle.close();
  }
}

/** The last line with a letter or a digit in it. Of a compressed file it means nothing. */
export async function lastLine(file: LocalFile): Promise<string> {
  const lines = (await endOf(file.path, 'last', TAIL_BYTES)).toString().split(/[\r\n]/);
  return lines.findLast((line) => /\w/.test(line)) ?? '';
}

export async function isGzip(file: string): Promise<boolean> {
  return (await endOf(file, 'first', 2)).toString('hex') === '1f8b';
}

export function notText(label: string): SiltError {
  return new SiltError(
    'MALFORMED_CHARACTER_CODING',
    `${label} is not UTF-8 text. If it is in another encoding, such as windows-1252 or utf-16, give that in the option encoding.`,
  );
}

/** A file's text in pieces, decompressed. */
export async function* textOf(
  { path: file, label }: LocalFile,
  encoding = 'utf-8',
): AsyncGenerator<string> {
  const decoder = new TextDecoder(encoding, { fatal: true });
  const isCompressed = await isGzip(file);
  const stored = createReadStream(file);
  const bytes: Readable = isCompressed ? stored.pipe(createGunzip()) : stored;
  if (isCompressed) stored.on('error', (error) => bytes.destroy(error));
  try {
    for await (const chunk of bytes) yield decoder.decode(chunk as Buffer, { stream: true });
    yield decoder.decode();
  } catch (cause) {
    if (hasCode(cause, 'ERR_ENCODING_INVALID_ENCODED_DATA')) throw notText(label);
    throw new SiltError('FAILED_READ_FILE.NO_HINT', `Cannot read ${label}: ${messageOf(cause)}.`, {
      cause,
    });
  } finally {
    stored.destroy();
  }
}

/** A file's records, in batches. `leavesOpen` tells whether one goes on past the end of a line. */
export async function* recordsOf(
  file: LocalFile,
  leavesOpen: (line: string, isOpen: boolean) => boolean = () => false,
  encoding?: string,
): AsyncGenerator<TextRecord[]> {
  let [rest, unfinished, start, line] = ['', '', 1, 1];
  for await (const piece of textOf(file, encoding)) {
    // A carriage return at the very end may be half of a line end.
    const parts = (rest + piece).split(/(\r\n|\n|\r(?!$))/);
    rest = parts.pop()!;
    const batch: TextRecord[] = [];
    for (let index = 0; index < parts.length; index += 2) {
      line++;
      if (leavesOpen(parts[index]!, unfinished !== ''))
        unfinished += parts[index]! + parts[index + 1]!;
      else {
        batch.push({ text: unfinished + parts[index]!, line: start });
        [unfinished, start] = ['', line];
      }
    }
    if (unfinished.length + rest.length > MAX_RECORD_BYTES)
      throw new SiltError(
        'MALFORMED_CSV_RECORD',
        `The row on line ${start} of ${file.label} is longer than ${MAX_RECORD_BYTES >> 20} MB, or opens a quote that is never closed.`,
      );
    if (batch.length > 0) yield batch;
  }
  if (unfinished + rest) yield [{ text: unfinished + rest.replace(/\r$/, ''), line: start }];
}

export async function findRecord(
  records: AsyncIterable<TextRecord[]>,
  test: (record: TextRecord) => boolean,
): Promise<TextRecord | undefined> {
  for await (const batch of records) {
    const found = batch.find(test);
    if (found) return found;
  }
  return undefined;
}

/** Copies of files with other text, which last until the job ends. */
export async function rewritten(
  job: Job,
  files: readonly LocalFile[],
  contentOf: (file: LocalFile, index: number) => AsyncIterable<string>,
): Promise<LocalFile[]> {
  const folder = await mkdtemp(path.join(job.engine.options.tempDir ?? tmpdir(), 'silt-text-'));
  job.defer(() => rm(folder, { recursive: true, force: true }));
  return mapConcurrently(files, PARALLEL_REQUESTS, async (file, index) => {
    const copy = path.join(folder, String(index));
    await pipeline(contentOf(file, index), createWriteStream(copy), {
      signal: job.options.signal,
    }).finally(() => job.throwIfCancelled());
    return { ...file, path: copy };
  });
}

/** The files in UTF-8, which is what the engine reads. */
export async function inUtf8(
  job: Job,
  files: readonly LocalFile[],
  { encoding = 'utf-8' }: ReadOptions,
): Promise<readonly LocalFile[]> {
  return encoding === 'utf-8' ? files : rewritten(job, files, (file) => textOf(file, encoding));
}

/** The leading arguments of the engine's text readers. */
export function fileArguments(files: readonly LocalFile[], isCompressed: boolean): string {
  return `${pathList(files.map((file) => file.path))}, hive_partitioning = false, compression = ${quoteString(isCompressed ? 'gzip' : 'uncompressed')}`;
}

/** The select items that every `TextSource` has, for a read of `files`, which start at `offset`. */
export function fileItems(
  files: readonly LocalFile[],
  offset: number,
  { fileColumns }: ReadRequest,
): string[] {
  const position = 'CAST(file_index AS BIGINT)';
  return [
    `${position} + ${offset} AS file`,
    ...fileColumns.map(
      ({ type }, index) =>
        `list_transform(${stringList(files.map(({ values }) => values[index]!))}, lambda text: ${parseLoggedValue('text', type)})[${position} + 1] AS f${index}`,
    ),
  ];
}
