import { SiltError } from '../errors.js';
import type { Metadata } from './actions.js';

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
  hour: 3_600_000,
  day: 86_400_000,
  week: 604_800_000,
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

function integerFrom(least: number): PropertyKind<number> {
  return {
    expected: `a whole number of at least ${least}`,
    parse: (value) => (/^-?\d+$/.test(value) && Number(value) >= least ? Number(value) : undefined),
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

const DAY = MILLISECONDS.day!;

export const TABLE_PROPERTIES = {
  'delta.appendOnly': define(flag, false),
  'delta.autoOptimize.autoCompact': define(oneOf('true', 'false', 'auto', 'legacy'), 'false'),
  'delta.autoOptimize.optimizeWrite': define(flag, false),
  'delta.checkpointInterval': define(integerFrom(1), 10),
  'delta.checkpointPolicy': define(oneOf('classic', 'v2'), 'classic'),
  'delta.checkpoint.writeStatsAsJson': define(flag, true),
  'delta.checkpoint.writeStatsAsStruct': define(flag, false),
  'delta.columnMapping.mode': define(oneOf('none', 'name', 'id'), 'none'),
  'delta.columnMapping.maxColumnId': define(integerFrom(0), 0),
  'delta.dataSkippingNumIndexedCols': define(integerFrom(-1), 32),
  'delta.dataSkippingStatsColumns': define(text, undefined),
  'delta.deletedFileRetentionDuration': define(duration, 7 * DAY),
  'delta.enableChangeDataFeed': define(flag, false),
  'delta.enableDeletionVectors': define(flag, false),
  'delta.enableExpiredLogCleanup': define(flag, true),
  'delta.enableInCommitTimestamps': define(flag, false),
  'delta.enableRowTracking': define(flag, false),
  'delta.enableTypeWidening': define(flag, false),
  'delta.inCommitTimestampEnablementTimestamp': define(integerFrom(0), undefined),
  'delta.inCommitTimestampEnablementVersion': define(integerFrom(0), undefined),
  'delta.isolationLevel': define(oneOf('Serializable', 'WriteSerializable'), 'Serializable'),
  'delta.logRetentionDuration': define(duration, 30 * DAY),
  'delta.parquet.compression.codec': define(
    oneOf('snappy', 'zstd', 'gzip', 'lz4_raw', 'uncompressed'),
    'snappy',
  ),
  'delta.requireCheckpointProtectionBeforeVersion': define(integerFrom(0), 0),
  'delta.rowTracking.materializedRowCommitVersionColumnName': define(text, undefined),
  'delta.rowTracking.materializedRowIdColumnName': define(text, undefined),
  'delta.setTransactionRetentionDuration': define(duration, undefined),
  'delta.targetFileSize': define(size, 256 * 1024 * 1024),
};

export type PropertyName = keyof typeof TABLE_PROPERTIES;
type Definition<N extends PropertyName> = (typeof TABLE_PROPERTIES)[N];
type PropertyValue<N extends PropertyName> =
  NonNullable<ReturnType<Definition<N>['parse']>> | Definition<N>['fallback'];

/** A table property's value, or its default. Durations are in milliseconds. */
export function property<N extends PropertyName>(
  metadata: Pick<Metadata, 'configuration'>,
  name: N,
): PropertyValue<N> {
  const definition = TABLE_PROPERTIES[name];
  const stored = metadata.configuration[name];
  if (stored === undefined) return definition.fallback;
  const value = definition.parse(stored);
  if (value !== undefined) return value as PropertyValue<N>;
  throw new SiltError(
    'DELTA_INVALID_TABLE_PROPERTY_VALUE',
    `The property ${name} is '${stored}', but must be ${definition.expected}.`,
  );
}
