// The files that COPY INTO has loaded, kept in `txn` actions, which every engine carries into its
// checkpoints and which need no table feature. An action's id holds the digests of several files.
import { createHash } from 'node:crypto';
import { lastingTransaction } from './actions.js';
import type { Action } from './actions.js';

type Transactions = ReadonlyMap<string, NonNullable<Action['txn']>>;

/** Counts the loads. Each of them writes it, so of two that race, one conflicts and runs again. */
const LOADS = 'silt.copyInto';
/** The count when the table was last replaced. Loads up to it are forgotten. */
const REPLACED = `${LOADS}.replaced`;
const FILES = `${LOADS}.files:`;
const DIGEST_LENGTH = 16;
const FILES_IN_ONE_ACTION = 100;

const digestOf = (location: string): string =>
  createHash('sha256').update(location).digest('base64url').slice(0, DIGEST_LENGTH);
const versionOf = (transactions: Transactions, appId: string): bigint =>
  BigInt(transactions.get(appId)?.version ?? 0);

export function notYetLoaded<F extends { readonly location: string }>(
  transactions: Transactions,
  files: readonly F[],
): F[] {
  const replaced = versionOf(transactions, REPLACED);
  const loaded = new Set<string>();
  for (const { appId, version } of transactions.values()) {
    if (!appId.startsWith(FILES) || version <= replaced) continue;
    for (let at = FILES.length; at < appId.length; at += DIGEST_LENGTH)
      loaded.add(appId.slice(at, at + DIGEST_LENGTH));
  }
  return files.filter(({ location }) => !loaded.has(digestOf(location)));
}

export function recordLoaded(
  transactions: Transactions,
  files: readonly { readonly location: string }[],
): Action[] {
  const load = versionOf(transactions, LOADS) + 1n;
  const digests = notYetLoaded(transactions, files).map(({ location }) => digestOf(location));
  const actions = [lastingTransaction(LOADS, load)];
  for (let start = 0; start < digests.length; start += FILES_IN_ONE_ACTION)
    actions.push(
      lastingTransaction(FILES + digests.slice(start, start + FILES_IN_ONE_ACTION).join(''), load),
    );
  return actions;
}

/** For a table that is being replaced. */
export function forgetLoaded(transactions: Transactions): Action[] {
  return transactions.has(LOADS)
    ? [lastingTransaction(REPLACED, versionOf(transactions, LOADS))]
    : [];
}
