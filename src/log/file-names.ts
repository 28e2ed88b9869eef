export function logFolder(table: string): string {
  return `${table}/_delta_log`;
}

export function versionPrefix(version: number): string {
  return String(version).padStart(20, '0');
}

export function commitLocation(table: string, version: number): string {
  return `${logFolder(table)}/${versionPrefix(version)}.json`;
}

export type LogFileName =
  | { readonly kind: 'commit'; readonly version: number }
  | {
      readonly kind: 'checkpoint';
      readonly version: number;
      readonly parts: number;
      readonly id: string;
    };

export function parseLogFileName(name: string): LogFileName | undefined {
  const [, digits, rest = ''] = /^(\d{20})\.(.+)$/.exec(name) ?? [];
  const version = Number(digits);
  if (rest === 'json') return { kind: 'commit', version };
  const parts = /^checkpoint\.\d{10}\.(\d{10})\.parquet$/.exec(rest)?.[1];
  if (parts) return { kind: 'checkpoint', version, parts: Number(parts), id: parts };
  return /^checkpoint\.(parquet|[0-9a-f-]{36}\.(json|parquet))$/i.test(rest)
    ? { kind: 'checkpoint', version, parts: 1, id: rest }
    : undefined;
}
