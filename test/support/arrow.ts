import assert from 'node:assert/strict';
import { DataType } from 'apache-arrow';

/** Arrow's own getters round timestamps, so fixed-width values are taken as they are stored. */
function valueAt(data, row) {
  const { type, values, valueOffsets, children, stride } = data;
  if (DataType.isNull(type) || !data.getValid(row)) return null;
  if (DataType.isStruct(type)) return children.map((child) => valueAt(child, row));
  if (DataType.isBool(type)) return (values[row >> 3] >> (row & 7)) & 1;
  if (!valueOffsets) return Array.from(values.subarray(row * stride, (row + 1) * stride));
  const [start, end] = valueOffsets.subarray(row, row + 2);
  return children.length === 0
    ? Buffer.from(values.subarray(start, end)).toString('hex')
    : Array.from({ length: end - start }, (_, item) => valueAt(children[0], start + item));
}

/** The schema, and then each row, as sorted lines that differ wherever two tables do. */
function arrowLines({ schema, batches }) {
  const exact = (_, value) =>
    typeof value === 'object' || typeof value === 'string'
      ? value
      : `${Object.is(value, -0) ? '-' : ''}${value}`;
  const rows = batches.flatMap(({ data }) =>
    Array.from({ length: data.length }, (_, row) => JSON.stringify(valueAt(data, row), exact)),
  );
  return [String(schema), ...rows.sort()];
}

/** Checks that a query's Arrow is what the engine alone gives for it, as it does below a LIMIT. */
export async function checkedArrow(lake, query) {
  const table = await lake.query(query).toArrow();
  const [lines, expected] = [table, await lake.query(`${query} LIMIT 1000000`).toArrow()].map(
    arrowLines,
  );
  const differing = lines.findIndex((line, index) => line !== expected[index]);
  assert.equal(lines[differing], expected[differing]);
  assert.equal(lines.length, expected.length);
  return table;
}

/** The engine gives no larger batches, so one shows that its pages were read without it. */
export const ENGINE_BATCH_ROWS = 2048;

export const batchSizes = ({ batches }) => batches.map(({ numRows }) => numRows);
