import type { PartitionValues } from './actions.js';

// eslint-disable-next-line no-control-regex -- control characters cannot stand in a folder name
const ESCAPED_BY_HIVE = /[\x00-\x1f"#%'*/:=?\\\x7f{[\]^<>|]/g;
const MAX_NAME_BYTES = 255;

function escapeName(name: string): string {
  return name.replace(
    ESCAPED_BY_HIVE,
    (character) => `%${character.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`,
  );
}

/** The Hive-style folders of a partition, with a trailing slash. Readers take values from the log. */
export function partitionFolder(values: PartitionValues): string {
  return Object.entries(values)
    .map(
      ([name, value]) =>
        `${escapeName(name)}=${value === null ? '__HIVE_DEFAULT_PARTITION__' : escapeName(value)}/`,
    )
    .filter((folder) => Buffer.byteLength(folder) <= MAX_NAME_BYTES)
    .join('');
}
