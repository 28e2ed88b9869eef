import type { ReadOptions } from '../engine/readers/options.js';
import { SiltError } from '../errors.js';
import { logFolder } from '../log/file-names.js';
import { isOnWebServer, nameOf, parentOf } from '../storage/location.js';
import type { Storage, StoredFile } from '../storage/storage.js';
import type { OperationContext } from './context.js';

/** A plain file that is to be read. */
export interface SourceFile extends StoredFile {
  /** Its path below the folder that was asked for. */
  readonly name: string;
}

export const isPattern = (path: string): boolean => /[*?[{]/.test(path);

/** Spark passes over such names, unless they are those of partitions. */
const HIDDEN_PATH = /(^|\/)(\.|_[^/=]*(\/|$))/;

/** Hadoop's patterns, and `**` for any depth. */
function globSource(glob: string): string {
  return glob.replace(/\*\*\/?|\[[!^]?[^\]]+\]|\{[^}]*\}|[^\w/]/gu, (token) => {
    if (token.startsWith('**')) return token.endsWith('/') ? '(?:.*/)?' : '.*';
    if (token === '*' || token === '?') return token === '*' ? '[^/]*' : '[^/]';
    if (/^\[./s.test(token)) return token.replaceAll('\\', '\\\\').replace(/^\[!/, '[^');
    if (/^\{./s.test(token))
      return `(?:${token.slice(1, -1).split(',').map(globSource).join('|')})`;
    return token.replace(/[\\^$.+()[\]{}|]/, '\\$&');
  });
}

/** Matches the paths that a glob names, and all that lies below them. */
export function globPattern(glob: string): RegExp {
  try {
    return new RegExp(`^${globSource(glob)}(?=/|$)`, 's');
  } catch (cause) {
    throw new SiltError('INVALID_OPTIONS', `${glob} is not a valid pattern for file names.`, {
      cause,
    });
  }
}

async function listFolder(storage: Storage, folder: string, glob?: string): Promise<SourceFile[]> {
  const pattern = glob === undefined ? /^/ : globPattern(glob);
  const namesHidden = glob !== undefined && HIDDEN_PATH.test(glob);
  return (await storage.list(folder, { recursive: true })).filter(({ name }) => {
    const matched = pattern.exec(name)?.[0];
    return (
      matched !== undefined && !HIDDEN_PATH.test(namesHidden ? name.slice(matched.length) : name)
    );
  });
}

/** The files at a location, which is a file, a folder or a pattern. A name that exists is never a pattern. */
async function listSourceFiles(storage: Storage, location: string): Promise<SourceFile[]> {
  const single = await storage.head(location);
  if (single) return [{ ...single, name: nameOf(location) }];
  if (isOnWebServer(location)) return [];
  const inside = await listFolder(storage, location);
  if (inside.length > 0 || !isPattern(location)) return inside;
  let folder = parentOf(location);
  while (folder && isPattern(folder) && (await storage.list(folder)).length === 0)
    folder = parentOf(folder);
  return folder ? listFolder(storage, folder, location.slice(folder.length + 1)) : [];
}

/** A Delta table's folder also holds the rows that it has deleted or replaced. */
async function assertNoDeltaTable(
  storage: Storage,
  files: readonly SourceFile[],
  location: string,
): Promise<void> {
  if (files.length === 1 && files[0]!.location === location) return;
  const folders = new Set<string>();
  for (const file of files) {
    if (file.location.includes('/_delta_log/')) continue;
    for (
      let folder = parentOf(file.location);
      folder && !folders.has(folder);
      folder = parentOf(folder)
    )
      folders.add(folder);
  }
  // A partition's folder is no table, and there may be very many.
  for (const folder of [...folders].filter((each) => !nameOf(each).includes('=')))
    if ((await storage.list(logFolder(folder)).catch(() => [])).length > 0)
      throw new SiltError(
        'DELTA_INVALID_FORMAT',
        `${folder} is a Delta table, so its Parquet files may hold deleted rows too. Read it as delta.\`${folder}\`.`,
      );
}

/** The files to read for a file, folder or pattern. */
export async function findFiles(
  { environment: { storage } }: OperationContext,
  location: string,
  { format, pathGlobFilter }: ReadOptions,
): Promise<SourceFile[]> {
  const pattern = pathGlobFilter === undefined ? undefined : globPattern(pathGlobFilter);
  const files = (await listSourceFiles(storage, location)).filter(
    (file) => pattern?.test(nameOf(file.location)) ?? true,
  );
  if (format === 'parquet' || files.some(({ name }) => name.endsWith('.parquet')))
    await assertNoDeltaTable(storage, files, location);
  return files;
}

export function noFilesAt(location: string): SiltError {
  return new SiltError('PATH_NOT_FOUND', `There is no file at ${location}.`);
}

export async function requireFiles(
  context: OperationContext,
  location: string,
  options: ReadOptions,
): Promise<SourceFile[]> {
  const files = await findFiles(context, location, options);
  if (files.length === 0) throw noFilesAt(location);
  return files;
}
