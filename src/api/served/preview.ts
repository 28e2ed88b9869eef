import { vacuum } from '../../operations/vacuum.js';
import { describeName } from '../../sql/describe.js';
import type { ScriptEntry, Statement } from '../../sql/statements/script.js';
import type { TableName } from '../../sql/syntax.js';
import { resolveVersion } from '../../table/time-travel.js';
import type { RunOptions } from '../options.js';
import { lastOf } from '../last-of.js';
import { perform, withCursor } from '../runner.js';
import { positioned, runScript } from '../script.js';
import type { Caller } from '../session-state.js';
import type { StatementContext } from '../statement-context.js';
import { runStatement } from '../statements/handlers.js';
import { TransactionSlot } from '../transaction-slot.js';
import { isChange } from './policy.js';
import type { ChangePreview } from './shapes.js';

type Effect = Omit<ChangePreview, 'statement'>;
type Figures = ChangePreview['figures'];

const FILES_SHOWN = 20;
const UNDO = 'Earlier versions keep the old rows until a VACUUM.';
/** The statements that can be rehearsed, and what they do to rows that are there. */
const ROW_CHANGES = new Map<Statement['kind'], string>([
  ['insert', 'Replaces rows'],
  ['update', 'Changes rows'],
  ['delete', 'Changes rows'],
  ['merge', 'Changes rows'],
  ['truncate', 'Deletes every row'],
]);
const NOT_PREVIEWED: Effect = {
  summary: 'This cannot be previewed before the statements above have run.',
  isDestructive: true,
  figures: [],
};

async function sizeFigures(
  context: StatementContext,
  table: TableName,
  when: string,
  version?: number,
): Promise<Figures> {
  const found = await context.names.find(table);
  if (found?.kind !== 'table') return [];
  const snapshot = await (version === undefined
    ? found.log.latest(context.job)
    : found.log.at(context.job, version));
  const { rows, bytes } = await snapshot.totals(context.job);
  return [
    ...(rows === undefined ? [] : [{ label: `Rows ${when}`, value: rows }]),
    { label: `Size ${when}`, value: bytes, isBytes: true },
  ];
}

async function vacuumEffect(
  context: StatementContext,
  statement: Extract<Statement, { kind: 'vacuum' }>,
): Promise<Effect> {
  const { log } = await context.names.table(statement.table);
  const { files, metrics } = await vacuum(context, log, { ...statement, dryRun: true });
  return {
    summary: 'Deletes files for good. Versions that need them can no longer be read or restored.',
    isDestructive: true,
    figures: [
      { label: 'Files to delete', value: files.length },
      { label: 'Space freed', value: metrics.sizeOfDataToDelete ?? 0, isBytes: true },
    ],
    files: files.slice(0, FILES_SHOWN).map((file) => file.slice(log.location.length + 1)),
  };
}

async function dropEffect(context: StatementContext, table: TableName): Promise<Effect> {
  const found = await context.names.find(table);
  if (found?.kind !== 'table' || !found.managed)
    return {
      summary: 'Removes the name from the catalog. No file is deleted.',
      isDestructive: true,
      figures: [],
    };
  return {
    summary: 'Deletes the table for good, with its files and history.',
    isDestructive: true,
    figures: await sizeFigures(context, table, 'now').catch(() => []),
  };
}

