import {
  COMPACT,
  loadingOrders,
  onOrders,
  prepareOrders,
  UPDATE_COLUMN,
  upsert,
} from '../orders.js';
import type { Operation, Shape } from '../orders.js';
import type { Contender, Workload } from '../workload.js';

// The main operations again, on tables of other shapes than the one that they were tuned on.

const FILES = 20;

interface ScannedShape extends Shape {
  readonly title: string;
  /** What the scan works out for each shop, as shapes.py does too. */
  readonly total: string;
}

function wideColumn(index: number): string {
  const value = `n * ${7919 + 2 * index} % ${10 ** (1 + (index % 7)) + 3}`;
  return `${[value, `${value} / 8D`, `concat('value ', ${value})`][index % 3]} AS c${index}`;
}

const SHAPES: Record<string, ScannedShape> = {
  wide: {
    title: '100,000 rows of 200 columns',
    rows: 100_000,
    columns: Array.from({ length: 197 }, (_, index) => wideColumn(index)).join(', '),
    total: 'sum(c0 + c99 + c195)',
  },
  nested: {
    title: '500,000 rows of nested values',
    rows: 500_000,
    columns: `named_struct('city', concat('city ', n % 500), 'geo', named_struct('cell', n * 7919 % 100003, 'height', n % 977 / 4D)) AS address,
      transform(sequence(0, n % 5), i -> named_struct('sku', concat('sku-', (n + i) * 104729 % 99991), 'units', i)) AS items,
      map('channel', concat('channel ', n % 9), 'session', concat('s', n * 15485863 % 32452843)) AS tags`,
    total: 'sum(address.geo.cell + size(items))',
  },
  'long-strings': {
    title: '50,000 strings of 0.1 to 8 kB',
    rows: 50_000,
    columns: `array_join(transform(sequence(0, n * 7919 % 120), i -> sha2(concat(n, '-', i DIV 2), 256)), ' ') AS body`,
    total: 'sum(octet_length(body))',
  },
  skewed: {
    title: '2M rows with skewed keys',
    rows: 2_000_000,
    shop: '1000 DIV (1 + id * 7919 % 1000)',
    columns: `IF(n % 10 < 9, 0, n * 7919 % 1000003) AS customer, IF(n % 100 = 0, concat('coupon ', n), NULL) AS coupon`,
    total: 'count(DISTINCT customer)',
  },
};

export default Object.entries(SHAPES).flatMap(([shapeName, shape]): Workload[] => {
  const prepare = prepareOrders(shape, () => FILES);
  const bySql = (operation: Operation): Contender => onOrders(operation).silt!;
  const row = (
    verb: string,
    title: string,
    goal: number,
    silt: Contender,
    peer: string,
  ): Workload => ({
    name: `${shapeName}-${verb}`,
    title: `${shape.title}: ${title}`,
    goals: { 'delta-rs': goal },
    prepare,
    contenders: { silt, 'delta-rs': peer },
  });
  const scan = `SELECT shop, count(*), ${shape.total} FROM orders GROUP BY shop ORDER BY shop`;
  return [
    row('load', 'load', 2, loadingOrders(), 'load.plain'),
    row('scan', 'a grouped scan', 2, bySql({ sql: () => scan }), shapeName.replace('-', '_')),
    row('update', 'UPDATE one column', 5, bySql(UPDATE_COLUMN), 'changes.update_column'),
    row('merge', 'MERGE 1%, scattered', 3, bySql(upsert('scattered')), 'changes.merge_scattered'),
    row('compact', `compact ${FILES} files`, 2, bySql(COMPACT), 'maintenance.compact'),
  ];
});
