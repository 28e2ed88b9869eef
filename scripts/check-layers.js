// Fails when a folder of src/ imports from one above it, or uses a package that another one owns.
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import ts from 'typescript';

const LAYERS_FROM_BOTTOM = [
  'errors',
  'protocol',
  'storage',
  'sql',
  'engine',
  'log',
  'table',
  'operations',
  'catalog',
  'api',
  'index',
  'explorer',
  'cli',
];
const PURE_LAYERS = ['errors', 'protocol', 'sql'];
const IMPURE_MODULES = /^node:(fs|net|https?|os|child_process|worker_threads)/;

const layerOf = (file) =>
  path
    .relative('src', file)
    .split(path.sep)[0]
    .replace(/\.[jt]s$/, '');

function problemWith(file, specifier) {
  const layer = layerOf(file);
  if (!LAYERS_FROM_BOTTOM.includes(layer)) return 'is in no known layer';
  if (specifier.startsWith('.') && !specifier.endsWith('/package.json')) {
    const target = layerOf(path.join(path.dirname(file), specifier));
    const upward = LAYERS_FROM_BOTTOM.indexOf(target) > LAYERS_FROM_BOTTOM.indexOf(layer);
    return upward ? `imports ${specifier}, from the higher layer ${target}` : undefined;
  }
  if (specifier.startsWith('@duckdb/') && layer !== 'engine') return 'imports DuckDB';
  if (PURE_LAYERS.includes(layer) && IMPURE_MODULES.test(specifier)) return `imports ${specifier}`;
  return undefined;
}

const files = readdirSync('src', { recursive: true })
  .filter((name) => /\.tsx?$/.test(name))
  .map((name) => path.join('src', name));
const problems = files.flatMap((file) =>
  ts
    .preProcessFile(readFileSync(file, 'utf8'))
    .importedFiles.map(({ fileName }) => problemWith(file, fileName))
    .filter(Boolean)
    .map((problem) => `${file} ${problem}`),
);

console.log(problems.join('\n') || `Layers hold in ${files.length} files.`);
process.exitCode = problems.length > 0 ? 1 : 0;
