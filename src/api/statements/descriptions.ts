// The rows of DESCRIBE TABLE and SHOW TBLPROPERTIES, laid out as Spark has them.
import type { LocatedTable } from '../../catalog/names.js';
import type { Value } from '../../engine/values/decode.js';
import type { Snapshot } from '../../log/snapshot.js';
import { clusteringColumns } from '../../protocol/clustering.js';
import type { TableDefinition } from '../../protocol/table-definition.js';
import { STRING } from '../../protocol/types.js';
import type { Field } from '../../protocol/types.js';
import { declaredTypeName } from '../../table/declared-types.js';

export const DESCRIPTION_COLUMNS = { col_name: STRING, data_type: STRING, comment: STRING };

export function describeField(field: Field): Value[] {
  const { comment } = field.metadata;
  return [field.name, declaredTypeName(field), typeof comment === 'string' ? comment : null];
}

/** The stored properties, with the protocol spelled as properties too. */
export function propertiesOf({ metadata, protocol }: TableDefinition): [string, string][] {
  const features = (protocol.writerFeatures ?? []).map((name): [string, string] => [
    `delta.feature.${name}`,
    'supported',
  ]);
  const versions = {
    'delta.minReaderVersion': String(protocol.minReaderVersion),
    'delta.minWriterVersion': String(protocol.minWriterVersion),
  };
  return [...Object.entries({ ...metadata.configuration, ...versions }), ...features].sort(
    ([a], [b]) => (a < b ? -1 : 1),
  );
}

function section(title: string, fields: readonly Field[]): Value[][] {
  if (fields.length === 0) return [];
  return [[title, '', ''], ['# col_name', 'data_type', 'comment'], ...fields.map(describeField)];
}

export function describeColumns({ table, state }: Snapshot): Value[][] {
  const clustering = clusteringColumns(table, state.domains).map((path) => ({
    ...path.at(-1)!,
    name: path.map(({ name }) => name).join('.'),
  }));
  return [
    ...table.schema.fields.map(describeField),
    ...section('# Partition Information', table.partitionFields),
    ...section('# Clustering Information', clustering),
  ];
}

/** What EXTENDED adds. */
export function describeExtended(table: TableDefinition, located: LocatedTable): Value[][] {
  const properties = propertiesOf(table).map((pair) => pair.join('='));
  const details = {
    Name: located.name?.join('.'),
    Type: located.managed ? 'MANAGED' : 'EXTERNAL',
    Comment: table.metadata.description,
    Location: located.url,
    Provider: 'delta',
    'Table Properties': `[${properties.join(',')}]`,
  };
  return [
    ['', '', ''],
    ['# Detailed Table Information', '', ''],
    ...Object.entries(details).flatMap(([key, value]) => (value ? [[key, value, '']] : [])),
  ];
}
