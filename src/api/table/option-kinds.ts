// What each option of the library holds, for callers whom no type checker stops.
import { inspect } from 'node:util';
import { isRecord } from '../../engine/values/physical.js';
import { SiltError } from '../../errors.js';

interface Kind {
  readonly wanted: string;
  readonly names: string;
  holds(value: unknown): boolean;
}

const isNameList = (value: unknown): value is string[] =>
  Array.isArray(value) && value.every((name) => typeof name === 'string');

const KINDS: readonly Kind[] = [
  {
    wanted: 'true or false',
    names:
      'dryRun enforceRetentionDuration follow full lite mergeSchema overwriteSchema published replace shallow',
    holds: (value) => typeof value === 'boolean',
  },
  {
    wanted: 'a string',
    names: 'appId comment on replaceWhere sourceAlias targetAlias tempDir userMetadata where',
    holds: (value) => typeof value === 'string',
  },
  {
    wanted: 'a list of column names',
    names: 'clusterBy partitionBy zOrderBy',
    holds: isNameList,
  },
  {
    wanted: 'a list of one or more column names',
    names: 'columns',
    holds: (value) => isNameList(value) && value.length > 0,
  },
  {
    wanted: 'a whole number from 0 up',
    names: 'limit',
    holds: (value) => Number.isSafeInteger(value) && Number(value) >= 0,
  },
  { wanted: 'an object', names: 'properties set storage values', holds: isRecord },
  {
    wanted: 'an object or an array',
    names: 'params',
    holds: (value) => isRecord(value) || Array.isArray(value),
  },
  { wanted: 'a function', names: 'onProgress', holds: (value) => typeof value === 'function' },
  {
    wanted: 'an AbortSignal',
    names: 'signal',
    holds: (value) => value instanceof Object && 'aborted' in value,
  },
  {
    wanted: 'static or dynamic',
    names: 'partitionOverwriteMode',
    holds: (value) => value === 'static' || value === 'dynamic',
  },
];
const KIND_BY_NAME = new Map(
  KINDS.flatMap((kind) => kind.names.split(' ').map((name) => [name, kind] as const)),
);

export function checkOptionKinds(method: string, options: object): void {
  for (const [name, value] of Object.entries(options)) {
    const kind = KIND_BY_NAME.get(name);
    // Files that are converted have no table to give their partition columns types.
    const isSchema = method === 'convert' && name === 'partitionBy';
    if (!kind || value === undefined || isSchema || kind.holds(value)) continue;
    // Storage options may hold credentials.
    const given =
      name === 'storage'
        ? typeof value
        : inspect(value, {
            depth: 0,
            breakLength: Infinity,
            maxStringLength: 80,
            maxArrayLength: 8,
          });
    throw new SiltError(
      'INVALID_OPTIONS',
      `The option ${name} of ${method} takes ${kind.wanted}, not ${given}.`,
    );
  }
}
