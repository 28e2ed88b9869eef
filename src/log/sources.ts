// What a statement has read from elsewhere, which its commit records for lineage.
import type { Job } from '../engine/job.js';
import { decodePath } from '../protocol/actions.js';
import type { CommitInfo } from '../protocol/actions.js';
import { isInside, parentOf, toUrl } from '../storage/location.js';
import type { Snapshot } from './snapshot.js';

/** A table at some versions, or a folder of plain files. */
export interface Source {
  readonly location: string;
  /** The table's id. Absent for plain files. */
  readonly id?: string;
  readonly name?: string;
  readonly version?: number;
  /** Where the changes of several versions were read, the first of them. */
  readonly fromVersion?: number;
  /** Paths below `location`. */
  readonly files: Set<string>;
}

/** A source as a commit holds it. `files` may be only the first of `numFiles`. */
export interface LoggedSource extends Omit<Source, 'files'> {
  readonly numFiles: number;
  readonly files: readonly string[];
}

type Files = readonly { readonly path: string }[];

const MAX_SOURCES = 1000;
/** Keeps the line short enough for history to read it in one small request. */
const MAX_FILE_CHARACTERS = 4096;

const noted = new WeakMap<Job, Map<string, Source>>();

function keyOf({ location, version, fromVersion }: Omit<Source, 'files'>): string {
  return [location, version, fromVersion].join('\n');
}

export function noteSources(job: Job, sources: readonly Source[]): void {
  const known = noted.get(job) ?? new Map<string, Source>();
  noted.set(job, known);
  for (const source of sources) {
    const same = known.get(keyOf(source));
    if (same) for (const file of source.files) same.files.add(file);
    else known.set(keyOf(source), source);
  }
}

export function noteTable(
  job: Job,
  { location, version, table }: Pick<Snapshot, 'location' | 'version' | 'table'>,
  {
    name,
    fromVersion,
    files = [],
  }: { name?: readonly string[]; fromVersion?: number; files?: Files } = {},
): void {
  const paths = new Set(files.map(({ path }) => decodePath(path)));
  noteSources(job, [
    { location, id: table.metadata.id, name: name?.join('.'), version, fromVersion, files: paths },
  ]);
}

/** Adds to a table that is already noted. What a statement reads only to change it is no source. */
export function noteTableFiles(job: Job, { location, version }: Snapshot, files: Files): void {
  const source = noted.get(job)?.get(keyOf({ location, version }));
  if (source) for (const { path } of files) source.files.add(decodePath(path));
}

/** Notes plain files, under the folder that was asked for or else the one that holds each. */
export function noteFiles(
  job: Job,
  files: readonly { readonly location: string }[],
  folder?: string,
): void {
  noteSources(
    job,
    files.map(({ location }) => {
      const root =
        folder !== undefined && isInside(location, folder) ? folder : (parentOf(location) ?? '');
      return { location: root, files: new Set([location.slice(root.length + 1)]) };
    }),
  );
}

/** Gives the sources and forgets them, so that a compaction which follows the commit has none. */
export function takeSources(job: Job): Source[] {
  const sources = [...(noted.get(job)?.values() ?? [])];
  noted.delete(job);
  return sources;
}

/** A member of `commitInfo` that other engines pass over. Absent where nothing was read. */
export function sourcesInfo(job: Job): { siltSources?: LoggedSource[] } {
  const sources = takeSources(job)
    .sort((a, b) => Number(!a.id) - Number(!b.id))
    .slice(0, MAX_SOURCES);
  if (sources.length === 0) return {};
  return {
    siltSources: sources.map(({ location, files, ...rest }) => {
      let room = MAX_FILE_CHARACTERS / sources.length;
      const first = [...files].filter((file) => (room -= file.length + 3) >= 0);
      return { location: toUrl(location), ...rest, numFiles: files.size, files: first };
    }),
  };
}

/** Any writer may put anything in `commitInfo`, so what does not fit is passed over. */
export function loggedSources({ siltSources }: CommitInfo): LoggedSource[] {
  if (!Array.isArray(siltSources)) return [];
  return (siltSources as (LoggedSource | null)[]).filter(
    (source): source is LoggedSource =>
      typeof source?.location === 'string' &&
      [source.numFiles, source.version ?? 0].every(Number.isSafeInteger) &&
      Array.isArray(source.files) &&
      [source.id ?? '', source.name ?? '', ...source.files].every(
        (text) => typeof text === 'string',
      ),
  );
}
