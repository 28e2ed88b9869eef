import type { DeltaLog } from '../log/delta-log.js';
import type { Operation, Transaction, WriteResult } from '../log/transaction.js';
import { clusteringColumns, clusteringDomain } from '../protocol/clustering.js';
import type { FieldPath } from '../protocol/clustering.js';
import { supportsFeature } from '../protocol/features.js';
import { describeName } from '../sql/describe.js';
import type { Alteration, ColumnPath } from '../sql/statements/alteration.js';
import { namesOf, resolveClustering } from '../table/cluster-by.js';
import type { OperationContext } from '../table/context.js';
import { redefineTable } from '../table/evolution.js';
import {
  addColumns,
  alterColumns,
  dropColumns,
  rename,
  replaceAllColumns,
} from './alter/columns.js';
import { addConstraint, dropConstraint } from './alter/constraints.js';
import { dropFeature } from './alter/drop-feature.js';
import { setProperties, unsetProperties } from './alter/properties.js';
import type { StagedWrite } from './insert.js';

async function clusterBy(
  context: OperationContext,
  transaction: Transaction,
  columns: readonly ColumnPath[],
): Promise<StagedWrite> {
  const { table, snapshot } = transaction;
  const listed = (paths: readonly FieldPath[]): string =>
    paths.map((path) => describeName(namesOf(path))).join(',');
  const clustering = resolveClustering(table, columns);
  const parameters = {
    oldClusteringColumns: listed(clusteringColumns(table, snapshot.state.domains)),
    newClusteringColumns: listed(clustering),
  };
  const operation = { name: 'CLUSTER BY', parameters };
  if (!supportsFeature(table.protocol, 'clustering')) {
    if (columns.length === 0) return { operation, actions: [] };
    await redefineTable(context, transaction, { features: ['clustering'] });
  }
  return { operation, actions: [{ domainMetadata: clusteringDomain(table, clustering) }] };
}

async function metadataOnly(change: Promise<Operation>): Promise<StagedWrite> {
  return { operation: await change, actions: [] };
}

function stage(
  context: OperationContext,
  transaction: Transaction,
  alteration: Exclude<Alteration, { action: 'dropFeature' }>,
): Promise<StagedWrite> {
  switch (alteration.action) {
    case 'addColumns':
      return metadataOnly(addColumns(context, transaction, alteration));
    case 'alterColumns':
      return metadataOnly(alterColumns(context, transaction, alteration));
    case 'renameColumn':
      return metadataOnly(rename(context, transaction, alteration));
    case 'dropColumns':
      return metadataOnly(dropColumns(context, transaction, alteration));
    case 'replaceColumns':
      return metadataOnly(replaceAllColumns(context, transaction, alteration));
    case 'addConstraint':
      return metadataOnly(addConstraint(context, transaction, alteration.constraint));
    case 'dropConstraint':
      return metadataOnly(
        dropConstraint(context, transaction, alteration.name, alteration.ifExists ?? false),
      );
    case 'setProperties':
      return setProperties(context, transaction, alteration.properties);
    case 'unsetProperties':
      return unsetProperties(context, transaction, alteration.keys);
    case 'comment':
      return alteration.comment === null
        ? unsetProperties(context, transaction, ['comment'])
        : setProperties(context, transaction, { comment: alteration.comment });
    case 'clusterBy':
      return clusterBy(context, transaction, alteration.columns);
  }
}

export async function alterTable(
  context: OperationContext,
  log: DeltaLog,
  alteration: Alteration,
): Promise<WriteResult> {
  if (alteration.action === 'dropFeature')
    return dropFeature(context, log, alteration.name, alteration.truncateHistory ?? false);
  const transaction = await context.begin(log);
  transaction.assertWritable();
  const { operation, actions } = await stage(context, transaction, alteration);
  return transaction.commit(context.job, operation, actions);
}
