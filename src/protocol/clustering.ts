import type { DomainMetadata } from './actions.js';
import type { TableDefinition } from './table-definition.js';
import type { DataType, Field } from './types.js';

export const CLUSTERING_DOMAIN = 'delta.clustering';

/** A column, as the fields that lead to it from the top of the schema. */
export type FieldPath = readonly Field[];

function findPath(table: TableDefinition, physicalPath: readonly string[]): FieldPath | undefined {
  const path: Field[] = [];
  let type: DataType = table.schema;
  for (const name of physicalPath) {
    const members: readonly Field[] = type.kind === 'struct' ? type.fields : [];
    const member = members.find((candidate) => table.physicalName(candidate) === name);
    if (!member) return undefined;
    path.push(member);
    type = member.type;
  }
  return path;
}

/** The columns of CLUSTER BY. Empty if the table has none. */
export function clusteringColumns(
  table: TableDefinition,
  domains: ReadonlyMap<string, DomainMetadata>,
): FieldPath[] {
  const domain = domains.get(CLUSTERING_DOMAIN);
  if (!domain) return [];
  const stored = JSON.parse(domain.configuration) as { clusteringColumns?: (string | string[])[] };
  return (stored.clusteringColumns ?? [])
    .map((path) => findPath(table, [path].flat()))
    .filter((path) => path !== undefined);
}

/** The action that records CLUSTER BY. No columns stand for CLUSTER BY NONE. */
export function clusteringDomain(
  table: TableDefinition,
  columns: readonly FieldPath[],
): DomainMetadata {
  const physicalPaths = columns.map((path) => path.map((member) => table.physicalName(member)));
  return {
    domain: CLUSTERING_DOMAIN,
    configuration: JSON.stringify({
      clusteringColumns: physicalPaths,
      domainName: CLUSTERING_DOMAIN,
    }),
    removed: false,
  };
}
