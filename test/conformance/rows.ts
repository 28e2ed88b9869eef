import { DuckDBInstance } from '@duckdb/node-api';
import { parseWhole } from '../../src/sql/parser/parser.js';
import { parseType } from '../../src/sql/parser/types.js';

// Expected files are read by the engine's own client, so that none of Silt's reading or decoding
// stands on both sides of a comparison.

function micros(text) {
  const [, seconds, fraction = ''] = /^(.*:\d\d)(?:\.(\d+))?Z?$/.exec(text);
  return BigInt(Date.parse(`${seconds}Z`)) * 1000n + BigInt(fraction.padEnd(6, '0'));
}

const withoutTrailingZeros = (text) => (text.includes('.') ? text.replace(/\.?0*$/, '') : text);

/** How to take apart the values of each side. */
const SILT = {
  elements: (value) => value,
  entries: (value) => [...value],
  members: (value) => value,
  bytes: (value) => value,
  days: (value) => Date.parse(`${value}T00:00:00Z`) / 86_400_000,
  micros,
};
const ENGINE = {
  elements: (value) => value.items,
  entries: (value) => value.entries.map((entry) => [entry.key, entry.value]),
  members: (value) => value.entries,
  bytes: (value) => value.bytes,
  days: (value) => value.days,
  micros: (value) =>
    value.micros ?? (value.nanos === undefined ? value.millis * 1000n : value.nanos / 1000n),
};

function canonical(value, type, side) {
  if (value === undefined) throw new Error('a column or field is on one side only');
  if (value === null) return null;
  switch (type.kind) {
    case 'array':
      return side.elements(value).map((element) => canonical(element, type.element, side));
    case 'map':
      return side
        .entries(value)
        .map(([key, item]) =>
          JSON.stringify([canonical(key, type.key, side), canonical(item, type.value, side)]),
        )
        .sort();
    case 'struct':
      return canonicalRecord(side.members(value), type.fields, side);
    case 'binary':
      return Buffer.from(side.bytes(value)).toString('hex');
    case 'date':
      return side.days(value);
    case 'timestamp':
    case 'timestamp_ntz':
      return String(side.micros(value));
    case 'decimal':
      return withoutTrailingZeros(String(value));
    case 'float':
    case 'double':
      return Object.is(value, -0)
        ? '-0'
        : String(type.kind === 'float' ? Math.fround(value) : value);
    default:
      return String(value);
  }
}

function canonicalRecord(record, fields, side) {
  if (Object.keys(record).length !== fields.length)
    throw new Error(`the fields are ${fields.map(({ name }) => name)}, not ${Object.keys(record)}`);
  return fields.map(({ name, type }) => canonical(record[name], type, side));
}

/** Each row as text that is equal only for equal rows, sorted. */
export function canonicalRows(rows, columns, side = SILT) {
  const fields = columns.map(({ name, type }) => ({
    name,
    type: parseWhole(type.replace(/(?<=struct<|,)([^:<>,()]+):/g, '`$1`:'), parseType),
  }));
  return rows.map((row) => JSON.stringify(canonicalRecord(row, fields, side))).sort();
}

export async function expectedRows(files, columns) {
  const instance = await DuckDBInstance.create();
  const connection = await instance.connect();
  try {
    const rows = [];
    for (const file of files) {
      const reader = await connection.runAndReadAll(
        'SELECT * FROM read_parquet($1, hive_partitioning = false)',
        [file],
      );
      for (const row of reader.getRowObjects()) rows.push(row);
    }
    return canonicalRows(rows, columns, ENGINE);
  } finally {
    connection.closeSync();
    instance.closeSync();
  }
}
