import type { AsyncBuffer, FileMetaData } from 'hyparquet';
import { normalizeAction } from '../../protocol/actions.js';
import type { Action } from '../../protocol/actions.js';
import type { DataType } from '../../protocol/types.js';
import { ACTION_TYPES } from './schema.js';
import type { ActionName } from './schema.js';

type Members = Record<string, unknown>;

/** Keeps the members that we know, as `parseAction` would give them. */
function conform(value: unknown, type: DataType): unknown {
  if (typeof value === 'bigint') return Number.isSafeInteger(Number(value)) ? Number(value) : value;
  if (value === null || value === undefined || type.kind !== 'struct') return value ?? undefined;
  // Some writers give an absent struct as one whose members are all NULL or empty.
  if (((value as Members)[type.fields[0]!.name] ?? '') === '') return undefined;
  const members: Members = {};
  for (const { name, type: memberType } of type.fields) {
    const member = conform((value as Members)[name], memberType);
    if (member !== undefined) members[name] = member;
  }
  return members;
}

/**
 * All the actions of a small checkpoint file, decoded without starting the engine. Undefined if it
 * takes the engine after all: for another codec, or for statistics that are only there as structs.
 */
export async function decodeCheckpoint(
  file: AsyncBuffer,
  metadata: FileMetaData,
  names: readonly ActionName[],
): Promise<Action[] | undefined> {
  if (names.length === 0) return [];
  const { parquetReadObjects } = await import('hyparquet');
  const rows = await parquetReadObjects({ file, metadata }).catch(() => undefined);
  const hasOnlyStructs = (add?: Members): boolean => Boolean(add?.stats_parsed && !add.stats);
  if (!rows || rows.some((row) => hasOnlyStructs(row.add as Members | undefined))) return undefined;
  const actions: Action[] = [];
  for (const row of rows) {
    for (const name of names) {
      const body = conform(row[name], ACTION_TYPES[name]) as Members | undefined;
      if (body) actions.push(normalizeAction({ [name]: body }));
    }
  }
  return actions;
}
