// A small checkpoint is encoded in JavaScript, so that a process that only appends never starts the engine.
import type { SchemaElement } from 'hyparquet';
import type { Action } from '../../protocol/actions.js';
import { property } from '../../protocol/properties.js';
import type { TableDefinition } from '../../protocol/table-definition.js';
import type { DataType } from '../../protocol/types.js';
import { ACTION_TYPES } from './schema.js';
import type { ActionName } from './schema.js';

/** Above this the engine is faster. */
const MAX_ACTIONS = 600;

const LEAVES: Partial<Record<DataType['kind'], Omit<SchemaElement, 'name'>>> = {
  boolean: { type: 'BOOLEAN' },
  integer: { type: 'INT32' },
  long: { type: 'INT64' },
  string: { type: 'BYTE_ARRAY', converted_type: 'UTF8' },
};

function schemaOf(
  name: string,
  type: DataType,
  repetition: 'OPTIONAL' | 'REQUIRED' = 'OPTIONAL',
): SchemaElement[] {
  const own = { name, repetition_type: repetition };
  switch (type.kind) {
    case 'struct':
      return [
        { ...own, num_children: type.fields.length },
        ...type.fields.flatMap((member) => schemaOf(member.name, member.type)),
      ];
    case 'array':
      return [
        { ...own, num_children: 1, converted_type: 'LIST' },
        { name: 'list', repetition_type: 'REPEATED', num_children: 1 },
        ...schemaOf('element', type.element),
      ];
    case 'map':
      return [
        { ...own, num_children: 1, converted_type: 'MAP' },
        { name: 'key_value', repetition_type: 'REPEATED', num_children: 2 },
        ...schemaOf('key', type.key, 'REQUIRED'),
        ...schemaOf('value', type.value),
      ];
    default:
      return [{ ...own, ...LEAVES[type.kind] }];
  }
}

/** Other writers put numbers and booleans in maps of strings. */
function stored(value: unknown, type: DataType): unknown {
  if (value === null || value === undefined) return null;
  if (type.kind === 'long') return BigInt(value as number);
  if (type.kind === 'string') return typeof value === 'string' ? value : JSON.stringify(value);
  if (type.kind === 'map')
    return new Map(Object.entries(value).map(([key, item]) => [key, stored(item, type.value)]));
  if (type.kind !== 'struct') return value;
  const members: Record<string, unknown> = {};
  for (const { name, type: member } of type.fields)
    members[name] = stored((value as Record<string, unknown>)[name], member);
  return members;
}

export function suitsEncoding({ metadata }: TableDefinition, actions: readonly Action[]): boolean {
  return (
    actions.length > 0 &&
    actions.length <= MAX_ACTIONS &&
    property(metadata, 'delta.checkpoint.writeStatsAsJson') &&
    !property(metadata, 'delta.checkpoint.writeStatsAsStruct')
  );
}

/** Plainly encoded Snappy Parquet, with statistics as JSON. */
export async function encodeCheckpoint(
  columns: readonly ActionName[],
  actions: readonly Action[],
): Promise<Uint8Array> {
  const { parquetWriteBuffer } = await import('hyparquet-writer');
  const schema = [
    { name: 'schema', num_children: columns.length },
    ...columns.flatMap((name) => schemaOf(name, ACTION_TYPES[name])),
  ];
  const columnData = columns.map((name) => ({
    name,
    data: actions.map((action) => stored(action[name], ACTION_TYPES[name])),
    encoding: 'PLAIN' as const,
    offsetIndex: false,
  }));
  return new Uint8Array(
    parquetWriteBuffer({ schema, columnData, statistics: false, rowGroupSize: Infinity }),
  );
}
