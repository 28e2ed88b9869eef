import { readdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import type { Handler } from 'hono';
import { getMimeType } from 'hono/utils/mime';

/** Serves the built page. It holds no data, so it needs no token. */
export function pageHandler(): Handler {
  const root = path.dirname(createRequire(import.meta.url).resolve('silt-delta/package.json'));
  const folder = path.join(root, 'dist/explorer');
  // Read up front, so that no request ever names a file.
  const assets = new Map(
    readdirSync(folder).map((name) => [
      `/assets/${name}`,
      readFileSync(path.join(folder, name), 'utf8'),
    ]),
  );
  const page = assets.get('/assets/index.html')!;
  return (context) => {
    const { path: wanted } = context.req;
    if (!wanted.startsWith('/assets/'))
      return context.html(page.replace('STYLE_NONCE', context.get('secureHeadersNonce')!));
    const asset = assets.get(wanted);
    return asset === undefined
      ? context.notFound()
      : context.body(asset, 200, { 'content-type': getMimeType(wanted)! });
  };
}
