import { MarkingParser } from '../parser/markers.js';
import type { Marker } from '../parser/markers.js';
import type { Parameters, Parser } from '../parser/parser.js';
import { parseCatalogStatement } from './catalog.js';
import { parseDefinitionStatement } from './definition.js';
import { parseInsertStatement } from './insert.js';
import { parseInspectionStatement } from './inspection.js';
import { parseLoadStatement } from './load.js';
import { parseMaintenanceStatement } from './maintenance.js';
import { parseQueryStatement } from './query.js';
import { parseRowChangeStatement } from './row-changes.js';
import { parseTransactionStatement } from './transaction.js';
import { failAtUnknownStatement, refuseUnsupported } from './unsupported.js';

/** Each reads nothing unless the statement is one of its own. The more specific come first. */
const GRAMMARS = [
  parseRowChangeStatement,
  parseInsertStatement,
  parseQueryStatement,
  parseTransactionStatement,
  parseLoadStatement,
  parseMaintenanceStatement,
  parseDefinitionStatement,
  parseCatalogStatement,
  parseInspectionStatement,
] as const;

export type Statement = NonNullable<ReturnType<(typeof GRAMMARS)[number]>>;

export interface ScriptEntry {
  readonly statement: Statement;
  readonly at: number;
  readonly text: string;
  readonly markers: readonly Marker[];
}

function parseStatement(parser: Parser): Statement {
  refuseUnsupported(parser);
  for (const grammar of GRAMMARS) {
    const statement = grammar(parser);
    if (statement) return statement;
  }
  return failAtUnknownStatement(parser);
}

/** Parses a whole script before any of it runs, so that a typo at its end changes nothing. */
export function parseScript(source: string, parameters?: Parameters): ScriptEntry[] {
  const parser = new MarkingParser(source, parameters);
  const entries: ScriptEntry[] = [];
  while (parser.peek().kind !== 'end') {
    // A cell pasted from a notebook may start by naming its language.
    if (parser.accept(';') || parser.accept('%', 'SQL')) continue;
    const { at, kind } = parser.peek();
    entries.push({
      statement: parseStatement(parser),
      at,
      text: parser.textFrom(at),
      markers: parser.markers.splice(0),
    });
    if (kind !== 'command' && parser.peek().kind !== 'end' && !parser.accept(';'))
      parser.fail('the end of the statement');
  }
  return entries;
}
