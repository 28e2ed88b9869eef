// Which commits a stream can represent.
import { SiltError } from '../../errors.js';
import { commitInfoOf } from '../../log/commits.js';
import type { TimedCommit } from '../../log/history.js';
import type { TableDefinition } from '../../protocol/table-definition.js';
import { recordsChanges } from '../change-data.js';
import { feedFiles } from '../changes/feed-rows.js';
import type { FeedFile } from '../changes/feed-rows.js';

export interface StreamRules {
  /** Reads the change feed in place of new rows. The table must record it. */
  readonly changeFeed?: boolean;
  /** Passes over commits that only delete rows. */
  readonly ignoreDeletes?: boolean;
  /** Passes over every commit that updates or deletes rows, with any rows that it inserts. */
  readonly skipChangeCommits?: boolean;
  /** Goes on through a schema change, so that later rows have other columns. */
  readonly allowSchemaChange?: boolean;
}

export function assertRecordsChanges(table: TableDefinition, version: number): void {
  if (recordsChanges(table)) return;
  throw new SiltError(
    'DELTA_MISSING_CHANGE_DATA',
    `Changes were not recorded at version ${version}. Set 'delta.enableChangeDataFeed' to true, and start from that version or from a snapshot.`,
  );
}

export function schemaChanged(version: number, onlyAdds: boolean): SiltError {
  return onlyAdds
    ? new SiltError(
        'DELTA_SCHEMA_CHANGED_WITH_VERSION',
        `Version ${version} added columns. Start the stream again to read on with them, or pass allowSchemaChange.`,
      )
    : new SiltError(
        'DELTA_STREAMING_INCOMPATIBLE_SCHEMA_CHANGE',
        `Version ${version} renamed, dropped or retyped a column, or changed the partitioning. Once the stream's consumer is ready for that, pass allowSchemaChange.`,
      );
}

export function schemaReplaced(version: number): SiltError {
  return new SiltError(
    'DELTA_CHANGE_DATA_FEED_INCOMPATIBLE_SCHEMA_CHANGE',
    `Version ${version} replaced the table's rows and its schema, so no one set of columns fits its changes. Start again from a snapshot, with a new checkpoint or appId.`,
  );
}

/** The files that hold a commit's new rows. */
export function appendedFiles(
  commit: TimedCommit,
  { ignoreDeletes, skipChangeCommits }: StreamRules,
): FeedFile[] {
  const { actions, version } = commit;
  const added = actions.filter(({ add }) => add?.dataChange);
  if (!actions.some(({ remove }) => remove?.dataChange))
    return feedFiles({ ...commit, actions: added });
  const operation = commitInfoOf(actions)?.operation;
  // What a DELETE adds is only the rest of the files that it removes.
  const onlyDeletes = added.length === 0 || operation === 'DELETE';
  if (skipChangeCommits || (onlyDeletes && ignoreDeletes)) return [];
  throw new SiltError(
    onlyDeletes ? 'DELTA_SOURCE_IGNORE_DELETE' : 'DELTA_SOURCE_TABLE_IGNORE_CHANGES',
    `Version ${version}${operation ? ` (${operation})` : ''} ${onlyDeletes ? 'deleted' : 'changed'} rows, which a stream of new rows cannot show. Read the change feed with changeFeed, or pass over such commits with ${onlyDeletes ? 'ignoreDeletes' : 'skipChangeCommits'}.`,
  );
}
