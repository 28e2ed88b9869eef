import { SiltError } from '../../errors.js';
import { DEFAULT_KEY, GENERATION_KEY, withIdentity, withMetadata } from '../../protocol/columns.js';
import type { Constraint, ViolationAction } from '../../protocol/constraints.js';
import { field } from '../../protocol/types.js';
import type { Field } from '../../protocol/types.js';
import { parseExpression } from '../parser/expressions.js';
import type { Parser } from '../parser/parser.js';
import { parseCollation, parseType } from '../parser/types.js';

export interface ColumnDefinitions {
  readonly columns: Field[];
  readonly constraints: Constraint[];
}

/** An expression as it was written, which is how a table stores it. */
export function parseExpressionText(parser: Parser): string {
  const start = parser.at;
  parseExpression(parser);
  return parser.textFrom(start);
}

function parseEnclosedText(parser: Parser): string {
  parser.expect('(');
  const text = parseExpressionText(parser);
  parser.expect(')');
  return text;
}

function parseViolationAction(parser: Parser): ViolationAction {
  if (!parser.accept('ON', 'VIOLATION')) return 'count';
  if (parser.accept('DROP', 'ROW')) return 'drop';
  return parser.accept('FAIL', 'UPDATE') ? 'fail' : parser.fail('FAIL UPDATE or DROP ROW');
}

function seesConstraint(parser: Parser): boolean {
  const start = parser.sees('CONSTRAINT') ? 2 : 0;
  const [first, second] = [parser.peek(start).key, parser.peek(start + 1).key];
  if (second === 'KEY') return first === 'PRIMARY' || first === 'FOREIGN';
  return second === '(' && ['CHECK', 'EXPECT', 'UNIQUE'].includes(first);
}

/** `[CONSTRAINT name] CHECK (condition)`, or `EXPECT (condition) [ON VIOLATION ...]`. */
export function parseConstraint(parser: Parser, defaultName?: string): Constraint {
  const name = parser.accept('CONSTRAINT')
    ? parser.identifier()
    : (defaultName ?? parser.fail('CONSTRAINT and a name'));
  if (parser.accept('EXPECT'))
    return {
      name,
      condition: parseEnclosedText(parser),
      onViolation: parseViolationAction(parser),
    };
  if (parser.accept('CHECK')) {
    const condition = parseEnclosedText(parser);
    parser.accept('ENFORCED');
    return { name, condition, onViolation: 'fail' };
  }
  const at = parser.at;
  if (!parser.acceptOneOf('PRIMARY', 'FOREIGN', 'UNIQUE')) parser.fail('CHECK or EXPECT');
  throw new SiltError(
    'UNSUPPORTED_FEATURE.TABLE_OPERATION',
    'Delta tables do not enforce primary, foreign or unique keys. Leave this out, and use MERGE to keep a key unique.',
    { at },
  );
}

function parseSignedInteger(parser: Parser): bigint {
  const sign = parser.acceptOneOf('-', '+') === '-' ? -1n : 1n;
  const digits =
    parser.peek().kind === 'number' ? /^(\d+)L?$/i.exec(parser.peek().text)?.[1] : undefined;
  const value = digits === undefined ? undefined : sign * BigInt(digits);
  if (value === undefined || value !== BigInt.asIntN(64, value))
    parser.fail('a whole number that fits in a BIGINT');
  parser.next();
  return value;
}

function parseGenerated(parser: Parser, column: Field): Field {
  const allowExplicitInsert = parser.accept('BY', 'DEFAULT');
  if (!allowExplicitInsert) parser.expect('ALWAYS');
  parser.expect('AS');
  if (!allowExplicitInsert && parser.sees('('))
    return withMetadata(column, { [GENERATION_KEY]: parseEnclosedText(parser) });
  parser.expect('IDENTITY');
  const identity = { start: 1n, step: 1n, allowExplicitInsert };
  if (parser.accept('(')) {
    while (!parser.accept(')')) {
      if (parser.accept('START', 'WITH')) identity.start = parseSignedInteger(parser);
      else if (parser.accept('INCREMENT', 'BY')) identity.step = parseSignedInteger(parser);
      else parser.fail("START WITH, INCREMENT BY or ')'");
    }
  }
  return withIdentity(column, identity);
}

/** What follows a column's name: its type, then options in any order. */
export function parseColumn(parser: Parser, name: string): Field {
  parser.accept(':');
  let column = field(name, parseType(parser));
  for (let hasValue = false; ;) {
    const at = parser.at;
    const source = parser.acceptOneOf('DEFAULT', 'GENERATED');
    if (source && hasValue)
      throw new SiltError(
        'GENERATED_COLUMN_WITH_DEFAULT_VALUE',
        `The column ${name} can have only one DEFAULT or GENERATED clause.`,
        { at },
      );
    hasValue ||= source !== undefined;
    if (source === 'DEFAULT')
      column = withMetadata(column, { [DEFAULT_KEY]: parseExpressionText(parser) });
    else if (source) column = parseGenerated(parser, column);
    else if (parser.accept('NOT', 'NULL')) column = { ...column, nullable: false };
    else if (parser.accept('COMMENT')) column = withMetadata(column, { comment: parser.string() });
    else if (parser.sees('COLLATE')) parseCollation(parser);
    else if (!parser.accept('NULL')) return column;
  }
}

/** The columns and constraints of CREATE TABLE, without the parentheses around them. */
export function parseColumnDefinitions(parser: Parser): ColumnDefinitions {
  const columns: Field[] = [];
  const constraints: Constraint[] = [];
  do {
    if (!seesConstraint(parser)) columns.push(parseColumn(parser, parser.identifier()));
    while (seesConstraint(parser))
      constraints.push(parseConstraint(parser, `check_${constraints.length + 1}`));
  } while (parser.accept(','));
  return { columns, constraints };
}

/** What follows CLUSTER BY. */
export function parseClusteringColumns(parser: Parser): string[][] {
  if (parser.sees('AUTO'))
    parser.fail('a list of columns or NONE, as Silt does not choose them itself');
  return parser.accept('NONE') ? [] : parser.parenthesized(() => parser.qualifiedName());
}
