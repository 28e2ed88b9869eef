import { randomBytes, randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { DeltaTable, Lakehouse } from '../../src/index.js';
import { mapConcurrently } from '../../src/storage/concurrency.js';
import { StorageRouter } from '../../src/storage/router.js';

/** What every store must do. `place` gives a root location and the options that reach it. */
export function storageContract(
  place: () => { root: string; storage?: object },
  { pageSize = 0 } = {},
) {
  const fresh = () => {
    const { root, storage: options = {} } = place();
    return { folder: `${root}/${randomUUID()}`, options, storage: new StorageRouter(options) };
  };
  const names = (entries) => entries.map(({ name, isFolder }) => name + (isFolder ? '/' : ''));

  test('files are read whole or in part, and missing ones are no error', async () => {
    const { storage, folder } = fresh();
    const location = `${folder}/a=%2F é+&#?[1]/file`;
    const written = await storage.put(location, Buffer.from('0123456789'));
    expect(await storage.head(location)).toMatchObject({ size: 10, etag: written.etag });
    expect(await storage.list(folder, { recursive: true })).toMatchObject([
      { location, size: 10, etag: written.etag },
    ]);
    expect(String(await storage.get(location))).toBe('0123456789');
    expect(String(await storage.get(location, { start: 2, end: 5 }))).toBe('234');
    expect((await storage.put(location, Buffer.from('another'))).etag).not.toBe(written.etag);
    await storage.delete([location, `${folder}/never-there`]);
    expect([
      await storage.head(location),
      await storage.get(location),
      await storage.head(folder),
      await storage.list(`${folder}/none`),
    ]).toEqual([undefined, undefined, undefined, []]);
  });

  test('a listing is in order, shallow or deep, from a name, and keeps to its folder', async () => {
    const { storage, folder } = fresh();
    for (const name of ['t/b', 't/a', 't/c/d/e', 't2/x'])
      await storage.put(`${folder}/${name}`, Buffer.of(1));
    expect(names(await storage.list(`${folder}/t`))).toEqual(['a', 'b', 'c/']);
    expect(names(await storage.list(`${folder}/t`, { recursive: true, startAfter: 'a' }))).toEqual([
      'b',
      'c/d/e',
    ]);
    await storage.deleteFolder(`${folder}/t`);
    expect(names(await storage.list(folder, { recursive: true }))).toEqual(['t2/x']);
  });

  if (pageSize) {
    test('listing and deleting go beyond one page', async () => {
      const { storage, folder } = fresh();
      const locations = Array.from({ length: pageSize + 5 }, (_, index) => `${folder}/${index}`);
      await mapConcurrently(locations, 16, (location) => storage.put(location, Buffer.of(1)));
      expect(await storage.list(folder)).toHaveLength(locations.length);
      await storage.delete(locations);
      expect(await storage.list(folder)).toEqual([]);
    });
  }

  test('a name is won once', async () => {
    const { storage, folder } = fresh();
    const results = await Promise.all(
      [0, 1, 2, 3].map((writer) => storage.putIfAbsent(`${folder}/commit`, Buffer.of(writer))),
    );
    expect(results.flatMap((file, writer) => (file ? writer : []))).toEqual([
      ...(await storage.get(`${folder}/commit`)),
    ]);
    expect(names(await storage.list(folder))).toEqual(['commit']);
  });

  test('a file of several parts uploads whole', async () => {
    const { storage, folder } = fresh();
    const bytes = randomBytes(17 * 1024 * 1024);
    const staging = await storage.createStagingFolder(folder);
    writeFileSync(`${staging}/big`, bytes);
    expect(await storage.upload(`${staging}/big`, `${folder}/big`)).toMatchObject({
      size: bytes.length,
    });
    await storage.deleteFolder(staging);
    expect((await storage.get(`${folder}/big`)).equals(bytes)).toBe(true);
  });

  test('a whole warehouse lives there', async () => {
    const { folder, options, storage } = fresh();
    const lake = await Lakehouse.open(folder, { storage: options });
    await lake.sql(`CREATE TABLE t PARTITIONED BY (part) TBLPROPERTIES ('delta.enableDeletionVectors' = true, 'delta.checkpointInterval' = 2)
        AS SELECT id, uuid() AS noise, 'a/ %' || id % 2 AS part FROM range(20000);
      DELETE FROM t WHERE id < 10; INSERT INTO t VALUES (-1, '', NULL); UPDATE t SET id = 0 WHERE id = 19999; OPTIMIZE t`);
    const { location } = await (await lake.table('t')).detail();
    const table = await DeltaTable.open(location, { storage: options });
    expect(await table.scan({ where: 'id < 11', columns: ['id', 'part'] }).toArray()).toEqual(
      expect.arrayContaining([
        { id: -1n, part: null },
        { id: 0n, part: 'a/ %1' },
        { id: 10n, part: 'a/ %0' },
      ]),
    );
    expect((await lake.sql('SELECT count(DISTINCT noise) AS n FROM t')).rows).toEqual([
      { n: 19991n },
    ]);
    await lake.sql('DROP TABLE t');
    expect(await storage.list(`${folder}/default.db`, { recursive: true })).toEqual([]);
  });
}
