// A table's definition in Unity Catalog's words. It keeps a copy of what the log says.
import type { Action, Metadata, Protocol, StringMap } from '../../protocol/actions.js';
import { CLUSTERING_DOMAIN } from '../../protocol/clustering.js';
import { ROW_TRACKING_DOMAIN } from '../../log/stamping.js';
import { parseJson, toJson } from '../../protocol/json.js';
import { parseSchema, typeToJson } from '../../protocol/schema.js';
import type { TableDefinition } from '../../protocol/table-definition.js';
import { sameName, typeName } from '../../protocol/types.js';
import type { DataType } from '../../protocol/types.js';

const TYPE_NAMES: Readonly<Record<string, string>> = { integer: 'INT', void: 'NULL' };

/** The domains that the catalog keeps, with the one member that it takes of each. */
const DOMAIN_MEMBERS = new Map([
  [CLUSTERING_DOMAIN, 'clusteringColumns'],
  [ROW_TRACKING_DOMAIN, 'rowIdHighWaterMark'],
]);

/** The server works these out itself, and no client may set or remove them. */
const SERVER_PROPERTY =
  /^delta\.(min(Reader|Writer)Version|feature\..*|clusteringColumns|rowTracking\.rowIdHighWaterMark|lastUpdateVersion|lastCommitTimestamp)$/;

/** The columns of a new external table. */
export function columnsOf({ schema, metadata: { partitionColumns } }: TableDefinition): object[] {
  return schema.fields.map(({ name, type, nullable, metadata }, position) => {
    const partition = partitionColumns.findIndex((column) => sameName(column, name));
    return {
      name,
      position,
      nullable,
      comment: metadata.comment,
      type_name: TYPE_NAMES[type.kind] ?? type.kind.toUpperCase(),
      type_text: typeName(type),
      type_json: toJson({ name, type: typeToJson(type), nullable, metadata: {} }),
      ...(type.kind === 'decimal' && { type_precision: type.precision, type_scale: type.scale }),
      ...(partition >= 0 && { partition_index: partition }),
    };
  });
}

/** As in the log, but with hyphenated keys. */
function wireType(type: DataType): unknown {
  switch (type.kind) {
    case 'array':
      return {
        type: 'array',
        'element-type': wireType(type.element),
        'contains-null': type.containsNull,
      };
    case 'map':
      return {
        type: 'map',
        'key-type': wireType(type.key),
        'value-type': wireType(type.value),
        'value-contains-null': type.valueContainsNull,
      };
    case 'struct':
      return {
        type: 'struct',
        fields: type.fields.map((field) => ({ ...field, type: wireType(field.type) })),
      };
    default:
      return typeToJson(type);
  }
}

function protocolUpdate(protocol: Protocol): object {
  return {
    action: 'set-protocol',
    protocol: {
      'min-reader-version': protocol.minReaderVersion,
      'min-writer-version': protocol.minWriterVersion,
      'reader-features': protocol.readerFeatures,
      'writer-features': protocol.writerFeatures,
    },
  };
}

function metadataUpdates(metadata: Metadata, listed: StringMap): object[] {
  const { schemaString, partitionColumns, configuration, description = '' } = metadata;
  const removals = Object.keys(listed).filter(
    (key) => !Object.hasOwn(configuration, key) && !SERVER_PROPERTY.test(key),
  );
  return [
    { action: 'set-columns', columns: wireType(parseSchema(schemaString)) },
    { action: 'set-partition-columns', 'partition-columns': partitionColumns },
    { action: 'set-table-comment', comment: description },
    { action: 'set-properties', updates: configuration },
    { action: 'remove-properties', removals },
  ];
}

function domainUpdates(actions: readonly Action[]): object[] {
  const domains = actions
    .flatMap(({ domainMetadata }) => domainMetadata ?? [])
    .filter(({ domain }) => DOMAIN_MEMBERS.has(domain));
  const removed = domains.filter((each) => each.removed).map(({ domain }) => domain);
  const set = domains
    .filter((each) => !each.removed)
    .map(({ domain, configuration }) => {
      const member = DOMAIN_MEMBERS.get(domain)!;
      return [domain, { [member]: (parseJson(configuration) as Record<string, unknown>)[member] }];
    });
  return [
    ...(set.length > 0
      ? [{ action: 'set-domain-metadata', updates: Object.fromEntries(set) }]
      : []),
    ...(removed.length > 0 ? [{ action: 'remove-domain-metadata', domains: removed }] : []),
  ];
}

/** What must reach the catalog together with a commit. `listed` gives the properties that it has now. */
export async function definitionUpdates(
  actions: readonly Action[],
  listed: () => Promise<StringMap>,
): Promise<object[]> {
  const protocol = actions.find((action) => action.protocol)?.protocol;
  const metadata = actions.find(({ metaData }) => metaData)?.metaData;
  return [
    ...(protocol ? [protocolUpdate(protocol)] : []),
    ...(metadata ? metadataUpdates(metadata, await listed()) : []),
    ...domainUpdates(actions),
  ];
}
