// A trading company's tables with the proportions and join paths of TPC-H. Scale 1 has 6 million lines.
import { readFileSync } from 'node:fs';

export const TABLES = [
  'region',
  'nation',
  'supplier',
  'customer',
  'part',
  'stock',
  'orders',
  'line',
];

/** The 22 queries, in SQL that Spark, DuckDB and delta-rs all read. */
export const QUERIES = readFileSync('bench/tpch/queries.sql', 'utf8')
  .split(';')
  .map((query) => query.replace(/^\s*--.*/, '').trim())
  .filter(Boolean);

const PRIME = 2147483647;

/** A number below `range` that depends only on `key` and `salt`. */
function draw(salt: number, range: number, key = 'id'): string {
  const mixed = `(((${key}) * ${48271 + salt * 7919} + ${salt * 104729}) % ${PRIME})`;
  return `(${mixed} * ${mixed} % ${PRIME} % ${range})`;
}

function pick(salt: number, words: string): string {
  const choices = words.split(' ').map((word) => `'${word}'`);
  return `array(${choices.join(', ')})[CAST(${draw(salt, choices.length)} AS INT)]`;
}

function money(cents: string): string {
  return `CAST((${cents}) / 100 AS DECIMAL(15,2))`;
}

function day(offset: string): string {
  return `DATE '2012-01-01' + CAST(${offset} AS INT)`;
}

function note(salt: number): string {
  const words = 'quiet urgent late boxed fragile repeat claim refund praise bulk spare signed';
  return `concat_ws(' ', ${[0, 1, 2, 3].map((index) => pick(salt + index, words)).join(', ')})`;
}

/** The query that fills each table. */
export function tableQueries(scale: number): Record<string, string> {
  const [suppliers, customers, parts, orders] = [10_000, 150_000, 200_000, 1_500_000].map((count) =>
    Math.max(Math.round(count * scale), 100),
  ) as [number, number, number, number];
  const supplierOf = (part: string, choice: string): string =>
    `(${part} + ${choice} * ${Math.floor(suppliers / 4)}) % ${suppliers}`;
  const ordered = draw(1, 2400, 'id DIV 4');
  const shipped = `${ordered} + 1 + ${draw(2, 120)}`;
  const quantity = `(1 + ${draw(3, 50)})`;
  return {
    region: `SELECT id AS r_id, concat('region ', id) AS r_name FROM range(5)`,
    nation: `SELECT id AS n_id, concat('nation ', id) AS n_name, id % 5 AS n_region FROM range(25)`,
    supplier: `SELECT id AS s_id, concat('supplier ', id) AS s_name, id % 25 AS s_nation, ${money(`${draw(4, 1_100_000)} - 100000`)} AS s_balance, ${note(5)} AS s_note FROM range(${suppliers})`,
    customer: `SELECT id AS c_id, concat('customer ', id) AS c_name, ${draw(9, 25)} AS c_nation, concat(10 + ${draw(9, 25)}, '-', ${draw(10, 9_999_999)}) AS c_phone,
      ${money(`${draw(11, 1_100_000)} - 100000`)} AS c_balance, ${pick(12, 'farming mining retail health travel')} AS c_segment, ${note(13)} AS c_note FROM range(${customers})`,
    part: `SELECT id AS p_id, concat_ws(' ', ${[17, 18].map((salt) => pick(salt, 'amber birch cedar dune ember fern glen heath iris jade kelp lark moss nook opal pine')).join(', ')}) AS p_name,
      concat('brand ', ${draw(19, 25)}) AS p_brand, concat_ws(' ', ${pick(20, 'sale plain light heavy fine')}, ${pick(21, 'cast rolled forged')}, ${pick(22, 'iron zinc lead gold alloy')}) AS p_type,
      CAST(1 + ${draw(23, 50)} AS INT) AS p_size, ${pick(24, 'bag box can crate drum jar sack tube')} AS p_pack FROM range(${parts})`,
    stock: `SELECT id DIV 4 AS k_part, ${supplierOf('id DIV 4', '(id % 4)')} AS k_supplier, CAST(1 + ${draw(25, 9999)} AS INT) AS k_count, ${money(`100 + ${draw(26, 99_900)}`)} AS k_cost FROM range(${parts * 4})`,
    orders: `SELECT id AS o_id, ${draw(27, Math.floor(customers / 3))} * 3 + ${draw(28, 2)} AS o_customer, ${pick(29, 'open done')} AS o_status, ${money(`100000 + ${draw(30, 50_000_000)}`)} AS o_total,
      ${day(draw(1, 2400))} AS o_date, ${pick(31, 'first second third fourth fifth')} AS o_priority, ${note(32)} AS o_note FROM range(${orders})`,
    line: `SELECT id DIV 4 AS l_order, ${draw(36, parts)} AS l_part, ${supplierOf(draw(36, parts), draw(37, 4))} AS l_supplier, ${money(`${quantity} * 100`)} AS l_quantity,
      ${money(`${quantity} * (90000 + ${draw(38, 110_000)})`)} AS l_price, ${money(draw(39, 11))} AS l_discount, ${money(draw(40, 9))} AS l_tax,
      ${pick(41, 'kept kept returned swapped')} AS l_outcome, ${pick(42, 'open done')} AS l_status, ${day(shipped)} AS l_shipped, ${day(`${ordered} + 30 + ${draw(43, 60)}`)} AS l_promised,
      ${day(`${shipped} + 1 + ${draw(44, 30)}`)} AS l_received, ${pick(45, 'air sea rail road post drone barge')} AS l_mode, ${pick(46, 'door desk locker none')} AS l_handover FROM range(${orders * 4})`,
  };
}
