import { SiltError } from '../../errors.js';
import type { NameSyntax, RelationSyntax, SampleSyntax, UnpivotSyntax } from '../syntax.js';
import { parseCall } from './calls.js';
import { parseExpression, parseName } from './expressions.js';
import type { Parser } from './parser.js';
import { parseSelectItem } from './queries.js';
import { parseAliasName, withAlias } from './relations.js';

function oneOrList<T>(parser: Parser, item: (parser: Parser) => T): T[] {
  return parser.sees('(') ? parser.parenthesized(item) : [item(parser)];
}

export function parseLateralView(
  parser: Parser,
  relation: RelationSyntax,
): RelationSyntax | undefined {
  const at = parser.at;
  if (!parser.accept('LATERAL', 'VIEW')) return undefined;
  const outer = parser.accept('OUTER');
  const generator = parseCall(parser, parseName(parser));
  const name = parser.sees('AS') ? undefined : parseAliasName(parser);
  const first = parseAliasName(parser);
  const columns = first === undefined ? undefined : [first];
  while (columns && parser.accept(',')) columns.push(parser.identifier());
  return { kind: 'lateralView', relation, generator, outer, name, columns, at };
}

export function parsePivot(parser: Parser, relation: RelationSyntax): RelationSyntax | undefined {
  const at = parser.at;
  if (!parser.accept('PIVOT', '(')) return undefined;
  const aggregates = parser.commaSeparated(parseSelectItem);
  parser.expect('FOR');
  const columns = oneOrList(parser, parseName);
  parser.expect('IN');
  const values = parser.parenthesized(parseSelectItem);
  parser.expect(')');
  return withAlias(parser, { kind: 'pivot', relation, aggregates, columns, values, at });
}

function parseUnpivotGroup(parser: Parser): UnpivotSyntax['groups'][number] {
  const columns: NameSyntax[] = oneOrList(parser, parseName);
  if (parser.peek(1).kind === 'string') parser.accept('AS');
  return {
    columns,
    label: parser.peek().kind === 'string' ? parser.string() : parseAliasName(parser),
  };
}

export function parseUnpivot(parser: Parser, relation: RelationSyntax): RelationSyntax | undefined {
  const at = parser.at;
  if (!parser.accept('UNPIVOT')) return undefined;
  const includeNulls = !parser.accept('EXCLUDE', 'NULLS') && parser.accept('INCLUDE', 'NULLS');
  parser.expect('(');
  const valueNames = oneOrList(parser, () => parser.identifier());
  parser.expect('FOR');
  const labelName = parser.identifier();
  parser.expect('IN');
  const groups = parser.parenthesized(parseUnpivotGroup);
  parser.expect(')');
  return withAlias(parser, {
    kind: 'unpivot',
    relation,
    includeNulls,
    valueNames,
    labelName,
    groups,
    at,
  });
}

function parseFraction(parser: Parser): number {
  if (!parser.accept('BUCKET')) {
    const percent = Number(parser.seesParameter() ? parser.parameter() : parser.next().text);
    parser.expect('PERCENT');
    return percent / 100;
  }
  const share = parser.integer();
  parser.expect('OUT', 'OF');
  return share / parser.integer();
}

function parseSampleSize(parser: Parser): SampleSyntax['size'] {
  const at = parser.at;
  if (parser.peek(parser.closing(-1) - 1).key === 'ROWS') {
    const rows = parseExpression(parser);
    parser.expect('ROWS');
    return { rows };
  }
  const fraction = parseFraction(parser);
  if (fraction >= 0 && fraction <= 1) return { fraction };
  throw new SiltError(
    'INVALID_FRACTION_OF_SAMPLE',
    `TABLESAMPLE takes from 0 to 100 percent of the rows, not ${parser.textFrom(at)}.`,
    { at },
  );
}

export function parseSample(parser: Parser, relation: RelationSyntax): RelationSyntax {
  const at = parser.at;
  if (!parser.accept('TABLESAMPLE', '(')) return relation;
  const size = parseSampleSize(parser);
  parser.expect(')');
  const [seed] = parser.accept('REPEATABLE') ? parser.parenthesized(() => parser.integer()) : [];
  return { kind: 'sample', relation, size, seed, at };
}
