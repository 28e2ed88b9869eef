// Appends numbered batches to a table, and prints each number once it is acknowledged.
import { writeSync } from 'node:fs';
import { DeltaTable } from '../../dist/index.js';

const [location, writer, count, mixed] = process.argv.slice(2);
const table = await DeltaTable.open(location);
for (let batch = 0; batch < Number(count); batch++) {
  await table.append([0, 1].map((half) => ({ writer: Number(writer), batch, half })));
  writeSync(1, `${batch}\n`);
  if (!mixed) continue;
  await table.update({ set: { half: '1 - half' }, where: `writer = ${writer}` });
  await table.optimize();
}
await table.close();
