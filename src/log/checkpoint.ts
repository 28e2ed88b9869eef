import { readCheckpointFiles, readTableActions, sumCheckpointFiles } from '../engine/checkpoint.js';
import type { FileFilter } from '../engine/file-filter.js';
import type { Job } from '../engine/job.js';
import type { Action, AddFile } from '../protocol/actions.js';
import { localPaths } from '../storage/local-copies.js';
import type { Storage } from '../storage/storage.js';
import type { CheckpointFiles } from './segment.js';

/** A checkpoint, left in its files and queried by the engine on demand. */
export class Checkpoint {
  constructor(
    private readonly storage: Storage,
    readonly stored: CheckpointFiles,
  ) {}

  get version(): number {
    return this.stored.version;
  }

  paths(job: Job): Promise<string[]> {
    return localPaths(this.storage, job, this.stored.files);
  }

  async tableActions(job: Job): Promise<Action[]> {
    return readTableActions(job, await this.paths(job));
  }

  async files(job: Job, filter: FileFilter | undefined): Promise<AddFile[]> {
    return readCheckpointFiles(job, await this.paths(job), filter);
  }

  async totals(job: Job, superseded: readonly string[]): Promise<{ count: number; bytes: number }> {
    return sumCheckpointFiles(job, await this.paths(job), superseded);
  }
}
