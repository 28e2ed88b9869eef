// Real emulators of the three clouds, on loopback, with dummy credentials.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import path from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { BlobServiceClient, StorageSharedKeyCredential } from '@azure/storage-blob';
import { installOnce, installPython, PEERS, PYTHON, run } from '../../interop/support/install.js';

const PINS = path.resolve('test/system/support/emulator-versions.json');
const AZURE_KEY = Buffer.from('a dummy key for the emulator').toString('base64');

// No SDK may go looking for a cloud's metadata service.
Object.assign(process.env, {
  AWS_EC2_METADATA_DISABLED: 'true',
  METADATA_SERVER_DETECTION: 'none',
});

function install() {
  installPython();
  installOnce(PINS, () => {
    const pins = JSON.parse(readFileSync(PINS, 'utf8'));
    run(
      'npm',
      'install',
      '--silent',
      '--ignore-scripts',
      '--prefix',
      path.join(PEERS, 'azurite'),
      `azurite@${pins.azurite}`,
    );
    execFileSync(
      'go',
      ['install', `github.com/fsouza/fake-gcs-server@${pins['fake-gcs-server']}`],
      { env: { ...process.env, GOBIN: path.join(PEERS, 'bin') } },
    );
  });
}

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

async function serve(command, argumentsFor, env = {}) {
  install();
  const port = await freePort();
  const endpoint = `http://127.0.0.1:${port}`;
  const child = spawn(command, argumentsFor(String(port)), {
    stdio: 'ignore',
    env: { ...process.env, ...env },
  });
  for (
    let tries = 0;
    !(await fetch(endpoint).then(
      () => true,
      () => false,
    ));
    tries++
  ) {
    if (tries === 600 || child.exitCode !== null) throw new Error(`${command} did not start.`);
    await setTimeout(100);
  }
  return { endpoint, stop: () => child.kill() };
}

export async function startS3() {
  const { endpoint, stop } = await serve(PYTHON, (port) => [
    '-m',
    'moto.server',
    '--host',
    '127.0.0.1',
    '--port',
    port,
  ]);
  await fetch(`${endpoint}/lake`, { method: 'PUT' });
  return {
    root: 's3://lake',
    stop,
    storage: {
      s3: { endpoint, region: 'us-east-1', accessKeyId: 'dummy', secretAccessKey: 'dummy-secret' },
    },
  };
}

export async function startAzure() {
  const flags = [
    '--blobHost',
    '127.0.0.1',
    '--inMemoryPersistence',
    '--disableTelemetry',
    '--skipApiVersionCheck',
    '--silent',
  ];
  const server = await serve(
    path.join(PEERS, 'azurite/node_modules/.bin/azurite-blob'),
    (port) => [...flags, '--blobPort', port],
    { AZURITE_ACCOUNTS: `dummy:${AZURE_KEY}` },
  );
  const endpoint = `${server.endpoint}/dummy`;
  await new BlobServiceClient(
    endpoint,
    new StorageSharedKeyCredential('dummy', AZURE_KEY),
  ).createContainer('lake');
  return {
    root: 'abfss://lake@dummy.dfs.core.windows.net',
    stop: server.stop,
    storage: { azure: { endpoint, accountKey: AZURE_KEY } },
  };
}

export async function startGcs() {
  const flags = ['-scheme', 'http', '-host', '127.0.0.1', '-backend', 'memory'];
  const { endpoint, stop } = await serve(path.join(PEERS, 'bin/fake-gcs-server'), (port) => [
    ...flags,
    '-port',
    port,
    '-external-url',
    `http://127.0.0.1:${port}`,
  ]);
  await fetch(`${endpoint}/storage/v1/b`, {
    method: 'POST',
    body: JSON.stringify({ name: 'lake' }),
  });
  return { root: 'gs://lake', stop, storage: { gcs: { endpoint, projectId: 'dummy' } } };
}
