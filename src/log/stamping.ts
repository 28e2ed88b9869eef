// The parts of a commit that depend on the version it lands at, and so are redone at each attempt.
import { SiltError } from '../errors.js';
import type { Action, CommitInfo, Metadata } from '../protocol/actions.js';
import { supportsFeature } from '../protocol/features.js';
import { physicalRowCount } from '../protocol/statistics.js';
import type { TableDefinition } from '../protocol/table-definition.js';
import { usesInCommitTimestamps } from './snapshot.js';
import type { Snapshot } from './snapshot.js';

export const ROW_TRACKING_DOMAIN = 'delta.rowTracking';

const ENABLEMENT_VERSION = 'delta.inCommitTimestampEnablementVersion';
const ENABLEMENT_TIMESTAMP = 'delta.inCommitTimestampEnablementTimestamp';

function highWaterMark(configuration: string | undefined): number {
  return configuration
    ? (JSON.parse(configuration) as { rowIdHighWaterMark: number }).rowIdHighWaterMark
    : -1;
}

function withRowIds(
  base: Snapshot,
  { protocol, metadata }: TableDefinition,
  actions: readonly Action[],
): readonly Action[] {
  if (
    !supportsFeature(protocol, 'rowTracking') ||
    metadata.configuration['delta.rowTrackingSuspended'] === 'true'
  )
    return actions;
  const isMark = ({ domainMetadata }: Action): boolean =>
    domainMetadata?.domain === ROW_TRACKING_DOMAIN;
  const committed = highWaterMark(base.state.domains.get(ROW_TRACKING_DOMAIN)?.configuration);
  // Files that bring their ids, as a clone's do, must lie below the mark too.
  let highest = actions.reduce(
    (mark, { add }) =>
      add?.baseRowId === undefined
        ? mark
        : Math.max(mark, add.baseRowId + (physicalRowCount(add) ?? 0) - 1),
    Math.max(committed, highWaterMark(actions.find(isMark)?.domainMetadata?.configuration)),
  );
  const stamped = actions
    .filter((action) => !isMark(action))
    .map((action): Action => {
      const { add } = action;
      if (!add) return action;
      const { baseRowId = highest + 1, defaultRowCommitVersion = base.version + 1 } = add;
      const rows = add.baseRowId === undefined ? physicalRowCount(add) : 0;
      if (rows === undefined)
        throw new SiltError(
          'DELTA_ROW_ID_ASSIGNMENT_WITHOUT_STATS',
          `${add.path} has no row count in the log, so it cannot be given row ids.`,
        );
      highest += rows;
      return { add: { ...add, baseRowId, defaultRowCommitVersion } };
    });
  if (highest === committed) return stamped;
  return [
    ...stamped,
    {
      domainMetadata: {
        domain: ROW_TRACKING_DOMAIN,
        configuration: JSON.stringify({ rowIdHighWaterMark: highest }),
        removed: false,
      },
    },
  ];
}

/** Records since when the log has in-commit timestamps, whatever a RESTORE or CLONE brought along. */
function withEnablement(
  metadata: Metadata,
  base: Snapshot,
  timestamp: number | undefined,
): Metadata {
  const isMarker = ([key]: [string, string]): boolean =>
    key === ENABLEMENT_VERSION || key === ENABLEMENT_TIMESTAMP;
  const entries = Object.entries(metadata.configuration).filter((entry) => !isMarker(entry));
  if (timestamp !== undefined && base.exists) {
    const earlier = Object.entries(base.table.metadata.configuration).filter(isMarker);
    const fresh = Object.entries({
      [ENABLEMENT_VERSION]: String(base.version + 1),
      [ENABLEMENT_TIMESTAMP]: String(timestamp),
    });
    entries.push(...(usesInCommitTimestamps(base.table) ? earlier : fresh));
  }
  return { ...metadata, configuration: Object.fromEntries(entries) };
}

/** The lines of a commit that follows `base` and leaves the table as `table`. */
export function stampCommit(
  base: Snapshot,
  table: TableDefinition,
  info: CommitInfo,
  actions: readonly Action[],
  now: number,
): Action[] {
  const inCommitTimestamp = usesInCommitTimestamps(table)
    ? Math.max(now, base.timestamp + 1)
    : undefined;
  return [
    { commitInfo: { inCommitTimestamp, timestamp: inCommitTimestamp ?? now, ...info } },
    ...withRowIds(base, table, actions).map((action) =>
      action.metaData
        ? { metaData: withEnablement(action.metaData, base, inCommitTimestamp) }
        : action,
    ),
  ];
}
