import { SiltError } from '../errors.js';
import type { Protocol } from './actions.js';

export interface TableFeature {
  /** Whether readers must understand it too, and not only writers. */
  readonly affectsReaders: boolean;
  /** The writer version that implies it, for features older than named features. */
  readonly legacyWriterVersion?: number;
  readonly support: 'write' | 'read';
}

export const TABLE_FEATURES: Readonly<Record<string, TableFeature>> = {
  appendOnly: { affectsReaders: false, legacyWriterVersion: 2, support: 'write' },
  invariants: { affectsReaders: false, legacyWriterVersion: 2, support: 'write' },
  checkConstraints: { affectsReaders: false, legacyWriterVersion: 3, support: 'write' },
  changeDataFeed: { affectsReaders: false, legacyWriterVersion: 4, support: 'write' },
  generatedColumns: { affectsReaders: false, legacyWriterVersion: 4, support: 'write' },
  columnMapping: { affectsReaders: true, legacyWriterVersion: 5, support: 'write' },
  identityColumns: { affectsReaders: false, legacyWriterVersion: 6, support: 'write' },
  timestampNtz: { affectsReaders: true, support: 'write' },
  deletionVectors: { affectsReaders: true, support: 'write' },
  rowTracking: { affectsReaders: false, support: 'write' },
  domainMetadata: { affectsReaders: false, support: 'write' },
  inCommitTimestamp: { affectsReaders: false, support: 'write' },
  clustering: { affectsReaders: false, support: 'write' },
  v2Checkpoint: { affectsReaders: true, support: 'write' },
  vacuumProtocolCheck: { affectsReaders: true, support: 'write' },
  typeWidening: { affectsReaders: true, support: 'write' },
  'typeWidening-preview': { affectsReaders: true, support: 'write' },
  variantType: { affectsReaders: true, support: 'write' },
  'variantType-preview': { affectsReaders: true, support: 'write' },
  variantShredding: { affectsReaders: true, support: 'write' },
  'variantShredding-preview': { affectsReaders: true, support: 'write' },
};

const NAMED_READER_VERSION = 3;
const NAMED_WRITER_VERSION = 7;

/** Every feature that a protocol lists or implies. */
export function featuresOf(protocol: Protocol): readonly string[] {
  if (protocol.minWriterVersion >= NAMED_WRITER_VERSION) return protocol.writerFeatures ?? [];
  return Object.entries(TABLE_FEATURES)
    .filter(
      ([, { legacyWriterVersion = Infinity }]) => legacyWriterVersion <= protocol.minWriterVersion,
    )
    .map(([name]) => name);
}

export function supportsFeature(protocol: Protocol, name: string): boolean {
  if (name === 'columnMapping' && protocol.minReaderVersion === 2) return true;
  return featuresOf(protocol).includes(name) || (protocol.readerFeatures?.includes(name) ?? false);
}

export function assertReadable(protocol: Protocol, location: string): void {
  if (protocol.minReaderVersion > NAMED_READER_VERSION) {
    throw new SiltError(
      'DELTA_INVALID_PROTOCOL_VERSION',
      `The table at ${location} needs reader version ${protocol.minReaderVersion}; Silt reads up to ${NAMED_READER_VERSION}.`,
    );
  }
  const unknown =
    protocol.readerFeatures?.filter((name) => !Object.hasOwn(TABLE_FEATURES, name)) ?? [];
  if (unknown.length > 0) {
    throw new SiltError(
      'DELTA_UNSUPPORTED_FEATURES_FOR_READ',
      `The table at ${location} needs reader features that Silt lacks: ${unknown.join(', ')}.`,
    );
  }
}

export function assertWritable(protocol: Protocol, location: string): void {
  if (protocol.minWriterVersion > NAMED_WRITER_VERSION) {
    throw new SiltError(
      'DELTA_INVALID_PROTOCOL_VERSION',
      `The table at ${location} needs writer version ${protocol.minWriterVersion}; Silt writes up to ${NAMED_WRITER_VERSION}.`,
    );
  }
  const unknown = featuresOf(protocol).filter((name) => TABLE_FEATURES[name]?.support !== 'write');
  if (unknown.length > 0) {
    throw new SiltError(
      'DELTA_UNSUPPORTED_FEATURES_FOR_WRITE',
      `The table at ${location} is read-only for Silt, which lacks its writer features: ${unknown.join(', ')}.`,
    );
  }
}

export const DEFAULT_PROTOCOL: Protocol = { minReaderVersion: 1, minWriterVersion: 2 };

/** The lowest protocol that keeps everything in `protocol` and adds the named features. */
export function withFeatures(protocol: Protocol, names: readonly string[]): Protocol {
  if (names.every((name) => supportsFeature(protocol, name))) return protocol;
  const writerFeatures = [...new Set([...featuresOf(protocol), ...names])];
  const readerFeatures = writerFeatures.filter((name) => TABLE_FEATURES[name]?.affectsReaders);
  if (readerFeatures.length === 0) {
    return {
      minReaderVersion: protocol.minReaderVersion,
      minWriterVersion: NAMED_WRITER_VERSION,
      writerFeatures,
    };
  }
  return {
    minReaderVersion: NAMED_READER_VERSION,
    minWriterVersion: NAMED_WRITER_VERSION,
    readerFeatures,
    writerFeatures,
  };
}
