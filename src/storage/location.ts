import path from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { inspect } from 'node:util';
import { SiltError } from '../errors.js';
import { decodePath, encodePath } from '../protocol/actions.js';

const URL_PREFIX = /^[a-z][a-z0-9+.-]+:\/\/[^/]*/i;

export function isLocal(location: string): boolean {
  return !URL_PREFIX.test(location);
}

const AZURE_URL =
  /^https:\/\/([a-z0-9.-]+\.(?:dfs\.core\.windows\.net|(?:dfs|blob)\.fabric\.microsoft\.com))\/([^/]+)(.*)$/i;

function remoteLocation(url: string): string {
  // A location is shown in errors and stored in catalogs and commits, so it holds no secret.
  if (
    /^[^/]*\/\/[^/]*:[^/]*@/.test(url) ||
    /\?(.*&)?(sig|signature|token|x-amz-\w+)=/i.test(url) ||
    /^https?:.*\?/i.test(url)
  ) {
    throw new SiltError(
      'INVALID_LOCATION',
      'A location cannot hold credentials or a query. Pass credentials in the storage option.',
    );
  }
  if (!isOnWebServer(url)) return url;
  // Fabric shows a OneLake path both ways, and only the second can be listed and written.
  return decodePath(url).replace(AZURE_URL, 'abfss://$2@$1$3');
}

/** Turns a path or URL, as a user wrote it, into a location. */
export function toLocation(pathOrUrl: string): string {
  if (typeof pathOrUrl !== 'string' || pathOrUrl.trim() === '' || pathOrUrl.includes('\0')) {
    throw new SiltError(
      'INVALID_LOCATION',
      `A location is a path or URL in a string, not ${inspect(pathOrUrl, { depth: -1 })}.`,
    );
  }
  if (/^file:/i.test(pathOrUrl))
    return toLocation(
      fileURLToPath(pathOrUrl.replace(/[?#]|%(?![0-9a-f]{2})/gi, encodeURIComponent)),
    );
  if (!isLocal(pathOrUrl)) return remoteLocation(pathOrUrl.replace(/\/+$/, ''));
  return path.resolve(pathOrUrl).replaceAll(path.sep, '/');
}

/** A location as users see it: local ones are `file:` URLs. */
export function toUrl(location: string): string {
  return isLocal(location) ? pathToFileURL(location).href.replace('file:///', 'file:/') : location;
}

/** The location that a path in a table's log names. */
export function resolveLoggedPath(root: string, loggedPath: string): string {
  const decoded = decodePath(loggedPath);
  if (/^file:/i.test(loggedPath)) return decoded.replace(/^file:(\/\/(localhost)?(?=\/))?/i, '');
  return URL_PREFIX.test(loggedPath) || loggedPath.startsWith('/') ? decoded : `${root}/${decoded}`;
}

/** A location as an absolute path in a table's log. */
export function toLoggedPath(location: string): string {
  return encodePath(isLocal(location) ? `file:${location}` : location);
}

/** The folder that holds a location, or undefined at the root. */
export function parentOf(location: string): string | undefined {
  const end = location.lastIndexOf('/');
  return end >= (URL_PREFIX.exec(location)?.[0].length ?? 1) ? location.slice(0, end) : undefined;
}

/** The `scheme://authority` of a location that is not local. */
export function originOf(location: string): string {
  return URL_PREFIX.exec(location)![0];
}

export function isOnWebServer(location: string): boolean {
  return /^https?:/i.test(location);
}

/** Whether the store can start a listing at a name. Others go through the whole folder. */
export function listsFromName(location: string): boolean {
  return /^(s3a?|gs):/i.test(location);
}

export function nameOf(location: string): string {
  return location.slice(location.lastIndexOf('/') + 1);
}

export function isInside(location: string, folder: string): boolean {
  return location.startsWith(`${folder}/`);
}
