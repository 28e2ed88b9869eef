import { SiltError } from '../../errors.js';
import type { Plan } from '../../sql/plan.js';
import type { Job } from '../job.js';
import { csvSource } from './csv.js';
import { jsonSource } from './json.js';
import type { FileFormat } from './options.js';
import { parquetRows } from './parquet.js';
import type { LocalFile, ReadRequest } from './source.js';
import { endOf, inUtf8, textOf } from './text-file.js';
import { mayBeWrongGuess, textRows } from './text-rows.js';

/** For a file whose name does not tell. */
export async function formatOfContent(
  file: LocalFile,
  encoding: string | undefined,
): Promise<FileFormat> {
  const magic = (await endOf(file.path, 'first', 4)).toString('latin1');
  if (magic === 'PAR1') return 'parquet';
  if (magic === 'PK\x03\x04' || magic === '\xd0\xcf\x11\xe0')
    throw new SiltError(
      'UNSUPPORTED_FEATURE.FILE_FORMAT',
      `${file.label} is a workbook or an archive. Save or unpack it as CSV first.`,
    );
  for await (const text of textOf(file, encoding))
    return /^\s*(\{|\[\s*[{\]])/.test(text) ? 'json' : 'csv';
  return 'csv';
}

/**
 * The rows of local files, or undefined if they show no column. With `guess`, types come from the
 * first rows, which saves a pass over the files, and the plan fails if a later row disagrees.
 */
export async function fileRows(
  job: Job,
  format: FileFormat,
  given: ReadRequest,
  guess: boolean,
): Promise<Plan | undefined> {
  if (format === 'parquet') return parquetRows(job, given);
  const request = { ...given, files: await inUtf8(job, given.files, given.options) };
  if (format === 'json') return textRows(job, await jsonSource(job, request), request, guess);
  try {
    return await textRows(job, await csvSource(job, request, false), request, guess);
  } catch (error) {
    if (!mayBeWrongGuess(error)) throw error;
    return textRows(job, await csvSource(job, request, true), request, guess);
  }
}
