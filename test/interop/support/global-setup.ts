import { spawn } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { installDeltaJars, installPython, JARS, PYTHON, SUPPORT } from './install.js';

/** Starts the one Spark process of the run, unless SILT_SPARK_URL names one already running. */
export default async function setup() {
  installPython();
  if (process.env.SILT_SPARK_URL) return undefined;
  installDeltaJars();
  const server = spawn(PYTHON, [path.join(SUPPORT, 'spark_server.py'), JARS], {
    stdio: ['pipe', 'pipe', 'inherit'],
    env: { ...process.env, SPARK_LOCAL_IP: '127.0.0.1', PYSPARK_PYTHON: PYTHON, TZ: 'UTC' },
  });
  for await (const line of createInterface(server.stdout)) {
    if (!line.startsWith('port ')) continue;
    process.env.SILT_SPARK_URL = `http://127.0.0.1:${line.slice('port '.length)}`;
    return async () => {
      server.stdin.end();
      await once(server, 'exit');
    };
  }
  throw new Error('Delta Spark did not start. It needs Java 17 or newer.');
}
