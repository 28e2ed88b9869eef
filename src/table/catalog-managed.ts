// What ties a catalog-managed table to its catalog.
import type { StringMap } from '../protocol/actions.js';
import { featuresOf, protocolFor, supportsFeature } from '../protocol/features.js';
import { withoutKeys } from '../protocol/property-changes.js';
import { TableDefinition } from '../protocol/table-definition.js';

const FEATURE = 'catalogManaged';
export const CATALOG_TABLE_ID = 'io.unitycatalog.tableId';

/** Unity Catalog requires these of every table that it manages. */
const REQUIRED_PROPERTIES = [
  CATALOG_TABLE_ID,
  'delta.enableInCommitTimestamps',
  'delta.enableDeletionVectors',
  'delta.checkpointPolicy',
  'delta.checkpoint.writeStatsAsJson',
  'delta.checkpoint.writeStatsAsStruct',
];

export function isCatalogManaged({ protocol }: TableDefinition): boolean {
  return supportsFeature(protocol, FEATURE);
}

/** The properties that a table keeps for its catalog's sake when it is replaced. */
export function catalogProperties(table: TableDefinition): StringMap {
  const entries = isCatalogManaged(table) ? Object.entries(table.metadata.configuration) : [];
  return Object.fromEntries(entries.filter(([key]) => REQUIRED_PROPERTIES.includes(key)));
}

/** The definition for a copy of the table, which the catalog does not manage. */
export function withoutCatalog(table: TableDefinition): TableDefinition {
  if (!isCatalogManaged(table)) return table;
  const { protocol, metadata } = table;
  return new TableDefinition(protocolFor(featuresOf(protocol).filter((name) => name !== FEATURE)), {
    ...metadata,
    configuration: withoutKeys(metadata.configuration, [CATALOG_TABLE_ID]),
  });
}
