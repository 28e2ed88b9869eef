import { SiltError } from '../../errors.js';
import type { Storage } from '../../storage/storage.js';
import type { StreamPosition } from '../../table/stream/batch.js';

const FORMAT_VERSION = 1;

type Stored = Partial<StreamPosition> & { readonly formatVersion?: unknown };

function parsed(bytes: Buffer): Stored {
  try {
    return { ...(JSON.parse(bytes.toString()) as Stored) };
  } catch {
    return {};
  }
}

/** A stream's position, in a file that is replaced atomically. */
export class Checkpoint {
  private readonly location: string;

  constructor(
    private readonly storage: Storage,
    folder: string,
  ) {
    // The underscore keeps it from VACUUM, should the folder lie inside a table.
    this.location = `${folder}/_position.json`;
  }

  async load(): Promise<StreamPosition | undefined> {
    const bytes = await this.storage.get(this.location);
    if (!bytes) return undefined;
    const { formatVersion, ...position } = parsed(bytes);
    const { tableId, changeFeed, inSnapshot, version, row } = position;
    if (formatVersion !== undefined && formatVersion !== FORMAT_VERSION)
      throw new SiltError(
        'STREAM_CHECKPOINT_FORMAT_UNSUPPORTED',
        `The checkpoint ${this.location} has format version ${formatVersion}, and this release of Silt reads only ${FORMAT_VERSION}. Upgrade Silt.`,
      );
    const isWhole =
      formatVersion === FORMAT_VERSION &&
      typeof tableId === 'string' &&
      [changeFeed, inSnapshot].every((flag) => typeof flag === 'boolean') &&
      [version, row].every((count) => Number.isSafeInteger(count) && count! >= 0);
    if (isWhole) return position as StreamPosition;
    throw new SiltError(
      'STREAM_CHECKPOINT_DAMAGED',
      `${this.location} is not a stream's checkpoint. Restore it, or use a new checkpoint with a startingVersion.`,
    );
  }

  async save(position: StreamPosition): Promise<void> {
    await this.storage.put(
      this.location,
      Buffer.from(`${JSON.stringify({ formatVersion: FORMAT_VERSION, ...position })}\n`),
    );
  }
}
