import { SiltError } from '../errors.js';
import type { Protocol, StringMap } from './actions.js';
import { featuresOf, findFeature, protocolFor, withFeatures } from './features.js';
import { property, TABLE_PROPERTIES } from './properties.js';
import type { PropertyName } from './properties.js';

export const FEATURE_PREFIX = 'delta.feature.';
const CONSTRAINT_PREFIX = 'delta.constraints.';

const KNOWN = new Map(
  Object.keys(TABLE_PROPERTIES).map((name) => [name.toLowerCase(), name as PropertyName]),
);

/** Delta's own keys ignore case; users' keys do not. */
export function canonicalKey(key: string): string {
  const lower = key.toLowerCase();
  return KNOWN.get(lower) ?? (lower.startsWith(CONSTRAINT_PREFIX) ? lower : key);
}

function checkedFeature(key: string, value: string): string {
  const written = key.slice(FEATURE_PREFIX.length);
  const feature = findFeature(written);
  if (feature?.support !== 'write' || feature.name === 'catalogManaged')
    throw new SiltError(
      'DELTA_UNSUPPORTED_FEATURES_IN_CONFIG',
      `Silt cannot write tables with the feature ${written}.`,
    );
  if (!/^(supported|enabled)$/i.test(value))
    throw new SiltError(
      'DELTA_UNSUPPORTED_FEATURE_STATUS',
      `The property ${key} is '${value}', but can only be 'supported'. To remove a feature, use ALTER TABLE ... DROP FEATURE.`,
    );
  return FEATURE_PREFIX + feature.name;
}

function checkedKey(written: string, value: string): string {
  const key = canonicalKey(written);
  const lower = key.toLowerCase();
  if (lower.startsWith(FEATURE_PREFIX)) return checkedFeature(key, value);
  const known = KNOWN.get(lower);
  if (known) property({ configuration: { [known]: value } }, known);
  else if (lower.startsWith('delta.') && !lower.startsWith(CONSTRAINT_PREFIX))
    throw new SiltError(
      'DELTA_UNKNOWN_CONFIGURATION',
      `${key} is not a Delta table property that Silt supports. Check its spelling; your own properties need a name that does not start with 'delta.'.`,
    );
  return key;
}

/** Properties that a user gave, under their proper keys. Unknown or invalid `delta.` ones are refused. */
export function checkedProperties(given: StringMap): StringMap {
  return Object.fromEntries(
    Object.entries(given).map(([key, value]) => [checkedKey(key, value), value]),
  );
}

/** Whether a property follows from the table's history, so that another value would make it read wrongly. */
export function isDerivedProperty(key: string): boolean {
  return /^delta\.(columnMapping\.maxColumnId|rowTracking\.|inCommitTimestampEnablement|requireCheckpointProtection)/.test(
    key,
  );
}

export function withoutKeys(configuration: StringMap, keys: readonly string[]): StringMap {
  return Object.fromEntries(Object.entries(configuration).filter(([key]) => !keys.includes(key)));
}

/** Moves the properties that ask for versions or features into the protocol, which never goes down. */
export function applyProtocolProperties(
  current: Protocol,
  configuration: StringMap,
  isNew: boolean,
): { protocol: Protocol; configuration: StringMap } {
  const versions = {
    minReaderVersion:
      property({ configuration }, 'delta.minReaderVersion') ?? current.minReaderVersion,
    minWriterVersion:
      property({ configuration }, 'delta.minWriterVersion') ?? current.minWriterVersion,
  };
  const featureKeys = Object.keys(configuration).filter((key) => key.startsWith(FEATURE_PREFIX));
  const named = featureKeys.map((key) => key.slice(FEATURE_PREFIX.length));
  return {
    protocol: withFeatures(isNew ? protocolFor([]) : current, [...featuresOf(versions), ...named]),
    configuration: withoutKeys(configuration, [
      ...featureKeys,
      'delta.minReaderVersion',
      'delta.minWriterVersion',
    ]),
  };
}
