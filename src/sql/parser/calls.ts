import { SiltError } from '../../errors.js';
import { STRING } from '../../protocol/types.js';
import { callSyntax } from '../syntax.js';
import type {
  ExpressionSyntax,
  Frame,
  FrameBound,
  NameSyntax,
  SortSyntax,
  WindowSyntax,
} from '../syntax.js';
import { parseExpression, parseNamedValue, parseValue } from './expressions.js';
import { literalSyntax } from './literals.js';
import type { Parser } from './parser.js';
import { parseType } from './types.js';

const UNIT_FIRST = new Set([
  'timestampadd',
  'timestampdiff',
  'dateadd',
  'datediff',
  'date_add',
  'date_diff',
  'timediff',
]);
const TIME_UNITS = new Set(
  'YEAR QUARTER MONTH WEEK DAY DAYOFYEAR HOUR MINUTE SECOND MILLISECOND MICROSECOND'.split(' '),
);
const ARGUMENT_KEYWORDS: Readonly<Record<string, readonly string[]>> = {
  substring: ['FROM', 'FOR'],
  substr: ['FROM', 'FOR'],
  overlay: ['PLACING', 'FROM', 'FOR'],
};

export function parseSortKey(parser: Parser): SortSyntax {
  const expression = parseExpression(parser);
  const descending = parser.acceptOneOf('ASC', 'DESC') === 'DESC';
  const nulls = parser.accept('NULLS')
    ? (parser.acceptOneOf('FIRST', 'LAST') ?? parser.fail('FIRST or LAST'))
    : undefined;
  return { expression, descending, nullsFirst: nulls ? nulls === 'FIRST' : !descending };
}

function parseBound(parser: Parser): FrameBound<ExpressionSyntax> {
  if (parser.accept('CURRENT', 'ROW')) return { direction: 'current' };
  const offset = parser.accept('UNBOUNDED') ? undefined : parseValue(parser);
  const direction =
    parser.acceptOneOf('PRECEDING', 'FOLLOWING') ?? parser.fail('PRECEDING or FOLLOWING');
  return { direction: direction === 'PRECEDING' ? 'preceding' : 'following', offset };
}

function parseFrame(parser: Parser): Frame<ExpressionSyntax> | undefined {
  const written = parser.acceptOneOf('ROWS', 'RANGE');
  if (!written) return undefined;
  const unit = written === 'ROWS' ? 'rows' : 'range';
  if (!parser.accept('BETWEEN'))
    return { unit, start: parseBound(parser), end: { direction: 'current' } };
  const start = parseBound(parser);
  parser.expect('AND');
  return { unit, start, end: parseBound(parser) };
}

export function parseWindow(parser: Parser): WindowSyntax {
  if (!parser.accept('(')) return { name: parser.identifier(), partitionBy: [], orderBy: [] };
  const name =
    parser.seesIdentifier() && parser.peek(1).key === ')' ? parser.identifier() : undefined;
  const partitioned = parser.accept('PARTITION', 'BY') || parser.accept('DISTRIBUTE', 'BY');
  const partitionBy = partitioned ? parser.commaSeparated(parseExpression) : [];
  const orderBy =
    parser.accept('ORDER', 'BY') || parser.accept('SORT', 'BY')
      ? parser.commaSeparated(parseSortKey)
      : [];
  const frame = parseFrame(parser);
  parser.expect(')');
  return { name, partitionBy, orderBy, frame };
}

function seesLambda(parser: Parser): boolean {
  if (!parser.sees('(')) return parser.peek(1).key === '->';
  let ahead = 1;
  while (parser.seesIdentifier(ahead) && parser.peek(ahead + 1).key === ',') ahead += 2;
  return parser.peek(ahead + 1).key === ')' && parser.peek(ahead + 2).key === '->';
}

function parseArgument(parser: Parser, name: string): ExpressionSyntax {
  if (parser.peek(1).key === '=>') {
    throw new SiltError(
      'NAMED_PARAMETERS_NOT_SUPPORTED',
      `Pass ${parser.peek().text} by position: only table functions take named arguments.`,
      { at: parser.at },
    );
  }
  if (!seesLambda(parser))
    return name === 'struct' ? parseNamedValue(parser, true) : parseExpression(parser);
  const at = parser.at;
  const parameters = parser.sees('(') ? parser.identifierList() : [parser.identifier()];
  parser.expect('->');
  return { kind: 'lambda', parameters, body: parseExpression(parser), at };
}

