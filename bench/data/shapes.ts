/** A kind of table. Each has `id`, `quantity` and `shop`, and then its own columns. */
export interface Shape {
  readonly name: string;
  readonly title: string;
  /** The usual size. */
  readonly rows: number;
  /** SQL for the other columns, as functions of the BIGINT `n`. */
  readonly columns: string;
  /** SQL for the `shop`, an INT. By default 1,000 values that are equally common. */
  readonly shop?: string;
  /** What the grouped scan works out for each shop, and from which rows. */
  readonly total: string;
  readonly where?: string;
  /** About the length of a row in CSV. */
  readonly csvRowBytes?: number;
  /** Two columns to Z-order by. By default `shop` and `quantity`. */
  readonly keys?: readonly string[];
  /** delta-rs writes the table, in random order. Otherwise Silt does, in the order of the ids. */
  readonly isForeign?: boolean;
}

/** A row for each id of the relation `ids`. `seed` decides the shape's own columns. */
export function rowsOf(
  { columns, shop = 'id * 31 % 1000' }: Shape,
  ids: string,
  quantity = 'id % 50',
  seed = 'id',
): string {
  return `SELECT id, CAST(${quantity} AS INT) AS quantity, CAST(${shop} AS INT) AS shop, ${columns} FROM (SELECT id, ${seed} AS n FROM ${ids})`;
}

export const PLAIN: Shape = {
  name: 'plain',
  title: 'Nine plain columns',
  rows: 10_000_000,
  columns: `n * 7919 % 1000003 AS customer, n * 104729 % 999983 / 100D AS price, concat('status-', n % 7) AS status,
    concat('note ', n * 15485863 % 32452843) AS note, DATE '2020-01-01' + CAST(n / 10000 AS INT) AS day, n % 3 = 0 AS paid`,
  total: 'sum(quantity * price)',
  where: "status != 'status-0'",
  csvRowBytes: 68,
  keys: ['customer', 'price'],
};

function wideColumn(index: number): string {
  const value = `n * ${7919 + 2 * index} % ${10 ** (1 + (index % 7)) + 3}`;
  return `${[value, `${value} / 8D`, `concat('value ', ${value})`][index % 3]} AS c${index}`;
}

export const SHAPES: readonly Shape[] = [
  {
    name: 'wide',
    title: '200 columns',
    rows: 100_000,
    columns: Array.from({ length: 197 }, (_, index) => wideColumn(index)).join(', '),
    total: 'sum(c0 + c99 + c195)',
  },
  {
    name: 'nested',
    title: 'Nested values',
    rows: 500_000,
    columns: `named_struct('city', concat('city ', n % 500), 'geo', named_struct('cell', n * 7919 % 100003, 'height', n % 977 / 4D)) AS address,
      transform(sequence(0, n % 5), i -> named_struct('sku', concat('sku-', (n + i) * 104729 % 99991), 'units', i)) AS items,
      map('channel', concat('channel ', n % 9), 'session', concat('s', n * 15485863 % 32452843)) AS tags`,
    total: 'sum(address.geo.cell + size(items))',
  },
  {
    name: 'long-strings',
    title: 'Strings of up to 8 kB',
    rows: 50_000,
    columns: `array_join(transform(sequence(0, n * 7919 % 120), i -> sha2(concat(n, '-', i DIV 2), 256)), ' ') AS body`,
    total: 'sum(octet_length(body))',
  },
  {
    name: 'skewed',
    title: 'Skewed keys',
    rows: 2_000_000,
    shop: '1000 DIV (1 + id * 7919 % 1000)',
    columns: `IF(n % 10 < 9, 0, n * 7919 % 1000003) AS customer, IF(n % 100 = 0, concat('coupon ', n), NULL) AS coupon`,
    total: 'count(DISTINCT customer)',
  },
];

/** Measured, but never profiled. */
export const HELD_OUT: Shape = {
  name: 'held-out',
  title: 'Held out, written by delta-rs',
  rows: PLAIN.rows,
  columns: `concat_ws('-', substr(md5(string(n)), 1, 8), substr(md5(string(n)), 9, 4), substr(md5(string(n)), 13, 4), substr(md5(string(n)), 17, 4), substr(md5(string(n)), 21)) AS reference,
    CAST(n * 104729 % 999983 / 100 AS DECIMAL(12,2)) AS amount, CAST(IF(n * 7919 % 11 < 8, NULL, n * 31 % 4001 / 10000) AS DECIMAL(5,4)) AS discount,
    timestamp_micros(1700000000000000 + n * 15485863) AS placed_at,
    IF(n * 7919 % 13 < 4, NULL, timestamp_seconds(1700000000 + n * 16 + n * 104729 % 604800)) AS shipped_at,
    array('EUR', 'EUR', 'EUR', 'USD', 'USD', 'GBP', 'JPY')[CAST(n * 7919 % 1009 % 7 AS INT)] AS currency,
    array('card', 'card', 'transfer', 'wallet', NULL)[CAST(n * 104729 % 1013 % 5 AS INT)] AS method,
    IF(n % 17 = 0, NULL, concat('person', n * 7919 % 200003, '@shop', n % 23, '.example')) AS email,
    IF(n % 19 = 0, NULL, n * 31 % 97 < 3) AS refunded`,
  total: 'sum(amount - coalesce(discount, 0))',
  where: "currency = 'EUR' AND shipped_at IS NOT NULL",
  csvRowBytes: 145,
  keys: ['amount', 'email'],
  isForeign: true,
};
