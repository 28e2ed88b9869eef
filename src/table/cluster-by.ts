import { SiltError } from '../errors.js';
import type { FieldPath } from '../protocol/clustering.js';
import type { TableDefinition } from '../protocol/table-definition.js';
import { hasBounds } from '../protocol/statistics.js';
import { repeatedName, typeName } from '../protocol/types.js';
import { describeName } from '../sql/describe.js';
import { requirePath } from './columns.js';

const MAX_COLUMNS = 4;

/** The columns of a CLUSTER BY clause, checked. */
export function resolveClustering(
  table: TableDefinition,
  columns: readonly (readonly string[])[],
): FieldPath[] {
  if (columns.length > 0 && table.partitionFields.length > 0)
    throw new SiltError(
      'SPECIFY_CLUSTER_BY_WITH_PARTITIONED_BY_IS_NOT_ALLOWED',
      'A table can be partitioned or clustered, but not both.',
    );
  if (columns.length > MAX_COLUMNS)
    throw new SiltError(
      'DELTA_CLUSTER_BY_INVALID_NUM_COLUMNS',
      `CLUSTER BY takes up to ${MAX_COLUMNS} columns, not ${columns.length}.`,
    );
  const repeated = repeatedName(columns.map(describeName));
  if (repeated !== undefined)
    throw new SiltError(
      'DELTA_DUPLICATE_COLUMNS_FOUND.CLUSTER_BY',
      `The clustering column ${repeated} is given twice.`,
    );
  return columns.map((names) => {
    const path = requirePath(table.schema, names);
    const { type } = path.at(-1)!;
    if (hasBounds(type)) return path;
    throw new SiltError(
      'DELTA_CLUSTERING_COLUMNS_DATATYPE_NOT_SUPPORTED',
      `${describeName(names)} is ${typeName(type)}, which has no bounds in file statistics. Cluster by numbers, strings, dates or timestamps.`,
    );
  });
}

export function namesOf(path: FieldPath): string[] {
  return path.map(({ name }) => name);
}
