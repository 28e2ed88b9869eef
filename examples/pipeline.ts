// Raw CSV files -> a checked table -> a summary that is kept up to date by MERGE.
// Stop it at any point and run it again: every trip is still counted once.
//
//   npx tsx examples/pipeline.ts [FOLDER]
import { existsSync } from 'node:fs';
import { mkdir, rename, writeFile } from 'node:fs/promises';
import { Lakehouse } from 'silt-delta';
import type { DeltaTable } from 'silt-delta';

interface Trip {
  station: string;
  minutes: number;
}

interface Total {
  station: string;
  trips: number;
  minutes: number;
}

const STATIONS = ['Harbour', 'Market', 'Old Mill', 'University'];
const DAYS = 6;
const TRIPS_A_DAY = 500;

const folder = process.argv[2] ?? './warehouse/pipeline';

/** Stands in for the system that delivers a file each day. Some of its trips have no station. */
async function deliver(day: number): Promise<void> {
  const file = `${folder}/raw/day-${day}.csv`;
  if (existsSync(file)) return;
  const lines = Array.from({ length: TRIPS_A_DAY }, (_, index) => {
    const id = (day - 1) * TRIPS_A_DAY + index;
    const station = id % 50 === 7 ? '' : STATIONS[((id * 7) % 11) % STATIONS.length];
    return `${id},2024-05-0${day},${station},${1 + ((id * 37) % 150)}\n`;
  });
  await mkdir(`${folder}/raw`, { recursive: true });
  // Renamed into place, so that half a file is never loaded.
  await writeFile(`${folder}/incoming`, `id,day,station,minutes\n${lines.join('')}`);
  await rename(`${folder}/incoming`, file);
}

async function addToSummary(trips: Trip[], summary: DeltaTable<Total>): Promise<void> {
  const totals = new Map<string, Total>();
  for (const { station, minutes } of trips) {
    const total = totals.get(station) ?? { station, trips: 0, minutes: 0 };
    totals.set(station, { station, trips: total.trips + 1, minutes: total.minutes + minutes });
  }
  await summary
    .merge([...totals.values()], { on: 't.station = s.station' })
    .whenMatchedUpdate({ trips: 't.trips + s.trips', minutes: 't.minutes + s.minutes' })
    .whenNotMatchedInsertAll()
    .execute();
}

const lake = await Lakehouse.open(folder);
await lake.sql(`
  CREATE TABLE IF NOT EXISTS trips (
    id BIGINT, day DATE, station STRING, minutes INT,
    CONSTRAINT has_id EXPECT (id IS NOT NULL) ON VIOLATION FAIL UPDATE,
    CONSTRAINT has_station EXPECT (station IS NOT NULL) ON VIOLATION DROP ROW,
    CONSTRAINT under_two_hours EXPECT (minutes < 120)
  );
  CREATE TABLE IF NOT EXISTS summary (station STRING, trips INT, minutes INT)`);
const trips = await lake.table<Trip>('trips');
const summary = await lake.table<Total>('summary');

for (let day = 1; day <= DAYS; day++) {
  await deliver(day);
  // COPY INTO loads each file once, and the pipe hands each row to the MERGE once.
  await lake.sql(
    `COPY INTO trips FROM 'dbfs:/raw' FILEFORMAT = CSV FORMAT_OPTIONS ('header' = 'true')`,
  );
  await trips
    .readStream({ maxRows: 200 })
    .pipeTo(summary, { appId: 'trip-totals', write: addToSummary });
  console.log(
    `Day ${day}: trips is at version ${trips.version}, and summary at ${summary.version}.`,
  );
}

console.table((await lake.sql('SELECT * FROM summary ORDER BY station')).rows);
console.table(await summary.lineage(), ['depth', 'source', 'target', 'numCommits']);
await lake.close();
