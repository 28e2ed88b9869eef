import { posix } from 'node:path';
import type { TableDefinition } from '../../protocol/table-definition.js';
import { partitionFolder } from '../../protocol/partition-path.js';
import { isInside, nameOf } from '../../storage/location.js';
import type { Entry } from '../../storage/storage.js';

// Which files of a table's folder VACUUM may delete. Every doubt is settled by keeping the file.

/** What Silt leaves behind when a process dies during a write. */
const LITTER = /^\.silt-staging-[^/]*\/|(^|\/)\.[0-9a-f-]{36}\.tmp$/;
/** Hadoop keeps a checksum beside each local file. */
const CHECKSUM = /(^|\/)\.([^/]+)\.crc$/;
const DOTTED = /(^|\/)\./;
const LOG_FOLDER = '/_delta_log/';

/** Some file systems ignore case or normalise accents, so a listing may spell a name differently from the log. */
function folded(name: string): string {
  return name.normalize().toLowerCase();
}

/** A test for whether a name below `root` may be one of these locations. */
export function matcherFor(root: string, locations: Iterable<string>): (name: string) => boolean {
  const inside = new Set<string>();
  // An absolute path may reach this very folder by another route, such as a link or a mount.
  const elsewhere = new Set<string>();
  for (const location of locations) {
    if (isInside(location, root) && !location.includes('/../'))
      inside.add(folded(posix.normalize(location.slice(root.length + 1))));
    else elsewhere.add(nameOf(location));
  }
  return (name) => inside.has(folded(name)) || (elsewhere.size > 0 && elsewhere.has(nameOf(name)));
}

/** A test for names that hold no table data: the log, stream checkpoints, Iceberg's metadata and the like. */
function hiddenIn(table: TableDefinition): (name: string) => boolean {
  const partitionPrefixes = table.partitionFields.map((field) =>
    partitionFolder({ [table.physicalName(field)]: '' }).slice(0, -1),
  );
  const isHidden = (part: string): boolean =>
    /^[._]/.test(part) &&
    part !== '_change_data' &&
    !partitionPrefixes.some((prefix) => prefix && part.startsWith(prefix));
  return (name) =>
    name.startsWith('metadata/') || (/(^|\/)[._]/.test(name) && name.split('/').some(isHidden));
}

/** The folders above a name, innermost first. */
export function foldersOf(name: string): string[] {
  const parts = name.split('/');
  return parts.slice(1).map((_, depth) => parts.slice(0, -1 - depth).join('/'));
}

export interface Garbage {
  /** Data, change and deletion vector files. */
  readonly files: readonly Entry[];
  /** Their checksums, and what dead writers left. */
  readonly litter: readonly Entry[];
}

/** Picks from a listing of the table's folder. Another table inside it is left alone. */
export function garbageIn(
  entries: readonly Entry[],
  table: TableDefinition,
  isNeeded: (name: string) => boolean,
  cutoff: number,
): Garbage {
  const nestedTables = new Set(
    entries
      .filter(({ name }) => name.includes(LOG_FOLDER))
      .map(({ name }) => name.slice(0, name.indexOf(LOG_FOLDER))),
  );
  const isOurs = ({ name }: Entry): boolean =>
    nestedTables.size === 0 || !foldersOf(name).some((folder) => nestedTables.has(folder));
  const isHidden = hiddenIn(table);
  const old = entries.filter((entry) => entry.modificationTime <= cutoff && isOurs(entry));
  const dotted = old.filter(({ name }) => DOTTED.test(name));
  const files = old.filter(({ name }) => !isHidden(name) && !isNeeded(name));
  const names = new Set(dotted.length > 0 ? files.map(({ name }) => name) : []);
  const isLitter = ({ name }: Entry): boolean =>
    LITTER.test(name) || (CHECKSUM.test(name) && names.has(name.replace(CHECKSUM, '$1$2')));
  return { files, litter: dotted.filter(isLitter) };
}
