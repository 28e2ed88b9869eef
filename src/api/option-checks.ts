// What each option of the library holds, for callers whom no type checker stops.
import { isRecord } from '../engine/values/physical.js';
import { shown, SiltError } from '../errors.js';
import { suggestion } from '../sql/suggest.js';

interface Kind {
  /** The options of this kind, with spaces between them. */
  readonly names: string;
  readonly wanted: string;
  holds(value: unknown): boolean;
}

function isNameList(value: unknown): value is string[] {
  return Array.isArray(value) && value.every((name) => typeof name === 'string');
}

function oneOf(names: string, ...choices: string[]): Kind {
  return {
    names,
    wanted: choices.map((choice) => `'${choice}'`).join(' or '),
    holds: (value) => choices.includes(value as string),
  };
}

function wholeNumberFrom(names: string, least: number): Kind {
  return {
    names,
    wanted: `a whole number from ${least} up`,
    holds: (value) => Number.isSafeInteger(value) && Number(value) >= least,
  };
}

const KINDS: readonly Kind[] = [
  {
    names:
      'allowSchemaChange changeFeed dryRun enforceRetentionDuration follow full ignoreDeletes lite mergeSchema overwriteSchema published replace shallow skipChangeCommits',
    wanted: 'true or false',
    holds: (value) => typeof value === 'boolean',
  },
  {
    names:
      'appId checkpoint comment on replaceWhere sourceAlias targetAlias tempDir userMetadata where',
    wanted: 'a string',
    holds: (value) => typeof value === 'string',
  },
  { names: 'clusterBy partitionBy zOrderBy', wanted: 'a list of column names', holds: isNameList },
  {
    names: 'columns',
    wanted: 'a list of one or more column names',
    holds: (value) => isNameList(value) && value.length > 0,
  },
  wholeNumberFrom('limit', 0),
  wholeNumberFrom('maxBytes maxFiles maxRows pollInterval threads', 1),
  { names: 'retentionHours targetSize', wanted: 'a number', holds: Number.isFinite },
  {
    names: 'memoryLimit',
    wanted: "a size such as '2GB', or a number of bytes",
    holds: (value) => /^[\d.]+\s*([kmgt]i?)?b?$/i.test(String(value)),
  },
  { names: 'environment properties set storage values', wanted: 'an object', holds: isRecord },
  {
    names: 'params',
    wanted: 'an object or an array',
    holds: (value) => isRecord(value) || Array.isArray(value),
  },
  { names: 'onProgress', wanted: 'a function', holds: (value) => typeof value === 'function' },
  {
    names: 'signal',
    wanted: 'an AbortSignal',
    holds: (value) => value instanceof Object && 'aborted' in value,
  },
  oneOf('direction', 'upstream', 'downstream'),
  oneOf('mode', 'error', 'ignore', 'overwrite'),
  oneOf('partitionOverwriteMode', 'static', 'dynamic'),
];

const KIND_BY_NAME = new Map(
  KINDS.flatMap((kind) => kind.names.split(' ').map((name) => [name, kind] as const)),
);

export function invalidOptions(message: string): SiltError {
  return new SiltError('INVALID_OPTIONS', message);
}

/** Refuses an unknown option or a value of the wrong kind. A misspelt `where` would otherwise change every row. */
export function checkOptions(method: string, options: unknown, known: readonly string[]): void {
  const choices = (): string => ` Its options are ${known.join(', ')}.`;
  if (typeof options !== 'object' || options === null || Array.isArray(options))
    throw invalidOptions(
      `${method} takes an object of options, not ${shown(options)}.${choices()}`,
    );
  for (const [name, value] of Object.entries(options)) {
    if (!known.includes(name))
      throw invalidOptions(
        `${method} has no option ${name}.${suggestion(name, known) || choices()}`,
      );
    const kind = KIND_BY_NAME.get(name);
    if (!kind || value === undefined || kind.holds(value)) continue;
    // Storage options may hold credentials.
    const given = name === 'storage' ? typeof value : shown(value);
    throw invalidOptions(`The option ${name} of ${method} takes ${kind.wanted}, not ${given}.`);
  }
}

/** A condition that is present but undefined is most likely a mistake, and would change every row. */
export function assertConditionMeant(method: string, options: unknown, name: string): void {
  if (isRecord(options) && name in options && options[name] === undefined)
    throw invalidOptions(
      `The condition ${name} of ${method} is undefined. To ${method} every row, leave it out.`,
    );
}
