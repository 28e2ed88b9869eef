import { INT } from '../../protocol/types.js';
import type { ExpressionSyntax, TableFunctionSyntax } from '../syntax.js';
import { literalSyntax } from './literals.js';
import type { Parser } from './parser.js';
import { parseTableOrPath } from './relations.js';

/** `(DESCRIBE HISTORY t [LIMIT n])` or `(DESCRIBE DETAIL t)` in FROM, under a name that no call can spell. */
export function parseDescribed(parser: Parser): TableFunctionSyntax | undefined {
  const { at } = parser;
  const subject = ['HISTORY', 'DETAIL'].find(
    (word) => parser.accept('(', 'DESCRIBE', word) || parser.accept('(', 'DESC', word),
  );
  if (!subject) return undefined;
  const { parts } = parseTableOrPath(parser);
  const args: ExpressionSyntax[] = [{ kind: 'name', parts, at }];
  if (subject === 'HISTORY' && parser.accept('LIMIT'))
    args.push(literalSyntax(parser.integer(), INT, at));
  parser.expect(')');
  return { kind: 'tableFunction', name: `DESCRIBE ${subject}`, args, options: [], at };
}
