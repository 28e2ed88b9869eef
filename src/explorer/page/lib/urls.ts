export type Query = Readonly<Record<string, string | number | undefined>>;

export function withQuery(path: string, query: Query): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== '');
  return given.length > 0
    ? `${path}?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}`
    : path;
}

/** The URL of a catalog, schema or table, or of one of a table's views. */
export function browseUrl(parts: readonly (string | number)[], query: Query = {}): string {
  return withQuery(['/browse', ...parts.map(encodeURIComponent)].join('/'), query);
}

export function segmentsOf(path: string): string[] {
  try {
    return path.split('/').filter(Boolean).map(decodeURIComponent);
  } catch {
    return [path];
  }
}