/** The keyword form becomes `btrim`, `ltrim` or `rtrim`, with the arguments in Spark's order. */
function parseTrim(parser: Parser, at: number): ExpressionSyntax {
  const side = parser.acceptOneOf('BOTH', 'LEADING', 'TRAILING');
  const first = parser.sees('FROM') ? [] : parser.commaSeparated(parseExpression);
  const args = parser.accept('FROM') ? [...first, parseExpression(parser)] : first;
  return callSyntax(
    side === 'LEADING' ? 'ltrim' : side === 'TRAILING' ? 'rtrim' : 'trim',
    args,
    at,
  );
}

/** Calls whose arguments are set apart by keywords, or are not expressions. */
function parseSpecialCall(parser: Parser, name: string, at: number): ExpressionSyntax | undefined {
  if (name === 'cast' || name === 'try_cast') {
    const operand = parseExpression(parser);
    parser.expect('AS');
    return {
      kind: 'cast',
      operand,
      type: parseType(parser),
      mode: name === 'cast' ? 'ansi' : 'try',
      at,
    };
  }
  if (name === 'trim') return parseTrim(parser, at);
  if (name === 'extract') {
    const part = literalSyntax(parser.next().text, STRING, at);
    parser.expect('FROM');
    return callSyntax(name, [part, parseExpression(parser)], at);
  }
  if (name === 'position') {
    const needle = parseValue(parser);
    const isKeywordForm = parser.accept('IN');
    if (!isKeywordForm) parser.expect(',');
    return callSyntax(
      isKeywordForm ? 'locate' : name,
      [needle, ...parser.commaSeparated(parseExpression)],
      at,
    );
  }
  if (UNIT_FIRST.has(name) && TIME_UNITS.has(parser.peek().key) && parser.peek(1).key === ',') {
    const [unit, ...rest] = parser.commaSeparated(parseExpression);
    if (rest.length !== 2 || unit?.kind !== 'name') return callSyntax(name, [unit!, ...rest], at);
    const part = literalSyntax(unit.parts[0]!.toUpperCase(), STRING, at);
    return callSyntax(name.endsWith('add') ? 'timestampadd' : 'timestampdiff', [part, ...rest], at);
  }
  return undefined;
}

function parseNullTreatment(parser: Parser): boolean | undefined {
  if (parser.accept('IGNORE', 'NULLS')) return true;
  return parser.accept('RESPECT', 'NULLS') ? false : undefined;
}

function parseClause<T>(parser: Parser, opening: string[], parse: () => T): T | undefined {
  if (!parser.accept(...opening)) return undefined;
  const clause = parse();
  parser.expect(')');
  return clause;
}

/** Parses from the opening parenthesis after a function's name. */
export function parseCall(parser: Parser, { parts, at }: NameSyntax): ExpressionSyntax {
  const name = parts.join('.').toLowerCase();
  // Operators and internal functions share the registry, and must stay out of reach of backticks.
  if (!/^[\w.]+$/.test(name) || name === 'case')
    throw new SiltError('UNRESOLVED_ROUTINE', `There is no function named ${name}.`, { at });
  parser.expect('(');
  const special = parseSpecialCall(parser, name, at);
  if (special) {
    parser.expect(')');
    return special;
  }
  const distinct = parser.acceptOneOf('DISTINCT', 'ALL') === 'DISTINCT';
  const args = parser.sees(')') ? [] : parser.commaSeparated(() => parseArgument(parser, name));
  for (const keyword of Object.hasOwn(ARGUMENT_KEYWORDS, name) ? ARGUMENT_KEYWORDS[name]! : []) {
    if (parser.accept(keyword)) args.push(parseExpression(parser));
  }
  const ignoreNullsInside = parseNullTreatment(parser);
  parser.expect(')');
  const withinGroup = parseClause(parser, ['WITHIN', 'GROUP', '(', 'ORDER', 'BY'], () =>
    parser.commaSeparated(parseSortKey),
  );
  const filter = parseClause(parser, ['FILTER', '(', 'WHERE'], () => parseExpression(parser));
  const ignoreNulls = parseNullTreatment(parser) ?? ignoreNullsInside;
  const over = parser.accept('OVER') ? parseWindow(parser) : undefined;
  return { kind: 'call', name, args, distinct, withinGroup, filter, ignoreNulls, over, at };
}
