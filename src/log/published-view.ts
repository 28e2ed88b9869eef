import { SiltError } from '../errors.js';
import { FolderCommitStore } from './commit-store.js';
import type { CommitFile, CommitPlace, LogListing } from './commit-store.js';
import { isHeldCheckpoint } from './file-names.js';

export function readOnlyView(location: string): SiltError {
  return new SiltError(
    'READ_ONLY',
    `${location} was opened with published: true, which only reads. Open it without that to write.`,
  );
}

/** A table's log as other engines see it: with no held commit. It only reads. */
export class PublishedCommitStore extends FolderCommitStore {
  override async list(fromVersion: number): Promise<LogListing> {
    const { commits, others } = await super.list(fromVersion);
    return {
      commits: commits.filter(({ isHeld }) => !isHeld),
      others: others.filter(({ location }) => !isHeldCheckpoint(location)),
    };
  }

  override async find(version: number, place?: CommitPlace): Promise<CommitFile | undefined> {
    return place === 'held' ? undefined : super.find(version, 'published');
  }

  override commit(): never {
    this.assertWritable();
  }

  assertWritable(): never {
    throw readOnlyView(this.table);
  }
}
