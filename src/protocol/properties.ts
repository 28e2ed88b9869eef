import { SiltError } from '../errors.js';
import type { Metadata } from './actions.js';
import { DAY, HOUR } from './durations.js';

interface PropertyKind<T> {
  readonly expected: string;
  parse(text: string): T | undefined;
}

const MILLISECONDS: Readonly<Record<string, number>> = {
  nanosecond: 1e-6,
  microsecond: 1e-3,
  millisecond: 1,
  second: 1000,
  minute: 60_000,
  hour: HOUR,
  day: DAY,
  week: 7 * DAY,
};

const flag: PropertyKind<boolean> = {
  expected: 'true or false',
  parse: (text) => (/^(true|false)$/i.test(text) ? text.toLowerCase() === 'true' : undefined),
};

const text: PropertyKind<string> = { expected: 'text', parse: (value) => value };

const duration: PropertyKind<number> = {
  expected: "an interval of weeks or less, such as 'interval 7 days'",
  parse(value) {
    const parts = value
      .trim()
      .toLowerCase()
      .replace(/^interval\s+/, '')
      .split(/\s+/);
    let total = 0;
    for (let index = 0; index < parts.length; index += 2) {
      const unit = MILLISECONDS[parts[index + 1]?.replace(/s$/, '') ?? ''];
      total += /^\d+(\.\d+)?$/.test(parts[index]!) ? Number(parts[index]) * (unit ?? NaN) : NaN;
    }
    return Number.isNaN(total) ? undefined : total;
  },
};

const size: PropertyKind<number> = {
  expected: "a size such as '128mb'",
  parse(value) {
    const match = /^(\d+)\s*([kmgt]?)b?$/i.exec(value.trim());
    return match
      ? Number(match[1]) * 1024 ** ' kmgt'.indexOf(match[2]!.toLowerCase() || ' ')
      : undefined;
  },
};

function integerFrom(least: number, most = Infinity): PropertyKind<number> {
  return {
    expected: `a whole number ${most === Infinity ? `of at least ${least}` : `from ${least} to ${most}`}`,
    parse: (value) =>
      /^-?\d+$/.test(value) && Number(value) >= least && Number(value) <= most
        ? Number(value)
        : undefined,
  };
}

function oneOf<const T extends string>(...choices: T[]): PropertyKind<T> {
  return {
    expected: choices.join(' or '),
    parse: (value) => choices.find((choice) => choice.toLowerCase() === value.toLowerCase()),
  };
}

function define<T, const D extends T | undefined>(
  kind: PropertyKind<T>,
  fallback: D,
): PropertyKind<T> & { fallback: D } {
  return { ...kind, fallback };
}

