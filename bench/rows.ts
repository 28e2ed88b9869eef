// Every row of the benchmark: a workload, at a size, in one of the report's tables.
import { HELD_OUT, SHAPES } from './data/shapes.js';
import type { Shape } from './data/shapes.js';
import { objectsOf, ordersOf } from './data/orders.js';
import { appending, APPENDS } from './workloads/appends.js';
import {
  CHANGES,
  deleting,
  merging,
  MERGE_BEYOND_MEMORY,
  updatingColumn,
} from './workloads/changes.js';
import { COMMANDS } from './workloads/commands.js';
import { EXCHANGE, exchanging } from './workloads/exchange.js';
import { EXPLORER } from './workloads/explorer.js';
import { FEEDS, FOLLOW } from './workloads/feeds.js';
import { loading, LOADS, LOAD_PARTITIONS } from './workloads/loads.js';
import { LOG } from './workloads/log.js';
import { compacting, MAINTENANCE } from './workloads/maintenance.js';
import { QUERIES, scanning } from './workloads/queries.js';
import type { Workload } from './workload.js';

export type Section = 'main' | 'alone' | 'small' | 'shapes' | 'growth';

export interface Row {
  readonly name: string;
  readonly section: Section;
  /** Other words that choose it on the command line. */
  readonly groups: readonly string[];
  readonly workload: Workload;
  /** Of the data's usual size. */
  readonly scale: number;
  /** The contenders whose figures enter a ratio. The others run once. */
  readonly inRatios: readonly string[];
  readonly shape?: Shape;
}

const SMALL_SCALE = 0.01;
const SHAPE_FILES = 20;
const SHAPE_APPENDS = 50;

const COMPARED = {
  log: LOG,
  appends: APPENDS,
  loads: LOADS,
  changes: CHANGES,
  maintenance: MAINTENANCE,
  feeds: FEEDS,
  queries: QUERIES,
  exchange: EXCHANGE,
  commands: COMMANDS,
};

const ALONE = { limits: [MERGE_BEYOND_MEMORY], streams: [FOLLOW], explorer: EXPLORER };

/** The smaller of the two sizes. It is a tenth of the usual where ten times would take minutes. */
const GROWTH_SCALES = {
  scan: 1,
  'update-column': 1,
  'delete-scattered-vectors': 1,
  'merge-clustered-vectors': 1,
  load: 0.1,
  'merge-scattered': 0.1,
  'z-order': 0.1,
  'to-objects': 0.1,
  'open-1m-files': 0.1,
  'find-again': 0.1,
  checkpoint: 0.1,
  compact: 0.1,
  'merge-small-files': 0.1,
  vacuum: 0.1,
  'open-10k-commits': 1,
  history: 0.1,
  append: 0.1,
  follow: 0.1,
  'load-partitions': 1,
};

function rowOf(section: Section, name: string, workload: Workload, scale = 1): Row {
  const [way] = Object.keys(workload.ways) as [string];
  const inRatios = section === 'alone' ? [] : [way, ...Object.keys(workload.peers ?? {})];
  return { name, section, groups: [section], workload, scale, inRatios };
}

function usualRows(section: Section, areas: Record<string, readonly Workload[]>): Row[] {
  return Object.entries(areas).flatMap(([area, workloads]) =>
    workloads.map((each) => ({ ...rowOf(section, each.name, each), groups: [section, area] })),
  );
}

function firstWayOnly(workload: Workload): Workload {
  return { ...workload, ways: Object.fromEntries(Object.entries(workload.ways).slice(0, 1)) };
}

/** Spark takes seconds over the smallest change, so it runs only on the main rows. */
export function withoutSpark(workload: Workload): Workload {
  const peers = Object.entries(workload.peers ?? {}).filter(([peer]) => peer !== 'Spark');
  return { ...workload, peers: Object.fromEntries(peers) };
}

function smallRow({ name, workload }: Row): Row {
  return rowOf('small', `small-${name}`, withoutSpark(workload), SMALL_SCALE);
}

function shapeRows(shape: Shape, group: string): Row[] {
  const table = ordersOf(shape, () => SHAPE_FILES);
  const workloads = {
    load: loading(table),
    scan: scanning(shape, table, 'warm'),
    update: updatingColumn(table),
    delete: deleting(table, 'scattered', 'copy-on-write'),
    merge: merging(table, 'scattered', 'copy-on-write'),
    'delete-vectors': deleting(table, 'scattered', 'deletion vectors'),
    'merge-vectors': merging(table, 'scattered', 'deletion vectors'),
    compact: compacting(table),
    ...Object.fromEntries(
      exchanging(objectsOf(shape, shape.rows / 10)).map((each) => [each.name, each]),
    ),
    append: appending(shape, SHAPE_APPENDS),
  };
  return Object.entries(workloads).map(([name, workload]) => ({
    ...rowOf('shapes', `${shape.name}-${name}`, firstWayOnly(withoutSpark(workload))),
    groups: [group, shape.name],
    shape,
  }));
}

function growthRows(workload: Workload, scale: number): Row[] {
  const name = `growth-${workload.name}`;
  const alone = { ...firstWayOnly(workload), peers: {} };
  return [1, 10].map((times) => ({
    ...rowOf('growth', `${name}-${times}x`, alone, scale * times),
    groups: ['growth', name],
  }));
}

const MAIN = usualRows('main', COMPARED);
const WORKLOADS = [...Object.values({ ...COMPARED, ...ALONE }).flat(), LOAD_PARTITIONS];

export const ROWS: readonly Row[] = [
  ...MAIN,
  ...usualRows('alone', ALONE),
  ...MAIN.map(smallRow),
  ...SHAPES.flatMap((shape) => shapeRows(shape, 'shapes')),
  // In a group of its own, so that work on the other shapes does not see it.
  ...shapeRows(HELD_OUT, HELD_OUT.name),
  ...Object.entries(GROWTH_SCALES).flatMap(([name, scale]) =>
    growthRows(
      WORKLOADS.find((workload) => workload.name === name)!,
      scale,
    ),
  ),
];
