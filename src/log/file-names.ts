export function logFolder(table: string): string {
  return `${table}/_delta_log`;
}

export function sidecarFolder(table: string): string {
  return `${logFolder(table)}/_sidecars`;
}

export function versionPrefix(version: number): string {
  return String(version).padStart(20, '0');
}

export function commitLocation(table: string, version: number): string {
  return `${logFolder(table)}/${versionPrefix(version)}.json`;
}

/** No other engine takes this name, nor the next, for part of the log. */
export function heldCommitLocation(table: string, version: number): string {
  return `${logFolder(table)}/${versionPrefix(version)}.held`;
}

export function heldCheckpointLocation(table: string, version: number): string {
  return `${heldCommitLocation(table, version)}.parquet`;
}

export function isHeldCheckpoint(location: string): boolean {
  return location.endsWith('.held.parquet');
}

export function checksumLocation(table: string, version: number): string {
  return `${logFolder(table)}/${versionPrefix(version)}.crc`;
}

export function lastCheckpointLocation(table: string): string {
  return `${logFolder(table)}/_last_checkpoint`;
}

/** Where Hadoop keeps its own checksum of a local file. It refuses the file if the two disagree. */
export function hadoopChecksumLocation(location: string): string {
  return location.replace(/[^/]+$/, '.$&.crc');
}

export type LogFileName =
  | { readonly kind: 'commit' | 'held' | 'checksum'; readonly version: number }
  | { readonly kind: 'compaction'; readonly version: number; readonly lastVersion: number }
  | {
      readonly kind: 'checkpoint';
      readonly version: number;
      readonly parts: number;
      readonly id: string;
    };

export function parseLogFileName(name: string): LogFileName | undefined {
  if (!/^\d{20}\./.test(name)) return undefined;
  const version = Number(name.slice(0, 20));
  const rest = name.slice(21);
  if (rest === 'json') return { kind: 'commit', version };
  if (rest === 'held') return { kind: 'held', version };
  if (rest === 'crc') return { kind: 'checksum', version };
  if (/^\d{20}\.compacted\.json$/.test(rest))
    return { kind: 'compaction', version, lastVersion: Number(rest.slice(0, 20)) };
  const parts = /^checkpoint\.\d{10}\.(\d{10})\.parquet$/.exec(rest)?.[1];
  if (parts) return { kind: 'checkpoint', version, parts: Number(parts), id: parts };
  return /^checkpoint\.(parquet|[^.]+\.(json|parquet))$/.test(rest) || isHeldCheckpoint(name)
    ? { kind: 'checkpoint', version, parts: 1, id: rest }
    : undefined;
}
