// Installs the pinned peers: delta-rs, Polars and PySpark from PyPI, and Delta's jars from Maven.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';

export const SUPPORT = path.resolve('test/interop/support');
export const PEERS = path.resolve(process.env.SILT_PEERS_DIR ?? '.peers');
export const PYTHON = path.join(PEERS, 'venv/bin/python');
export const JARS = path.join(PEERS, 'jars');

export function run(command, ...args) {
  execFileSync(command, args, { stdio: ['ignore', 'inherit', 'inherit'] });
}

/** Runs `install` unless it already succeeded for this content of the file that pins versions. */
export function installOnce(pinFile, install) {
  const stamp = path.join(PEERS, `${path.basename(pinFile)}.installed`);
  const pins = readFileSync(pinFile, 'utf8');
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === pins) return;
  mkdirSync(PEERS, { recursive: true });
  install(pinFile);
  writeFileSync(stamp, pins);
}

export function installPython() {
  installOnce(path.join(SUPPORT, 'requirements.txt'), (requirements) => {
    run('python3', '-m', 'venv', path.join(PEERS, 'venv'));
    run(PYTHON, '-m', 'pip', 'install', '--quiet', '--requirement', requirements);
  });
}

/** Fills a folder with the jars that a pom of this folder depends on. */
export function installJars(pomName, folder, ...flags) {
  installOnce(path.join(SUPPORT, pomName), (pom) => {
    rmSync(folder, { recursive: true, force: true });
    const goal = ['dependency:copy-dependencies', `-DoutputDirectory=${folder}`];
    run('mvn', '--quiet', '--batch-mode', '--file', pom, ...goal, ...flags);
  });
}

export function installDeltaJars() {
  // Spark brings its own copy of everything else that Delta depends on.
  installJars('pom.xml', JARS, '-DincludeGroupIds=io.delta,io.unitycatalog');
}
