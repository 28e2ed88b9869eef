// A Spark Connect cluster and a Unity Catalog server, on loopback.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { listen } from '../../support/proxy.js';
import { installDeltaJars, installJars, JARS, PEERS, PYTHON, run, SUPPORT } from './install.js';

export const SPARK_TOKEN = 'test-token';
const QUICK_JVM = ['-XX:TieredStopAtLevel=1', '-XX:+UseSerialGC', '-XX:ReservedCodeCacheSize=256m'];

function isListening(port) {
  const socket = connect(port, '127.0.0.1');
  return once(socket, 'connect')
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}

/** Runs a program in a folder of its own, and waits for it to listen. */
async function serve(name, start) {
  const probe = await listen(() => undefined);
  const port = Number(new URL(probe.url).port);
  probe.stop();
  const folder = mkdtempSync(path.join(tmpdir(), 'silt-server-'));
  const child = start(port, folder);
  const exited = once(child, 'exit');
  const stop = async () => {
    child.kill();
    await exited;
    rmSync(folder, { recursive: true, force: true });
  };
  for (let tries = 0; !(await isListening(port)); tries++) {
    if (tries === 900 || child.exitCode !== null)
      throw (await stop(), new Error(`${name} did not start.`));
    await setTimeout(200);
  }
  return { port, folder, stop };
}

/** A driver and two executor processes. SILT_SPARK_CONNECT_PORT names one that is already running. */
export async function startSparkConnect() {
  if (process.env.SILT_SPARK_CONNECT_PORT)
    return { port: Number(process.env.SILT_SPARK_CONNECT_PORT), stop: () => undefined };
  installDeltaJars();
  const home = execFileSync(PYTHON, ['-c', 'import pyspark; print(pyspark.__path__[0])'], {
    encoding: 'utf8',
  }).trim();
  return serve('Spark Connect', (port, folder) => {
    const standIns = ['FolderBucket', 'ConditionalLogStore'].map(
      (name) => `${SUPPORT}/${name}.java`,
    );
    run(
      'javac',
      '-proc:none',
      '-cp',
      `${JARS}/*:${home}/jars/*`,
      '-d',
      `${folder}/classes`,
      ...standIns,
    );
    const classPath = `${JARS}/*:${folder}/classes`;
    const settings = {
      'spark.connect.grpc.binding.address': '127.0.0.1',
      'spark.connect.grpc.binding.port': port,
      'spark.connect.authenticate.token': SPARK_TOKEN,
      'spark.driver.host': '127.0.0.1',
      'spark.driver.bindAddress': '127.0.0.1',
      'spark.driver.memory': '2g',
      'spark.driver.extraClassPath': classPath,
      'spark.executor.extraClassPath': classPath,
      'spark.driver.extraJavaOptions': QUICK_JVM.join(' '),
      'spark.executor.extraJavaOptions': QUICK_JVM.join(' '),
      'spark.hadoop.fs.s3.impl': 'FolderBucket',
      'spark.delta.logStore.s3.impl': 'ConditionalLogStore',
      'spark.ui.enabled': false,
      'spark.sql.extensions': 'io.delta.sql.DeltaSparkSessionExtension',
      'spark.sql.catalog.spark_catalog': 'org.apache.spark.sql.delta.catalog.DeltaCatalog',
      'spark.sql.shuffle.partitions': 2,
      'spark.databricks.delta.snapshotPartitions': 1,
      'spark.sql.codegen.wholeStage': false,
      'spark.sql.adaptive.enabled': false,
    };
    return spawn(
      path.join(home, 'bin/spark-submit'),
      [
        '--master',
        'local-cluster[2,1,1024]',
        '--class',
        'org.apache.spark.sql.connect.service.SparkConnectServer',
        ...Object.entries(settings).flatMap((pair) => ['--conf', pair.join('=')]),
        'spark-internal',
      ],
      {
        cwd: folder,
        stdio: 'ignore',
        env: {
          ...process.env,
          SPARK_HOME: home,
          SPARK_SCALA_VERSION: '2.13',
          SPARK_LOCAL_IP: '127.0.0.1',
        },
      },
    );
  });
}

/** The open-source server with authorization on, and its administrator's token. */
export async function startUnity(properties) {
  const jars = path.join(PEERS, 'unity-jars');
  installJars('unity-pom.xml', jars);
  const { port, folder, stop } = await serve('Unity Catalog', (port, folder) => {
    const write = (name, values) =>
      writeFileSync(
        path.join(folder, 'etc/conf', name),
        Object.entries(values)
          .map((pair) => pair.join('='))
          .join('\n'),
      );
    mkdirSync(path.join(folder, 'etc/conf'), { recursive: true });
    write('server.properties', {
      'server.env': 'dev',
      'server.authorization': 'enable',
      'server.allowed-issuers': 'internal',
      'server.audiences': 'silt',
      'storage-root.tables': `file://${folder}/managed`,
      ...properties,
    });
    write('hibernate.properties', {
      'hibernate.connection.driver_class': 'org.h2.Driver',
      'hibernate.connection.url': 'jdbc:h2:mem:unity;DB_CLOSE_DELAY=-1',
      'hibernate.hbm2ddl.auto': 'update',
    });
    return spawn(
      'java',
      [...QUICK_JVM, '-cp', `${jars}/*`, path.join(SUPPORT, 'UnityServer.java'), String(port)],
      {
        cwd: folder,
        stdio: ['pipe', 'ignore', 'ignore'],
        env: { ...process.env, AWS_EC2_METADATA_DISABLED: 'true' },
      },
    );
  });
  return {
    url: `http://127.0.0.1:${port}`,
    token: readFileSync(path.join(folder, 'etc/conf/token.txt'), 'utf8').trim(),
    stop,
  };
}
