import { SiltError } from '../errors.js';
import { childrenOf } from './expression.js';
import type { Expression } from './expression.js';
import { expressionsOf, inputsOf } from './plan.js';
import type { Plan } from './plan.js';

/** Set above real use. Within them, no stage overflows the stack or grows faster than the text. */
export const LIMITS = {
  scriptLength: 64 * 1024 * 1024,
  tokens: 5_000_000,
  /** Parentheses, calls and subqueries inside each other. */
  nesting: 200,
  /** Operators, joins or WITH queries in a row. AND, OR and one kind of set operation are exempt. */
  chain: 500,
  /** The terms of one expression, counting a repeated part each time. */
  expressionSize: 500_000,
  /** The steps of one query, with its views written out. */
  planSize: 10_000,
  planDepth: 1_000,
  groupingSets: 4_096,
} as const;

export function tooComplex(problem: string, at?: number): SiltError {
  return new SiltError(
    'STATEMENT_TOO_COMPLEX',
    `The SQL ${problem}. Split it into smaller statements.`,
    { at },
  );
}

interface Extent {
  /** How many terms it has, leaving out those of subqueries. */
  readonly terms: number;
  readonly steps: number;
  readonly depth: number;
}

const LEAF: Extent = { terms: 1, steps: 0, depth: 0 };
const extents = new WeakMap<Expression | Plan, Extent>();

function measure(
  node: Expression | Plan,
  parts: readonly (Expression | Plan)[],
  ownSteps: number,
): Extent {
  let [terms, steps, depth] = [1, 0, 0];
  for (const part of parts) {
    const extent = extentOf(part);
    terms += extent.terms;
    steps += extent.steps;
    depth = Math.max(depth, extent.depth);
  }
  const extent = {
    terms: ownSteps > 0 ? 1 : terms,
    steps: steps + ownSteps,
    depth: depth + ownSteps,
  };
  extents.set(node, extent);
  return extent;
}

/** Remembers each node, so that parts shared many times over are measured once. */
function extentOf(node: Expression | Plan): Extent {
  if (node.kind === 'literal' || node.kind === 'column') return LEAF;
  if (node.kind === 'cast') return extentOf(node.operand);
  const known = extents.get(node);
  if (known) return known;
  if ('output' in node) return measure(node, [...inputsOf(node), ...expressionsOf(node)], 1);
  return measure(
    node,
    node.kind === 'subquery' ? [node.plan, ...node.operands] : childrenOf(node),
    0,
  );
}

/** How many terms an expression has when it is written out. */
export function sizeOf(expression: Expression): number {
  return extentOf(expression).terms;
}

export function withinLimits<T extends Expression | Plan>(node: T): T {
  const { terms, steps, depth } = extentOf(node);
  if (terms > LIMITS.expressionSize)
    throw tooComplex(`has an expression of more than ${LIMITS.expressionSize} terms`);
  if (steps > LIMITS.planSize)
    throw tooComplex(`takes more than ${LIMITS.planSize} steps, counting those of its views`);
  if (depth > LIMITS.planDepth)
    throw tooComplex(`stacks more than ${LIMITS.planDepth} steps, counting those of its views`);
  return node;
}
