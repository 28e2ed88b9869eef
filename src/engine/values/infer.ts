import { SiltError } from '../../errors.js';
import * as types from '../../protocol/types.js';
import type { DataType, Field } from '../../protocol/types.js';
import { isRecord } from './physical.js';

function kindOf(value: unknown): string {
  if (typeof value !== 'object') return typeof value;
  if (value instanceof Date) return 'Date';
  if (value instanceof Uint8Array) return 'Uint8Array';
  if (value instanceof Map) return 'Map';
  return Array.isArray(value) ? 'array' : isRecord(value) ? 'object' : 'unknown';
}

const TYPES_BY_KIND: Readonly<Record<string, DataType>> = {
  boolean: types.BOOLEAN,
  string: types.STRING,
  bigint: types.LONG,
  'bigint and number': types.LONG,
  Date: types.TIMESTAMP,
  Uint8Array: types.BINARY,
};

/** The type that gives each value back as it went in. VOID where there is nothing to go by. */
function inferType(all: readonly unknown[], path: string): DataType {
  const values = all.filter((value) => value !== null && value !== undefined);
  const kinds = new Set<string>();
  for (const value of values) kinds.add(kindOf(value));
  const kind = [...kinds].sort().join(' and ');
  switch (kind) {
    case '':
      return types.VOID;
    case 'number':
      return values.every((value) => Object.is(value, (value as number) | 0))
        ? types.INT
        : types.DOUBLE;
    case 'array':
      return types.arrayOf(inferType(values.flat(), `${path}.element`));
    case 'Map': {
      const entries = (values as Map<unknown, unknown>[]).flatMap((map) => [...map]);
      return types.mapOf(
        inferType(
          entries.map(([key]) => key),
          `${path}.key`,
        ),
        inferType(
          entries.map(([, value]) => value),
          `${path}.value`,
        ),
      );
    }
    case 'object':
      return types.structOf(inferFields(values, [], `${path}.`));
  }
  const type = TYPES_BY_KIND[kind];
  if (type) return type;
  throw new SiltError(
    'UNABLE_TO_INFER_SCHEMA',
    `The column ${path} holds ${kind} values, which no one type fits. Give a schema, or convert them.`,
  );
}

/** A known type, with any struct fields that the values have beyond it. */
function extendType(type: DataType, values: readonly unknown[], path: string): DataType {
  if (type.kind === 'struct') {
    const seen = inferFields(values, type.fields, `${path}.`);
    return types.structOf([
      ...type.fields.map((known) => types.findField(seen, known.name) ?? known),
      ...seen.filter(({ name }) => !types.findField(type.fields, name)),
    ]);
  }
  if (type.kind === 'array')
    return {
      ...type,
      element: extendType(type.element, values.filter(Array.isArray).flat(), `${path}.element`),
    };
  return type;
}

/** A field for each key that the rows have, in order of first use. `known` ones keep their types. */
export function inferFields(
  rows: readonly unknown[],
  known: readonly Field[] = [],
  prefix = '',
): Field[] {
  const columns = new Map<string, { name: string; values: unknown[] }>();
  const bySpelling = new Map<string, unknown[] | null>();
  /** Null for a column whose values can add nothing to its type. */
  const valuesOf = (name: string): unknown[] | null => {
    const column = columns.get(name.toLowerCase()) ?? { name, values: [] };
    const type = types.findField(known, name)?.type;
    const values = !type || types.isNested(type) ? column.values : null;
    columns.set(name.toLowerCase(), column);
    bySpelling.set(name, values);
    return values;
  };
  for (const row of rows.filter(isRecord))
    for (const name in row) {
      const values = bySpelling.get(name);
      (values === undefined ? valuesOf(name) : values)?.push(row[name]);
    }
  return Array.from(columns.values(), ({ name, values }) => {
    const field = types.findField(known, name);
    return field
      ? { ...field, type: extendType(field.type, values, prefix + name) }
      : types.field(name, inferType(values, prefix + name));
  });
}
