// Every row of the benchmark: a workload, at a size, in one of the report's tables.
import { eventsIn, HELD_OUT_LOG, PLAIN_LOG } from './data/events.js';
import type { Events } from './data/events.js';
import { ordersIn, ordersOf } from './data/orders.js';
import { HELD_OUT, PLAIN, SHAPES } from './data/shapes.js';
import type { Shape } from './data/shapes.js';
import { appending, appendWorkloads } from './workloads/appends.js';
import {
  changeWorkloads,
  deleting,
  merging,
  MERGE_BEYOND_MEMORY,
  updatingColumn,
} from './workloads/changes.js';
import { commandWorkloads } from './workloads/commands.js';
import { exchangeWorkloads } from './workloads/exchange.js';
import { explorerWorkloads } from './workloads/explorer.js';
import { feedWorkloads, following } from './workloads/feeds.js';
import { loading, loadWorkloads, LOAD_PARTITIONS } from './workloads/loads.js';
import { logWorkloads } from './workloads/log.js';
import { compacting, maintenanceWorkloads } from './workloads/maintenance.js';
import { queryWorkloads, scanning } from './workloads/queries.js';
import type { Workload } from './workload.js';

export type Section = 'main' | 'alone' | 'small' | 'held-out' | 'shapes' | 'growth';

export interface Row {
  readonly name: string;
  readonly section: Section;
  /** Other words that choose it on the command line. */
  readonly groups: readonly string[];
  readonly workload: Workload;
  /** Of the data's usual size. */
  readonly scale: number;
  /** Whether it is compared with nothing, so that one run will do. */
  readonly runsOnce: boolean;
  readonly shape?: Shape;
}

const SMALL_SCALE = 0.01;
const HELD_OUT_SCALE = 0.1;
const SHAPE_FILES = 20;
const SHAPE_APPENDS = 50;

type Areas = Record<string, readonly Workload[]>;

function compared(shape: Shape, events: Events): Areas {
  const orders = ordersIn(shape);
  return {
    log: logWorkloads(events),
    appends: appendWorkloads(shape),
    loads: loadWorkloads(orders),
    changes: changeWorkloads(orders),
    maintenance: maintenanceWorkloads(orders, events),
    feeds: feedWorkloads(orders),
    queries: queryWorkloads(orders),
    exchange: exchangeWorkloads(shape),
    commands: commandWorkloads(shape),
  };
}

const EVENTS = eventsIn(PLAIN_LOG);
const COMPARED = compared(PLAIN, EVENTS);
const ALONE = {
  limits: [MERGE_BEYOND_MEMORY],
  streams: [following(EVENTS)],
  explorer: explorerWorkloads(EVENTS),
};

const GROWING = [
  ...['scan', 'load', 'update-column', 'delete-scattered', 'merge-scattered'],
  ...['delete-scattered-vectors', 'merge-clustered-vectors', 'z-order', 'to-objects', 'to-arrow'],
  ...['open-1m-files', 'find-again', 'checkpoint', 'compact', 'merge-small-files', 'vacuum'],
  ...['open-10k-commits', 'history', 'append', 'follow', 'load-partitions'],
];

function rowOf(section: Section, name: string, workload: Workload, scale = 1): Row {
  return { name, section, groups: [section], workload, scale, runsOnce: section === 'alone' };
}

function usualRows(section: Section, areas: Areas): Row[] {
  return Object.entries(areas).flatMap(([area, workloads]) =>
    workloads.map((each) => ({ ...rowOf(section, each.name, each), groups: [section, area] })),
  );
}

/** Spark takes seconds over the smallest change, so it runs only on the main rows. */
export function withoutSpark(workload: Workload): Workload {
  const peers = Object.entries(workload.peers ?? {}).filter(([peer]) => peer !== 'Spark');
  return { ...workload, peers: Object.fromEntries(peers) };
}

function scaledRows(section: Section, areas: Areas, scale: number): Row[] {
  return Object.values(areas)
    .flat()
    .map((workload) =>
      rowOf(section, `${section}-${workload.name}`, withoutSpark(workload), scale),
    );
}

function shapeRows(shape: Shape): Row[] {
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
    ...Object.fromEntries(exchangeWorkloads(shape).map((each) => [each.name, each])),
    append: appending(shape, SHAPE_APPENDS),
  };
  return Object.entries(workloads).map(([name, workload]) => ({
    ...rowOf('shapes', `${shape.name}-${name}`, withoutSpark(workload)),
    groups: ['shapes', shape.name],
    shape,
  }));
}

const WORKLOADS = [...Object.values({ ...COMPARED, ...ALONE }).flat(), LOAD_PARTITIONS];

function growthRows(grown: string): Row[] {
  const workload = WORKLOADS.find(({ name }) => name === grown)!;
  const ways = Object.fromEntries(Object.entries(workload.ways).slice(0, 1));
  const alone = { ...workload, ways, peers: {} };
  return [1, 10].map((times) => ({
    ...rowOf('growth', `growth-${grown}-${times}x`, alone, times),
    groups: ['growth', `growth-${grown}`],
  }));
}

export const ROWS: readonly Row[] = [
  ...usualRows('main', COMPARED),
  ...usualRows('alone', ALONE),
  ...scaledRows('small', COMPARED, SMALL_SCALE),
  ...scaledRows('held-out', compared(HELD_OUT, eventsIn(HELD_OUT_LOG)), HELD_OUT_SCALE),
  ...SHAPES.flatMap(shapeRows),
  ...GROWING.flatMap(growthRows),
];
