import { decodeCheckpoint } from '../engine/checkpoint/decode.js';
import { hasSoundNames, layoutOf } from '../engine/checkpoint/part.js';
import { readTableActions } from '../engine/checkpoint/read.js';
import type { Job } from '../engine/job.js';
import { footerRange } from '../engine/parquet/footer-bytes.js';
import { decodeFooter } from '../engine/parquet/footer.js';
import type { Footer } from '../engine/parquet/footer.js';
import { hasCode, SiltError } from '../errors.js';
import type { Action } from '../protocol/actions.js';
import { parseSchema } from '../protocol/schema.js';
import { mapConcurrently, PARALLEL_REQUESTS } from '../storage/concurrency.js';
import { resolveLoggedPath } from '../storage/location.js';
import type { Storage, StoredFile } from '../storage/storage.js';
import { readActions, readLogFile } from './commits.js';
import { sidecarFolder } from './file-names.js';
import { blamingCheckpoint, LazyCheckpoint, localParts } from './lazy-checkpoint.js';
import type { StoredPart } from './lazy-checkpoint.js';
import type { CheckpointFiles } from './segment.js';

/** Up to this many actions, a checkpoint is quicker held in memory than queried by the engine. */
export const MAX_ACTIONS_IN_MEMORY = 4000;
const MAX_BYTES_IN_MEMORY = 2 << 20;
const FOOTER_BYTES = 1 << 16;

export interface OpenedCheckpoint {
  /** The table's actions, and those of its files that are not left in `lazy`. */
  readonly actions: readonly Action[];
  readonly lazy?: LazyCheckpoint;
}

interface OpenedPart extends StoredPart {
  readonly footer: Footer;
  /** The end of the file, which for a small one is all of it. */
  readonly tail: Buffer;
}

export async function openPart(storage: Storage, file: StoredFile): Promise<OpenedPart> {
  const { location, size } = file;
  const first = size <= MAX_BYTES_IN_MEMORY ? 0 : size - FOOTER_BYTES;
  const tail = await readLogFile(
    storage,
    location,
    first > 0 ? { start: first, end: size } : undefined,
  );
  const range = footerRange(tail, first + tail.length);
  const bytes =
    range &&
    (range.start >= first
      ? tail.subarray(range.start - first)
      : await readLogFile(storage, location, range));
  const footer = bytes && decodeFooter(bytes, location);
  if (!footer || !hasSoundNames(footer))
    throw new SiltError(
      'DELTA_MALFORMED_LOG_FILE',
      `${location} has no Parquet footer, or a damaged one.`,
    );
  return { file, footer, tail, layout: layoutOf(footer) };
}

async function decodeIfSmall(parts: readonly OpenedPart[]): Promise<Action[] | undefined> {
  const rows = parts.reduce((sum, { layout }) => sum + layout.rowCount, 0);
  const bytes = parts.reduce((sum, { file }) => sum + file.size, 0);
  if (rows > MAX_ACTIONS_IN_MEMORY || bytes > MAX_BYTES_IN_MEMORY) return undefined;
  const decoded = await Promise.all(
    parts.map(({ tail, footer, layout }) => decodeCheckpoint(tail, footer, layout)),
  );
  return decoded.every((actions) => actions !== undefined) ? decoded.flat() : undefined;
}

function assertDefinesTable(actions: readonly Action[]): void {
  const metadata = actions.find(({ metaData }) => metaData)?.metaData;
  if (!metadata || !actions.some(({ protocol }) => protocol))
    throw new SiltError(
      'DELTA_MALFORMED_LOG_FILE',
      `It has no ${metadata ? 'protocol' : 'metaData'} action.`,
    );
  try {
    parseSchema(metadata.schemaString);
  } catch (error) {
    // An unknown type is no damage, and a later commit may drop it.
    if (hasCode(error, 'DELTA_MALFORMED_LOG_FILE')) throw error;
  }
}

/** Reads one table's checkpoints. A damaged one fails with `DELTA_CHECKPOINT_UNREADABLE`. */
export class CheckpointReader {
  constructor(
    private readonly job: Job,
    private readonly storage: Storage,
    private readonly table: string,
  ) {}

  /** `shortcut` may know the table's actions, which saves searching a large checkpoint for them. */
  open(
    stored: CheckpointFiles,
    shortcut?: () => Promise<Action[] | undefined>,
  ): Promise<OpenedCheckpoint> {
    return blamingCheckpoint(stored, async () => {
      const { actions, undecoded } = await this.readTop(stored, shortcut);
      assertDefinesTable(actions);
      const sidecars = await mapConcurrently(
        this.sidecarsIn(actions),
        PARALLEL_REQUESTS,
        (location) => this.openSidecar(location),
      );
      const decoded = await decodeIfSmall(sidecars);
      const parts = decoded ? undecoded : [...undecoded, ...sidecars];
      return {
        actions: actions.concat(decoded ?? []),
        lazy: parts.length > 0 ? new LazyCheckpoint(this.storage, stored, parts) : undefined,
      };
    });
  }

  /** The locations of the sidecars that a checkpoint needs. */
  sidecars(stored: CheckpointFiles): Promise<string[]> {
    return blamingCheckpoint(stored, async () =>
      this.sidecarsIn((await this.readTop(stored, async () => [])).actions),
    );
  }

  private sidecarsIn(actions: readonly Action[]): string[] {
    return actions.flatMap(({ sidecar }) =>
      sidecar ? resolveLoggedPath(sidecarFolder(this.table), sidecar.path) : [],
    );
  }

  private async openSidecar(location: string): Promise<OpenedPart> {
    const file = await this.storage.head(location);
    if (!file) throw new SiltError('DELTA_FILE_NOT_FOUND', `Its sidecar ${location} is missing.`);
    return openPart(this.storage, file);
  }

  private async readTop(
    { files }: CheckpointFiles,
    shortcut?: () => Promise<Action[] | undefined>,
  ): Promise<{ actions: Action[]; undecoded: OpenedPart[] }> {
    const { job, storage } = this;
    const { location } = files[0]!;
    if (location.endsWith('.json'))
      return { actions: await readActions(storage, location), undecoded: [] };
    const parts = await mapConcurrently(files, PARALLEL_REQUESTS, (file) =>
      openPart(storage, file),
    );
    const decoded = await decodeIfSmall(parts);
    if (decoded) return { actions: decoded, undecoded: [] };
    const known = parts.some(({ layout }) => layout.actions.includes('sidecar'))
      ? undefined
      : await shortcut?.();
    if (known) return { actions: known, undecoded: parts };
    const actions: Action[][] = [];
    for (const part of await localParts(
      job,
      storage,
      parts,
      (name) => name !== 'add' && name !== 'remove',
    ))
      actions.push(await readTableActions(job, part));
    return { actions: actions.flat(), undecoded: parts };
  }
}