export const TABLE_PROPERTIES = {
  'delta.appendOnly': define(flag, false),
  'delta.autoOptimize': define(flag, false),
  'delta.autoOptimize.autoCompact': define(oneOf('true', 'false', 'auto', 'legacy'), 'false'),
  'delta.autoOptimize.optimizeWrite': define(flag, false),
  'delta.checkpoint.writeStatsAsJson': define(flag, true),
  'delta.checkpoint.writeStatsAsStruct': define(flag, false),
  'delta.checkpointInterval': define(integerFrom(1), 10),
  'delta.checkpointPolicy': define(oneOf('classic', 'v2'), 'classic'),
  'delta.checkpointRetentionDuration': define(duration, 2 * DAY),
  'delta.columnMapping.maxColumnId': define(integerFrom(0), 0),
  'delta.columnMapping.mode': define(oneOf('none', 'name', 'id'), 'none'),
  'delta.compatibility.symlinkFormatManifest.enabled': define(flag, false),
  'delta.dataSkippingNumIndexedCols': define(integerFrom(-1), 32),
  'delta.dataSkippingStatsColumns': define(text, undefined),
  'delta.dataSkippingStringPrefixLength': define(integerFrom(0), 32),
  'delta.deletedFileRetentionDuration': define(duration, 7 * DAY),
  'delta.dropFeatureTruncateHistory.retentionDuration': define(duration, DAY),
  'delta.enableChangeDataCapture': define(flag, false),
  'delta.enableChangeDataFeed': define(flag, false),
  'delta.enableDeletionVectors': define(flag, false),
  'delta.enableExpiredLogCleanup': define(flag, true),
  'delta.enableIcebergCompatV1': define(flag, false),
  'delta.enableIcebergCompatV2': define(flag, false),
  'delta.enableIcebergCompatV3': define(flag, false),
  'delta.enableInCommitTimestamps': define(flag, false),
  'delta.enableMaterializePartitionColumnsFeature': define(flag, false),
  'delta.enableRowTracking': define(flag, false),
  'delta.enableTypeWidening': define(flag, false),
  'delta.enableVariantShredding': define(flag, false),
  'delta.inCommitTimestampEnablementTimestamp': define(integerFrom(0), undefined),
  'delta.inCommitTimestampEnablementVersion': define(integerFrom(0), undefined),
  'delta.isolationLevel': define(oneOf('Serializable', 'WriteSerializable'), 'Serializable'),
  'delta.logRetentionDuration': define(duration, 30 * DAY),
  'delta.minReaderVersion': define(integerFrom(1, 3), undefined),
  'delta.minWriterVersion': define(integerFrom(1, 7), undefined),
  'delta.parquet.compression.codec': define(
    oneOf('snappy', 'zstd', 'gzip', 'lz4_raw', 'uncompressed'),
    'snappy',
  ),
  'delta.parquet.format.version': define(text, undefined),
  'delta.randomizeFilePrefixes': define(flag, false),
  'delta.randomPrefixLength': define(integerFrom(1), 2),
  'delta.requireCheckpointProtectionBeforeVersion': define(integerFrom(0), 0),
  'delta.rowTracking.materializedRowCommitVersionColumnName': define(text, undefined),
  'delta.rowTracking.materializedRowIdColumnName': define(text, undefined),
  'delta.rowTrackingSuspended': define(flag, false),
  'delta.setTransactionRetentionDuration': define(duration, undefined),
  'delta.targetFileSize': define(size, 256 * 1024 * 1024),
  'delta.tuneFileSizesForRewrites': define(flag, false),
  'delta.writePartitionColumnsToParquet': define(flag, false),
};

export type PropertyName = keyof typeof TABLE_PROPERTIES;
type Definition<N extends PropertyName> = (typeof TABLE_PROPERTIES)[N];
type PropertyValue<N extends PropertyName> =
  NonNullable<ReturnType<Definition<N>['parse']>> | Definition<N>['fallback'];

const FORMER_NAMES: Partial<Record<PropertyName, PropertyName>> = {
  'delta.enableChangeDataFeed': 'delta.enableChangeDataCapture',
};

/** A table property's value, or its default. Durations are in milliseconds. */
export function property<N extends PropertyName>(
  metadata: Pick<Metadata, 'configuration'>,
  name: N,
): PropertyValue<N> {
  const definition = TABLE_PROPERTIES[name];
  const formerName = FORMER_NAMES[name];
  const stored = metadata.configuration[name] ?? (formerName && metadata.configuration[formerName]);
  if (stored === undefined) return definition.fallback;
  const value = definition.parse(stored);
  if (value !== undefined) return value as PropertyValue<N>;
  throw new SiltError(
    'DELTA_INVALID_TABLE_PROPERTY_VALUE',
    `The property ${name} is '${stored}', but must be ${definition.expected}.`,
  );
}

/** Engines that read a table through its manifests would go on seeing the old files. */
export function assertNoManifests(metadata: Metadata): void {
  const name = 'delta.compatibility.symlinkFormatManifest.enabled';
  if (property(metadata, name))
    throw new SiltError(
      'DELTA_UNSUPPORTED_FEATURES_FOR_WRITE',
      `Silt cannot update the manifests that the property ${name} asks for. Write with Spark, or set the property to false if nothing reads them.`,
    );
}
