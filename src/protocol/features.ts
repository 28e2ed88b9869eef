import { SiltError } from '../errors.js';
import type { Protocol, StringMap } from './actions.js';
import { allFields, GENERATION_KEY, identityOf, INVARIANT_KEY } from './columns.js';
import { constraintsOf } from './constraints.js';
import { property } from './properties.js';
import type { PropertyName } from './properties.js';
import { containsType } from './types.js';
import type { DataType, StructType } from './types.js';

export interface TableShape {
  readonly schema: StructType;
  readonly configuration: StringMap;
}

interface Trigger {
  /** In words, for messages and the manual. */
  readonly description: string;
  test(table: TableShape): boolean;
}

export interface TableFeature {
  /** What Silt can do with a table that has it. */
  readonly support: 'write' | 'read' | 'none';
  /** Whether readers must understand it too, and not only writers. */
  readonly affectsReaders?: true;
  /** The writer version that implies it, for features older than named features. */
  readonly legacyWriterVersion?: number;
  readonly requires?: readonly string[];
  /** What in a table's metadata calls for it. */
  readonly neededBy?: Trigger;
  /** Whether an existing table gets it only when asked by name. */
  readonly manual?: true;
  /** Whether it has an earlier name, ending in `-preview`, that means the same. */
  readonly hasPreview?: true;
  readonly droppable?: true;
}

const flag = (name: PropertyName): Trigger => ({
  description: name,
  test: (table) => property(table, name) === true,
});
const columnOf = (kind: DataType['kind']): Trigger => ({
  description: `a ${kind.toUpperCase()} column`,
  test: ({ schema }) => containsType(schema, (type) => type.kind === kind),
});

export const TABLE_FEATURES: Readonly<Record<string, TableFeature>> = {
  appendOnly: { support: 'write', legacyWriterVersion: 2, neededBy: flag('delta.appendOnly') },
  invariants: {
    support: 'write',
    legacyWriterVersion: 2,
    neededBy: {
      description: 'NOT NULL',
      test: ({ schema }) =>
        allFields(schema).some((field) => !field.nullable || INVARIANT_KEY in field.metadata),
    },
  },
  checkConstraints: {
    support: 'write',
    legacyWriterVersion: 3,
    droppable: true,
    neededBy: {
      description: 'a CHECK constraint',
      test: (table) => constraintsOf(table).some(({ onViolation }) => onViolation === 'fail'),
    },
  },
  changeDataFeed: {
    support: 'write',
    legacyWriterVersion: 4,
    neededBy: flag('delta.enableChangeDataFeed'),
  },
  generatedColumns: {
    support: 'write',
    legacyWriterVersion: 4,
    neededBy: {
      description: 'a generated column',
      test: ({ schema }) => schema.fields.some(({ metadata }) => GENERATION_KEY in metadata),
    },
  },
  columnMapping: {
    support: 'write',
    affectsReaders: true,
    legacyWriterVersion: 5,
    droppable: true,
    neededBy: {
      description: 'delta.columnMapping.mode',
      test: (table) => property(table, 'delta.columnMapping.mode') !== 'none',
    },
  },
  identityColumns: {
    support: 'write',
    legacyWriterVersion: 6,
    neededBy: {
      description: 'an identity column',
      test: ({ schema }) => schema.fields.some(identityOf),
    },
  },
  allowColumnDefaults: { support: 'write' },
  timestampNtz: {
    support: 'write',
    affectsReaders: true,
    manual: true,
    neededBy: columnOf('timestamp_ntz'),
  },
  deletionVectors: {
    support: 'write',
    affectsReaders: true,
    droppable: true,
    neededBy: flag('delta.enableDeletionVectors'),
  },
  domainMetadata: { support: 'write', droppable: true },
  rowTracking: {
    support: 'write',
    requires: ['domainMetadata'],
    droppable: true,
    neededBy: flag('delta.enableRowTracking'),
  },
  clustering: { support: 'write', requires: ['domainMetadata'] },
  inCommitTimestamp: {
    support: 'write',
    droppable: true,
    neededBy: flag('delta.enableInCommitTimestamps'),
  },
  v2Checkpoint: {
    support: 'write',
    affectsReaders: true,
    droppable: true,
    neededBy: {
      description: 'delta.checkpointPolicy',
      test: (table) => property(table, 'delta.checkpointPolicy') === 'v2',
    },
  },
  checkpointProtection: { support: 'write', droppable: true },
  vacuumProtocolCheck: { support: 'write', affectsReaders: true, droppable: true },
  materializePartitionColumns: {
    support: 'write',
    droppable: true,
    neededBy: flag('delta.enableMaterializePartitionColumnsFeature'),
  },
  typeWidening: {
    support: 'write',
    affectsReaders: true,
    hasPreview: true,
    droppable: true,
    neededBy: flag('delta.enableTypeWidening'),
  },
  variantType: {
    support: 'write',
    affectsReaders: true,
    hasPreview: true,
    neededBy: columnOf('variant'),
  },
  variantShredding: {
    support: 'write',
    affectsReaders: true,
    hasPreview: true,
    requires: ['variantType'],
    neededBy: flag('delta.enableVariantShredding'),
  },
  icebergCompatV1: { support: 'read', neededBy: flag('delta.enableIcebergCompatV1') },
  icebergCompatV2: { support: 'read', neededBy: flag('delta.enableIcebergCompatV2') },
  icebergCompatV3: { support: 'read', neededBy: flag('delta.enableIcebergCompatV3') },
  icebergWriterCompatV1: { support: 'read' },
  collations: { support: 'read', hasPreview: true },
  catalogManaged: { support: 'write', affectsReaders: true },
  geospatial: { support: 'none', affectsReaders: true },
};

