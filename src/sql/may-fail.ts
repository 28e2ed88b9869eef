import { integralBits, isIntegral, isNumeric } from '../protocol/types.js';
import { isConstant, someNode } from './expression.js';
import type { Expression } from './expression.js';

const PLAIN_TESTS = new Set(
  '= != < <= > >= <=> in like startswith isnull isnotnull and or not'.split(' '),
);

function isFallible(node: Expression): boolean {
  if (node.kind === 'subquery') return true;
  if (node.kind === 'call') return !PLAIN_TESTS.has(node.name) && !isConstant(node);
  if (node.kind !== 'cast' || isConstant(node)) return false;
  const from = node.operand.type;
  const widens =
    isIntegral(from) && isIntegral(node.type)
      ? integralBits(from) <= integralBits(node.type)
      : isNumeric(from) && node.type.kind === 'double';
  return !widens;
}

/**
 * Whether a condition might fail on some row. The engine moves a filter ahead of joins, so such a
 * condition must be kept from rows that it is not meant for.
 */
export function mayFail(condition: Expression): boolean {
  return someNode(condition, isFallible);
}
