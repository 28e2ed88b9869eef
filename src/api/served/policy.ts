import { SiltError } from '../../errors.js';
import { parseScript } from '../../sql/statements/script.js';
import type { ScriptEntry, Statement } from '../../sql/statements/script.js';
import { positioned } from '../script.js';

type Kind = Statement['kind'];

// These are allow-lists, so that a new kind of statement is refused until somebody lists it.

/** They leave nothing behind but in their own session. */
const READS: readonly Kind[] = [
  'query',
  'explain',
  'show',
  'use',
  'set',
  'reset',
  'describeSchema',
  'describeTable',
  'describeQuery',
  'describeColumn',
  'refreshTable',
  'describeDetail',
  'describeHistory',
  'describeLineage',
  'showProperties',
  'showColumns',
  'showPartitions',
  'showCreateTable',
  'begin',
  'commit',
  'rollback',
];

const CHANGES: readonly Kind[] = [
  'insert',
  'update',
  'delete',
  'merge',
  'truncate',
  'createTable',
  'alterTable',
  'renameTable',
  'dropRelation',
  'optimize',
  'reorg',
  'restore',
  'clone',
  'setPublishing',
];

function accessOf(statement: Statement): 'read' | 'change' | undefined {
  switch (statement.kind) {
    case 'createView':
      return statement.temporary ? 'read' : 'change';
    case 'vacuum':
    case 'repair':
      return statement.dryRun ? 'read' : 'change';
    case 'createNamespace':
    case 'dropNamespace':
      // A catalog can stand for a server.
      return statement.level === 'schema' ? 'change' : undefined;
    default:
      if (READS.includes(statement.kind)) return 'read';
      return CHANGES.includes(statement.kind) ? 'change' : undefined;
  }
}

export function isChange({ statement }: ScriptEntry): boolean {
  return accessOf(statement) === 'change';
}

export function readOnlyError(what: string, at?: number): SiltError {
  return new SiltError(
    'READ_ONLY',
    `${what} makes a change. Only the SQL editor, uploads and the table actions can, and only after silt ui --write.`,
    { at },
  );
}

/** Parses a script, and refuses all of it if any statement is not allowed. */
export function allowedScript(source: string, mayChange: boolean): ScriptEntry[] {
  try {
    const entries = parseScript(source);
    for (const { statement, text, at } of entries) {
      const verb = /\w+/.exec(text)?.[0].toUpperCase();
      const access = accessOf(statement);
      if (!access)
        throw new SiltError(
          'STATEMENT_NOT_SERVED',
          `The explorer does not run this ${verb} statement, which can reach beyond the served tables. Use silt sql.`,
          { at },
        );
      if (access === 'change' && !mayChange) throw readOnlyError(`This ${verb} statement`, at);
    }
    return entries;
  } catch (error) {
    throw positioned(error, source);
  }
}