const BY_NAME: ReadonlyMap<string, TableFeature> = new Map(
  Object.entries(TABLE_FEATURES).flatMap(([name, feature]) =>
    (feature.hasPreview ? [name, `${name}-preview`] : [name]).map(
      (spelling) => [spelling, feature] as const,
    ),
  ),
);

const LEGACY_FEATURES = [...BY_NAME].filter(([, feature]) => feature.legacyWriterVersion);

/** Silt's own writer feature. Other engines do not know it, so they read a paused table but do not write it. */
const PAUSE_FEATURE = 'siltPausedPublishing';

const NAMED_READER_VERSION = 3;
const NAMED_WRITER_VERSION = 7;

export const DEFAULT_PROTOCOL: Protocol = { minReaderVersion: 1, minWriterVersion: 2 };

/** A feature with its proper spelling, from a name in any case. */
export function findFeature(
  written: string,
): (TableFeature & { readonly name: string }) | undefined {
  const found = [...BY_NAME].find(([name]) => name.toLowerCase() === written.toLowerCase());
  return found && { ...found[1], name: found[0] };
}

/** Every feature that a protocol lists or implies. */
export function featuresOf(protocol: Protocol): readonly string[] {
  if (protocol.minWriterVersion >= NAMED_WRITER_VERSION) return protocol.writerFeatures ?? [];
  return LEGACY_FEATURES.filter(
    ([, { legacyWriterVersion, affectsReaders }]) =>
      legacyWriterVersion! <= protocol.minWriterVersion &&
      (!affectsReaders || protocol.minReaderVersion > 1),
  ).map(([name]) => name);
}

/** A feature's `-preview` name counts as the feature. */
export function supportsFeature(protocol: Protocol, name: string): boolean {
  if (name === 'columnMapping' && protocol.minReaderVersion === 2) return true;
  return [...featuresOf(protocol), ...(protocol.readerFeatures ?? [])].some(
    (listed) => listed === name || listed === `${name}-preview`,
  );
}

/** The features that a schema and its properties call for. */
export function featuresNeededBy(table: TableShape): string[] {
  return Object.keys(TABLE_FEATURES).filter((name) => TABLE_FEATURES[name]!.neededBy?.test(table));
}

export function assertReadable(protocol: Protocol, location: string): void {
  if (protocol.minReaderVersion > NAMED_READER_VERSION) {
    throw new SiltError(
      'DELTA_INVALID_PROTOCOL_VERSION',
      `The table at ${location} needs reader version ${protocol.minReaderVersion}; Silt reads up to ${NAMED_READER_VERSION}.`,
    );
  }
  const lacking =
    protocol.readerFeatures?.filter((name) => (BY_NAME.get(name)?.support ?? 'none') === 'none') ??
    [];
  if (lacking.length > 0) {
    throw new SiltError(
      'DELTA_UNSUPPORTED_FEATURES_FOR_READ',
      `The table at ${location} needs reader features that Silt lacks: ${lacking.join(', ')}.`,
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
  const lacking = featuresOf(protocol).filter(
    (name) => name !== PAUSE_FEATURE && BY_NAME.get(name)?.support !== 'write',
  );
  if (lacking.length > 0) {
    throw new SiltError(
      'DELTA_UNSUPPORTED_FEATURES_FOR_WRITE',
      `The table at ${location} is read-only for Silt, which lacks its writer features: ${lacking.join(', ')}.`,
    );
  }
}

/** The lowest protocol with exactly these features: plain version numbers where those say the same. */
export function protocolFor(names: readonly string[]): Protocol {
  const writerFeatures = [...new Set(names)];
  const versionOf = (name: string): number =>
    BY_NAME.get(name)?.legacyWriterVersion ?? NAMED_WRITER_VERSION;
  const readerFeatures = writerFeatures.filter((name) => BY_NAME.get(name)?.affectsReaders);
  if (readerFeatures.some((name) => versionOf(name) === NAMED_WRITER_VERSION))
    return {
      minReaderVersion: NAMED_READER_VERSION,
      minWriterVersion: NAMED_WRITER_VERSION,
      readerFeatures,
      writerFeatures,
    };
  const legacy = {
    minReaderVersion: readerFeatures.length > 0 ? 2 : 1,
    minWriterVersion: Math.max(1, ...writerFeatures.map(versionOf)),
  };
  return featuresOf(legacy).length === writerFeatures.length
    ? legacy
    : { ...legacy, minWriterVersion: NAMED_WRITER_VERSION, writerFeatures };
}

/** The lowest protocol that keeps everything in `protocol` and adds these features with their prerequisites. */
export function withFeatures(protocol: Protocol, names: readonly string[]): Protocol {
  const added = names
    .flatMap((name) => [name, ...(BY_NAME.get(name)?.requires ?? [])])
    .filter((name) => !supportsFeature(protocol, name));
  return added.length === 0 ? protocol : protocolFor([...featuresOf(protocol), ...added]);
}

/** Whether the commit that follows one with this protocol is held back from other engines. */
export function isPaused(protocol: Protocol): boolean {
  return protocol.writerFeatures?.includes(PAUSE_FEATURE) ?? false;
}

export function withPause(protocol: Protocol, paused: boolean): Protocol {
  if (isPaused(protocol) === paused) return protocol;
  return paused
    ? withFeatures(protocol, [PAUSE_FEATURE])
    : protocolFor(featuresOf(protocol).filter((name) => name !== PAUSE_FEATURE));
}
