import { SiltError } from '../../errors.js';
import type { Field } from '../../protocol/types.js';
import { parseExpression } from '../parser/expressions.js';
import type { Parser } from '../parser/parser.js';
import {
  parseTableName,
  parseTableOrPath,
  parseTableReference,
  parseTimeTravel,
} from '../parser/relations.js';
import { parseField } from '../parser/types.js';
import type { ExpressionSyntax, TableName, TableSyntax, TimeTravelSyntax } from '../syntax.js';
import { parseProperties } from './clauses.js';
import { parseCreateHead } from './definition.js';
import type { CreateHead } from './definition.js';

interface OnTable<K extends string> {
  readonly kind: K;
  readonly table: TableName;
}

interface OptimizeStatement extends OnTable<'optimize'> {
  readonly full: boolean;
  readonly where?: ExpressionSyntax;
  readonly zOrderBy: readonly (readonly string[])[];
}

interface ReorgStatement extends OnTable<'reorg'> {
  readonly where?: ExpressionSyntax;
}

interface VacuumStatement extends OnTable<'vacuum'> {
  retentionHours?: number;
  dryRun?: boolean;
  lite?: boolean;
}

interface RestoreStatement extends OnTable<'restore'> {
  readonly asOf: TimeTravelSyntax;
}

interface CloneStatement extends CreateHead {
  readonly kind: 'clone';
  readonly deep: boolean;
  readonly source: TableSyntax;
  properties?: Record<string, string>;
  location?: string;
}

interface ConvertStatement extends OnTable<'convert'> {
  readonly collectStats: boolean;
  readonly partitionBy: readonly Field[];
}

interface RepairStatement extends OnTable<'repair'> {
  readonly dryRun: boolean;
}

export type MaintenanceStatement =
  | OptimizeStatement
  | ReorgStatement
  | VacuumStatement
  | RestoreStatement
  | CloneStatement
  | ConvertStatement
  | RepairStatement;

function parseWhere(parser: Parser): ExpressionSyntax | undefined {
  return parser.accept('WHERE') ? parseExpression(parser) : undefined;
}

function parseOptimize(parser: Parser): OptimizeStatement {
  const head = {
    kind: 'optimize',
    table: parseTableOrPath(parser),
    full: parser.accept('FULL'),
    where: parseWhere(parser),
  } as const;
  if (!parser.accept('ZORDER', 'BY')) return { ...head, zOrderBy: [] };
  const column = (): string[] => parser.qualifiedName();
  return {
    ...head,
    zOrderBy: parser.sees('(') ? parser.parenthesized(column) : parser.commaSeparated(column),
  };
}

function parseReorg(parser: Parser): ReorgStatement {
  parser.accept('TABLE');
  const statement = {
    kind: 'reorg',
    table: parseTableName(parser),
    where: parseWhere(parser),
  } as const;
  parser.expect('APPLY', '(', 'PURGE', ')');
  return statement;
}

function parseHours(parser: Parser): number {
  const sign = parser.accept('-') ? -1 : 1;
  const isFraction = parser.peek().kind === 'number' && /^\d*\.\d*$/.test(parser.peek().text);
  const hours = sign * (isFraction ? Number(parser.next().text) : parser.integer());
  parser.expect('HOURS');
  return hours;
}

function parseVacuum(parser: Parser): VacuumStatement {
  const statement: VacuumStatement = { kind: 'vacuum', table: parseTableOrPath(parser) };
  for (;;) {
    if (statement.retentionHours === undefined && parser.accept('RETAIN'))
      statement.retentionHours = parseHours(parser);
    else if (!statement.dryRun && parser.accept('DRY', 'RUN')) statement.dryRun = true;
    else if (statement.lite === undefined && (parser.sees('LITE') || parser.sees('FULL')))
      statement.lite = parser.next().key === 'LITE';
    else break;
  }
  if (!parser.sees('USING', 'INVENTORY')) return statement;
  throw new SiltError(
    'UNSUPPORTED_FEATURE.VACUUM_INVENTORY',
    'Silt has no VACUUM USING INVENTORY. To avoid listing the folder, use VACUUM LITE.',
    { at: parser.at },
  );
}

function parseRestore(parser: Parser): RestoreStatement {
  parser.accept('TABLE');
  const table = parseTableName(parser);
  parser.accept('TO');
  return {
    kind: 'restore',
    table,
    asOf: parseTimeTravel(parser) ?? parser.fail('VERSION AS OF or TIMESTAMP AS OF'),
  };
}

/** A clone starts like any CREATE TABLE, so this looks past the name. */
function seesClone(parser: Parser): boolean {
  let ahead = 0;
  const skip = (...keys: string[]): boolean => {
    const matches = keys.every((key, index) => parser.peek(ahead + index).key === key);
    if (matches) ahead += keys.length;
    return matches;
  };
  if (
    !skip('CREATE', 'TABLE') &&
    !skip('CREATE', 'OR', 'REPLACE', 'TABLE') &&
    !skip('REPLACE', 'TABLE')
  )
    return false;
  skip('IF', 'NOT', 'EXISTS');
  if (skip('IDENTIFIER', '('))
    while (parser.peek(ahead).key !== ')' && parser.peek(ahead).kind !== 'end') ahead++;
  do ahead++;
  while (skip('.'));
  return skip('CLONE') || skip('SHALLOW', 'CLONE') || skip('DEEP', 'CLONE');
}

function parseClone(parser: Parser): CloneStatement {
  const head = parseCreateHead(parser)!;
  const deep = parser.acceptOneOf('SHALLOW', 'DEEP') !== 'SHALLOW';
  parser.expect('CLONE');
  const statement: CloneStatement = {
    kind: 'clone',
    ...head,
    deep,
    source: parseTableReference(parser),
  };
  for (;;) {
    if (!statement.properties && parser.accept('TBLPROPERTIES'))
      statement.properties = parseProperties(parser);
    else if (statement.location === undefined && parser.accept('LOCATION'))
      statement.location = parser.string();
    else return statement;
  }
}

function parseConvert(parser: Parser): ConvertStatement {
  return {
    kind: 'convert',
    table: parseTableName(parser),
    collectStats: !parser.accept('NO', 'STATISTICS'),
    partitionBy: parser.accept('PARTITIONED', 'BY') ? parser.parenthesized(parseField) : [],
  };
}

export function parseMaintenanceStatement(parser: Parser): MaintenanceStatement | undefined {
  if (parser.accept('OPTIMIZE')) return parseOptimize(parser);
  if (parser.accept('REORG')) return parseReorg(parser);
  if (parser.accept('VACUUM')) return parseVacuum(parser);
  if (parser.accept('RESTORE')) return parseRestore(parser);
  if (parser.accept('CONVERT', 'TO', 'DELTA')) return parseConvert(parser);
  if (parser.accept('FSCK', 'REPAIR', 'TABLE'))
    return { kind: 'repair', table: parseTableName(parser), dryRun: parser.accept('DRY', 'RUN') };
  return seesClone(parser) ? parseClone(parser) : undefined;
}
