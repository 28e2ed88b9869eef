import { SiltError } from '../../errors.js';
import { selectAllFrom } from '../syntax.js';
import type { PipeSyntax, QuerySyntax, RelationSyntax } from '../syntax.js';
import { parseExpression, parseName } from './expressions.js';
import type { Parser } from './parser.js';
import { parseQueryBody, parseSelect, parseSelectItem } from './queries.js';
import { parseExtension, withAlias } from './relations.js';
import { parseSample } from './reshaping.js';

/** A step nests a whole query, which takes more stack than an operator. */
const LINKS_PER_STEP = 3;

const derived = (query: QuerySyntax): RelationSyntax => ({ kind: 'derived', query });

/** A bare `FROM t` keeps its table names for the steps that follow. */
function startOf(query: QuerySyntax): RelationSyntax {
  const isBare = query.kind === 'select' && query.items[0]!.at === query.at;
  return (isBare && query.from) || derived(query);
}

/** The keys come first in the result. */
function parseAggregate(parser: Parser, from: RelationSyntax, at: number): QuerySyntax {
  const aggregates = parser.sees('GROUP', 'BY') ? [] : parser.commaSeparated(parseSelectItem);
  const items = parser.accept('GROUP', 'BY') ? parser.commaSeparated(parseSelectItem) : [];
  const keys = items.map((item) => (item.kind === 'named' ? item.operand : item));
  const position = keys.find(({ kind }) => kind === 'literal');
  if (position)
    throw new SiltError(
      'UNSUPPORTED_FEATURE.PIPE_OPERATOR_AGGREGATE_UNSUPPORTED_CASE',
      'After |> AGGREGATE, group by names and not by positions.',
      { at: position.at },
    );
  return { ...selectAllFrom(from, at), items: [...items, ...aggregates], groupBy: { keys } };
}

function parseAssignments(parser: Parser, input: RelationSyntax): RelationSyntax {
  let relation = input;
  do {
    const at = parser.at;
    const set = parser.identifier();
    parser.expect('=');
    relation = { kind: 'pipe', relation, step: { set, value: parseExpression(parser) }, at };
    parser.link();
  } while (parser.accept(','));
  return relation;
}

function parseStep(parser: Parser, relation: RelationSyntax): RelationSyntax {
  const at = parser.at;
  const pipe = (step: PipeSyntax['step']): RelationSyntax => ({ kind: 'pipe', relation, step, at });
  if (parser.accept('WHERE')) return pipe({ where: parseExpression(parser) });
  if (parser.accept('EXTEND')) return pipe({ extend: parser.commaSeparated(parseSelectItem) });
  if (parser.accept('DROP')) return pipe({ drop: parser.commaSeparated(parseName) });
  if (parser.accept('SET')) return parseAssignments(parser, relation);
  if (parser.accept('AGGREGATE')) return derived(parseAggregate(parser, relation, at));
  if (parser.sees('SELECT')) return derived(parseSelect(parser, relation));
  if (parser.sees('AS')) return withAlias(parser, relation);
  if (parser.sees('TABLESAMPLE')) return parseSample(parser, relation);
  const next =
    parseExtension(parser, relation) ??
    derived(parseQueryBody(parser, selectAllFrom(relation, at)));
  return parser.at > at ? next : parser.fail('a step, such as SELECT, WHERE, EXTEND or AGGREGATE');
}

/** Any `|>` steps after a query. */
export function parsePipes(parser: Parser, query: QuerySyntax): QuerySyntax {
  if (!parser.sees('|>')) return query;
  const at = parser.at;
  let relation = startOf(query);
  while (parser.accept('|>')) {
    relation = parseStep(parser, relation);
    for (let links = 0; links < LINKS_PER_STEP; links++) parser.link();
  }
  return selectAllFrom(relation, at);
}
