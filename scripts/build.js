import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';

const shared = { bundle: true, splitting: true, format: 'esm' };

function buildPackage() {
  return build({
    ...shared,
    entryPoints: { index: 'src/index.ts', cli: 'src/cli/main.ts' },
    outdir: 'dist',
    platform: 'node',
    target: 'node20',
    packages: 'external',
  });
}

/** The page's libraries ship inside it, so their licences must too. */
function licencesOf({ inputs }) {
  const folders = new Set(
    Object.keys(inputs).flatMap((file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []),
  );
  return [...folders].sort().flatMap((folder) =>
    readdirSync(folder)
      .filter((name) => /^licen[cs]e/i.test(name))
      .map(
        (name) =>
          `${folder.replace(/.*node_modules\//, '')}\n\n${readFileSync(`${folder}/${name}`, 'utf8')}`,
      ),
  );
}

async function buildPage() {
  const { metafile } = await build({
    ...shared,
    entryPoints: ['index.html', 'icon.svg', 'main.tsx'].map((name) => `src/explorer/page/${name}`),
    outdir: 'dist/explorer',
    loader: { '.html': 'copy', '.svg': 'copy' },
    target: 'es2022',
    minify: true,
    metafile: true,
  });
  writeFileSync('dist/explorer/licences.txt', licencesOf(metafile).join('\n\n'));
}

rmSync('dist', { recursive: true, force: true });
await Promise.all([buildPackage(), buildPage()]);
