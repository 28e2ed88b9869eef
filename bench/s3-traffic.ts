// Counts the requests and bytes that reach an S3 emulator, through a proxy on loopback.
import { parquetMetadata } from 'hyparquet';
import { Lakehouse, DeltaTable } from '../src/index.js';
import { StorageRouter } from '../src/storage/router.js';
import { startProxy } from '../test/support/proxy.js';
import { startS3 } from '../test/system/support/emulators.js';

const LOCATION = 's3://lake/orders';

async function columnAndFooterBytes(
  storage: StorageRouter,
  name: string,
): Promise<{ column: number; footers: number }> {
  const sizes = { column: 0, footers: 0 };
  for (const { location } of (await storage.list(LOCATION)).filter((file) =>
    file.name.endsWith('.parquet'),
  )) {
    const metadata = parquetMetadata(new Uint8Array((await storage.get(location))!).buffer);
    sizes.footers += metadata.metadata_length + 8;
    for (const { meta_data: chunk } of metadata.row_groups.flatMap(({ columns }) => columns)) {
      if (chunk!.path_in_schema[0] === name) sizes.column += Number(chunk!.total_compressed_size);
    }
  }
  return sizes;
}

const emulator = await startS3();
const proxy = await startProxy(emulator.storage.s3.endpoint);
try {
  const lake = await Lakehouse.open('s3://lake/warehouse', { storage: emulator.storage });
  await lake.sql(
    `CREATE TABLE delta.\`${LOCATION}\` AS SELECT id, rand() AS price, uuid() AS note FROM range(1000000)`,
  );
  const { column, footers } = await columnAndFooterBytes(
    new StorageRouter(emulator.storage),
    'price',
  );
  const table = await DeltaTable.open(LOCATION, {
    storage: { s3: { ...emulator.storage.s3, endpoint: proxy.url } },
  });

  proxy.requests.length = 0;
  await table.scan({ columns: ['price'] }).toArrow();
  const fetched = proxy.requests.reduce((sum, { bytes }) => sum + bytes, 0);
  console.log(
    `One column of three: ${fetched} bytes in ${proxy.requests.length} requests, ${((fetched - footers) / column).toFixed(3)}x the column's bytes plus the footers (goal 1.3x)`,
  );

  for (const which of [
    'The first append, which also proves conditional writes',
    'A later append',
  ]) {
    proxy.requests.length = 0;
    await table.append([{ id: -1 }]);
    console.log(
      `${which}: ${proxy.requests.length} requests (${proxy.requests.map(({ method }) => method).join(', ')})`,
    );
  }
} finally {
  proxy.stop();
  emulator.stop();
}
