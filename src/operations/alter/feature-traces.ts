import { SiltError } from '../../errors.js';
import type { Snapshot } from '../../log/snapshot.js';
import type { Transaction } from '../../log/transaction.js';
import { encodePath } from '../../protocol/actions.js';
import type { Action } from '../../protocol/actions.js';
import { allFields, TYPE_CHANGES_KEY, withMetadata } from '../../protocol/columns.js';
import { constraintsOf } from '../../protocol/constraints.js';
import { deletionVectorPath } from '../../protocol/deletion-vector.js';
import { TABLE_FEATURES } from '../../protocol/features.js';
import type { TableShape } from '../../protocol/features.js';
import { mapFields } from '../../protocol/types.js';
import type { OperationContext } from '../../table/context.js';
import { redefineTable } from '../../table/evolution.js';
import type { StagedWrite } from '../insert.js';
import { purge } from '../reorg.js';
import type { Steps } from './steps.js';

export function metadataUses(feature: string, shape: TableShape): boolean {
  const recordsWidening =
    feature === 'typeWidening' &&
    allFields(shape.schema).some(({ metadata }) => TYPE_CHANGES_KEY in metadata);
  return recordsWidening || (TABLE_FEATURES[feature]!.neededBy?.test(shape) ?? false);
}

/** Whether a reader or writer that lacks the feature would get this version wrong. */
export async function hasTraces(
  { job }: OperationContext,
  snapshot: Snapshot,
  feature: string,
): Promise<boolean> {
  const { schema, metadata } = snapshot.table;
  switch (feature) {
    case 'materializePartitionColumns':
      return false;
    case 'domainMetadata':
      return snapshot.state.domains.size > 0;
    case 'rowTracking':
      return (
        metadata.configuration['delta.rowTrackingSuspended'] !== 'true' ||
        (await snapshot.files(job)).some(({ baseRowId }) => baseRowId !== undefined)
      );
    default:
      return (
        metadataUses(feature, { schema, configuration: metadata.configuration }) ||
        (feature === 'deletionVectors' &&
          (await snapshot.files(job)).some(({ deletionVector }) => deletionVector))
      );
  }
}

/** Names each vector file in a tombstone of its own, so that a VACUUM that knows no vectors keeps it for time travel. */
export async function protectVectorFiles(
  { job, environment }: OperationContext,
  { snapshot }: Transaction,
): Promise<StagedWrite> {
  const vectors = (await snapshot.tombstones(job)).flatMap(({ deletionVector }) =>
    deletionVector?.storageType === 'u' ? deletionVector : [],
  );
  const paths = new Set(vectors.map((vector) => encodePath(deletionVectorPath(vector)!)));
  return {
    operation: { name: 'Deletion Vector Tombstones' },
    actions: [...paths].map((path) => ({
      remove: { path, deletionTimestamp: environment.now(), dataChange: false },
    })),
  };
}

export function removedDomains({ state }: Snapshot, test: (domain: string) => boolean): Action[] {
  return [...state.domains.values()]
    .filter(({ domain }) => test(domain))
    .map((domain) => ({ domainMetadata: { ...domain, removed: true } }));
}

async function clearTypeChanges(steps: Steps): Promise<void> {
  await steps.unset('delta.enableTypeWidening');
  await purge(steps.context, await steps.begin());
  await steps.commit(async (transaction) => {
    const schema = mapFields(transaction.table.schema, (field) =>
      withMetadata(field, { [TYPE_CHANGES_KEY]: undefined }),
    );
    await redefineTable(steps.context, transaction, { schema });
    return { operation: { name: 'DROP FEATURE' }, actions: [] };
  });
}

async function clearRowIds(steps: Steps): Promise<void> {
  await steps.set({ 'delta.enableRowTracking': 'false', 'delta.rowTrackingSuspended': 'true' });
  await steps.commit(async (transaction) => ({
    operation: { name: 'ROW TRACKING UNBACKFILL', parameters: { batchId: 0 } },
    actions: (await transaction.readFiles(steps.context.job))
      .filter(({ baseRowId }) => baseRowId !== undefined)
      .map((file) => ({
        add: {
          ...file,
          dataChange: false,
          baseRowId: undefined,
          defaultRowCommitVersion: undefined,
        },
      })),
  }));
}

/** How to take each feature's traces out of the latest version. */
export const CLEAR_TRACES: Readonly<Record<string, (steps: Steps) => Promise<unknown>>> = {
  async checkConstraints(steps) {
    const names = constraintsOf((await steps.begin()).table.metadata)
      .filter(({ onViolation }) => onViolation === 'fail')
      .map(({ name }) => name);
    throw new SiltError(
      'DELTA_CANNOT_DROP_CHECK_CONSTRAINT_FEATURE',
      `The table still has CHECK constraints. First drop ${names.join(', ')}.`,
    );
  },
  columnMapping: (steps) => steps.unset('delta.columnMapping.mode'),
  async deletionVectors(steps) {
    await steps.unset('delta.enableDeletionVectors');
    await purge(steps.context, await steps.begin());
  },
  domainMetadata: (steps) =>
    steps.commit(({ snapshot }) => {
      const actions = removedDomains(snapshot, () => true);
      return {
        operation: {
          name: 'DOMAIN METADATA CLEANUP',
          parameters: { domainMetadataRemovedCount: actions.length },
        },
        actions,
      };
    }),
  inCommitTimestamp: (steps) => steps.set({ 'delta.enableInCommitTimestamps': 'false' }),
  rowTracking: clearRowIds,
  typeWidening: clearTypeChanges,
  v2Checkpoint: (steps) => steps.set({ 'delta.checkpointPolicy': 'classic' }),
};