async function effectOf(context: StatementContext, statement: Statement): Promise<Effect> {
  switch (statement.kind) {
    case 'vacuum':
      return vacuumEffect(context, statement);
    case 'dropRelation':
      return dropEffect(context, statement.name);
    case 'restore': {
      const { table, asOf } = statement;
      const version = await resolveVersion(
        context,
        (await context.names.table(table)).log,
        asOf,
        'atOrBefore',
      );
      const figures = [
        ...(await sizeFigures(context, table, 'now')),
        ...(await sizeFigures(context, table, 'after', version)),
      ];
      return {
        summary: `Makes a new version with the rows and schema of version ${version}. ${UNDO}`,
        isDestructive: true,
        figures,
      };
    }
    case 'optimize':
    case 'reorg':
      return {
        summary: 'Rewrites files. The rows stay the same.',
        isDestructive: false,
        figures: await sizeFigures(context, statement.table, 'now'),
      };
    case 'createTable':
    case 'clone': {
      const figures = statement.replace ? await sizeFigures(context, statement.table, 'now') : [];
      const isDestructive = figures.length > 0;
      return {
        summary: isDestructive
          ? `Replaces the table's rows and schema. ${UNDO}`
          : 'Creates a table.',
        isDestructive,
        figures,
      };
    }
    case 'dropNamespace':
      return {
        summary: `Drops ${describeName(statement.name)}${statement.cascade ? ', and deletes every managed table in it for good' : ', if it is empty'}.`,
        isDestructive: true,
        figures: [],
      };
    case 'repair':
      return {
        summary: 'Removes the files that have gone missing from the table. DRY RUN lists them.',
        isDestructive: true,
        figures: [],
      };
    case 'alterTable':
      return {
        summary: "Changes the table's definition in a new version.",
        isDestructive: true,
        figures: [],
      };
    case 'createView':
      return {
        summary: statement.replace
          ? 'Creates a view, or replaces its definition for good.'
          : 'Creates a view.',
        isDestructive: statement.replace,
        figures: [],
      };
    case 'setPublishing':
      return {
        summary:
          statement.mode === 'PAUSED'
            ? 'Holds later commits back from other engines, which then cannot write these tables.'
            : 'Shows the held commits to other engines, and deletes for good any managed table that was dropped during the pause.',
        isDestructive: statement.mode === 'AUTO',
        figures: [],
      };
    default:
      return { summary: 'Changes the catalog.', isDestructive: false, figures: [] };
  }
}

/** Runs a change of rows in a transaction that is rolled back, for its exact counts. */
async function rehearse(
  { session }: Caller,
  entry: ScriptEntry,
  options: RunOptions,
): Promise<Figures> {
  const slot = new TransactionSlot();
  slot.begin();
  try {
    const counts = await lastOf(
      withCursor(
        { session, slot },
        options,
        { run: (context) => runStatement(context, entry) },
        (cursor) => cursor.batches(),
      ),
    );
    return Object.entries(counts?.[0] ?? {}).map(([name, count]) => ({
      label: name.replace(/^num_(\w+)_rows$/, 'Rows $1'),
      value: Number(count),
    }));
  } finally {
    await slot.end().discard();
  }
}

async function rowsEffect(
  caller: Caller,
  entry: ScriptEntry,
  options: RunOptions,
): Promise<Effect> {
  const { statement } = entry;
  const figures = await rehearse(caller, entry, options);
  const isOverwrite =
    statement.kind === 'insert' && (statement.overwrite || statement.replaceWhere !== undefined);
  if (statement.kind === 'insert' && !isOverwrite)
    return { summary: 'Adds rows.', isDestructive: false, figures };
  const now =
    statement.kind === 'insert' || statement.kind === 'truncate'
      ? await perform(caller, options, {
          run: (context) => sizeFigures(context, statement.table, 'now'),
        })
      : [];
  const verb = ROW_CHANGES.get(statement.kind);
  return {
    summary: `${verb} in a new version. ${UNDO}`,
    isDestructive: true,
    figures: [...now, ...figures],
  };
}

/** Runs statements for what they leave in the session, and reads no result. */
export async function prepareSession(
  caller: Caller,
  source: string,
  options: RunOptions,
): Promise<void> {
  await lastOf(runScript(caller, source, options, async function* () {}));
}

async function previewOf(
  caller: Caller,
  entry: ScriptEntry,
  options: RunOptions,
): Promise<Effect | undefined> {
  const { statement, text } = entry;
  if (ROW_CHANGES.has(statement.kind)) return rowsEffect(caller, entry, options);
  if (isChange(entry))
    return perform(caller, options, { run: (context) => effectOf(context, statement) });
  // What these leave in the session decides what later statements mean.
  if (['use', 'set', 'reset', 'createView'].includes(statement.kind))
    await prepareSession(caller, text, options);
  return undefined;
}

/** What each change in a script would do. None of them is made, so each sees the tables as they are now. */
export async function previewScript(
  caller: Caller,
  source: string,
  entries: readonly ScriptEntry[],
  options: RunOptions,
): Promise<ChangePreview[]> {
  const previews: ChangePreview[] = [];
  // After a USE or SET that could not run, the figures might be those of some other table.
  let isSessionKnown = true;
  for (const entry of entries) {
    let effect = isChange(entry) ? NOT_PREVIEWED : undefined;
    try {
      if (isSessionKnown) effect = await previewOf(caller, entry, options);
    } catch (error) {
      if (previews.length === 0 || options.signal?.aborted)
        throw positioned(error, source, entry.at);
      isSessionKnown = isChange(entry);
    }
    if (effect) previews.push({ statement: entry.text, ...effect });
  }
  return previews;
}
