import { spawnSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { build } from 'esbuild';

/** Small packages of many files, which load much faster from inside a bundle. */
const BUNDLED = ['commander', 'fastest-levenshtein', 'hyparquet', 'lossless-json', 'string-width'];

/** The code that these run is what the command finds compiled. The second reads a checkpoint. */
const TYPICAL_SCRIPTS = [
  `CREATE TABLE t (id BIGINT, name STRING) TBLPROPERTIES ('delta.checkpointInterval' = 2);
   INSERT INTO t VALUES (1, 'a'); INSERT INTO t VALUES (2, 'b')`,
  `INSERT INTO t (id) VALUES (3); SELECT count(*) FROM t; DESCRIBE HISTORY t;
   SELECT name, sum(id) FROM t WHERE id > 1 GROUP BY name ORDER BY name LIMIT 5`,
];

const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
const forNode = {
  bundle: true,
  metafile: true,
  outdir: 'dist',
  platform: 'node',
  target: 'node20',
  external: Object.keys(dependencies).filter((name) => !BUNDLED.includes(name)),
};

function buildLibrary() {
  return build({ ...forNode, entryPoints: ['src/index.ts'], format: 'esm', splitting: true });
}

/** The command is one function, which src/cli/start.ts compiles and calls. */
function buildCommand() {
  return build({
    ...forNode,
    entryPoints: { command: 'src/cli/main.ts' },
    outExtension: { '.js': '.cjs' },
    minify: true,
    banner: { js: '(function (require, __filename) {' },
    footer: { js: '})' },
    define: { 'import.meta.url': '__filename' },
    supported: { 'dynamic-import': false },
  });
}

function buildStarter() {
  return build({
    ...forNode,
    entryPoints: { cli: 'src/cli/start.ts' },
    outExtension: { '.js': '.cjs' },
  });
}

function buildPage() {
  return build({
    bundle: true,
    metafile: true,
    entryPoints: ['index.html', 'icon.svg', 'main.tsx'].map((name) => `src/explorer/page/${name}`),
    outdir: 'dist/explorer',
    format: 'esm',
    splitting: true,
    loader: { '.html': 'copy', '.svg': 'copy' },
    target: 'es2022',
    minify: true,
  });
}

/** Libraries ship inside the bundles, so their licences must too. */
function licencesOf(files) {
  const folders = new Set(
    files.flatMap((file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []),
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

function saveBytecode() {
  const warehouse = mkdtempSync(path.join(tmpdir(), 'silt-build-'));
  for (const sql of TYPICAL_SCRIPTS) {
    spawnSync(process.execPath, ['scripts/save-bytecode.cjs', 'sql', '-w', warehouse, '-e', sql], {
      // The builder's own SILT_ variables could send these statements to a cluster.
      env: {},
      stdio: ['ignore', 'pipe', 'inherit'],
    });
  }
  rmSync(warehouse, { recursive: true });
}

rmSync('dist', { recursive: true, force: true });
const builds = await Promise.all([buildLibrary(), buildCommand(), buildStarter(), buildPage()]);
const inputs = builds.flatMap(({ metafile }) => Object.keys(metafile.inputs));
writeFileSync('dist/licences.txt', licencesOf(inputs).join('\n\n'));
saveBytecode();
