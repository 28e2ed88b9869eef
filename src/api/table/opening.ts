import { attachUnity } from '../../catalog/attached.js';
import { Warehouse } from '../../catalog/warehouse.js';
import { Engine } from '../../engine/engine.js';
import { shown } from '../../errors.js';
import type { DeltaLog } from '../../log/delta-log.js';
import { parseTableName } from '../../sql/parser/relations.js';
import type { TableName } from '../../sql/syntax.js';
import { systemEnvironment } from '../../storage/environment.js';
import { toLocation } from '../../storage/location.js';
import { resolveVersion } from '../../table/time-travel.js';
import { invalidOptions } from '../option-checks.js';
import type { OpenOptions, RunOptions } from '../options.js';
import { Cluster } from '../remote/cluster.js';
import { perform } from '../runner.js';
import { SessionState } from '../session-state.js';
import type { Caller } from '../session-state.js';
import type { StatementContext } from '../statement-context.js';
import { parseText, timeTravelOf } from './arguments.js';
import type { TableVersion } from './arguments.js';
import { TableHandle } from './handle.js';

export const OPEN_KEYS = [
  'storage',
  'memoryLimit',
  'threads',
  'tempDir',
  'environment',
  'published',
  'remote',
  'unity',
];

export function defaultWarehouse(): string {
  return process.env.SILT_WAREHOUSE || './warehouse';
}

/** A session that holds a share of an engine. Release that when done. */
export function openSession(location: string, options: OpenOptions): SessionState {
  const environment = { ...systemEnvironment(options.storage), ...options.environment };
  const cluster = options.remote === undefined ? undefined : new Cluster(options.remote);
  const warehouse = new Warehouse(environment, toLocation(location), options.published);
  warehouse.attached = attachUnity(options.unity, environment);
  return new SessionState(warehouse, Engine.acquire(options), cluster);
}

export function pathName(location: string): TableName {
  return { parts: ['delta', /^dbfs:/i.test(location) ? location : toLocation(location)], at: 0 };
}

/** A path if it has a slash, and otherwise a name as in SQL, whose parts need no backticks unless they have spaces or dots. */
export function tableNamed(text: string): TableName {
  if (typeof text !== 'string')
    throw invalidOptions(`A table is given by a name or a path in a string, not ${shown(text)}.`);
  if (/^[^`]*[/\\]|^\.\.?$/.test(text)) return pathName(text);
  return /^[^\s`.]+(\.[^\s`.]+)*$/.test(text)
    ? { parts: text.split('.'), at: 0 }
    : parseText(text, parseTableName);
}

/** A caller like another, that sees tables as other engines do. */
function outsider(owner: () => Caller): () => Caller {
  const { warehouse, engine, namespace, settings } = owner().session;
  const session = new SessionState(
    new Warehouse(warehouse.environment, warehouse.location, true),
    engine,
  );
  session.warehouse.attached = warehouse.attached;
  session.namespace = namespace;
  for (const [name, value] of settings) session.settings.set(name, value);
  return () => ({ ...owner(), session, slot: undefined });
}

export function openHandle(
  owner: () => Caller,
  name: TableName,
  at: TableVersion,
): Promise<TableHandle> {
  const caller = at.published ? outsider(owner) : owner;
  return perform(
    caller(),
    {},
    {
      async run(context) {
        const located = await context.names.table(name);
        const { log } = located;
        const asOf = timeTravelOf(at);
        const version = asOf && (await resolveVersion(context, log, asOf));
        const snapshot =
          version === undefined
            ? (await context.begin(log)).snapshot
            : await log.at(context.job, version);
        // The whole name, so that a later USE does not change which table is meant.
        const reference = {
          kind: 'table',
          parts: located.name ?? name.parts,
          at: 0,
          asOf: version === undefined ? undefined : { version },
        } as const;
        return new TableHandle(caller, reference, located, snapshot);
      },
      onlyReads: true,
    },
  );
}

/** Has `make` put a table at a location, and opens it. */
export async function openAfter(
  caller: () => Caller,
  location: string,
  options: RunOptions,
  replayable: boolean,
  make: (context: StatementContext, log: DeltaLog) => Promise<unknown>,
): Promise<TableHandle> {
  const name = pathName(location);
  await perform(caller(), options, {
    run: async (context) => make(context, (await context.names.table(name)).log),
    replayable,
  });
  return openHandle(caller, name, {});
}
