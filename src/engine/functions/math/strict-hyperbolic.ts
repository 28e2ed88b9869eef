// The arguments of all these functions are repeated.
import { once } from '../../emit/variables.js';
import { strictExp, strictExpm1, strictLog, strictLog1p } from './strict-logarithms.js';

/** Beyond this, 1 is lost beside a number's square; below its inverse, the square is lost beside 1. */
const HUGE = `${2 ** 28}e0`;

export function strictSinh(x: string): string {
  const near = once(
    strictExpm1(`abs(${x})`),
    (t) => `if(abs(${x}) < 1, 2 * ${t} - ${t} * ${t} / (${t} + 1), ${t} + ${t} / (${t} + 1))`,
  );
  return `CASE WHEN abs(${x}) < 1 / ${HUGE} THEN ${x} WHEN abs(${x}) < 22 THEN sign(${x}) / 2 * ${near} WHEN abs(${x}) < 700 THEN sign(${x}) / 2 * ${strictExp(`abs(${x})`)} ELSE sinh(${x}) END`;
}

export function strictCosh(x: string): string {
  const near = once(strictExpm1(`abs(${x})`), (t) => `1 + ${t} * ${t} / (2 * (1 + ${t}))`);
  const far = once(strictExp(`abs(${x})`), (t) => `${t} / 2 + 0.5e0 / ${t}`);
  return `CASE WHEN abs(${x}) < ln(2) / 2 THEN ${near} WHEN abs(${x}) < 700 THEN ${far} ELSE cosh(${x}) END`;
}

export function strictTanh(x: string): string {
  const size = once(
    once(`if(abs(${x}) < 1, -2, 2) * abs(${x})`, strictExpm1),
    (t) => `if(abs(${x}) < 1, - ${t} / (${t} + 2), 1 - 2 / (${t} + 2))`,
  );
  return `CASE WHEN abs(${x}) BETWEEN ${2 ** -55} AND 22 THEN sign(${x}) * ${size} ELSE tanh(${x}) END`;
}

/** The inverse of sinh or cosh at `a`: the logarithm of `far`, or near the origin of 1 plus `near`. */
function inverse(a: string, far: string, near: string): string {
  const log = strictLog(`if(${a} > ${HUGE}, ${a}, ${far})`);
  return `CASE WHEN ${a} > 2 THEN ${log} + if(${a} > ${HUGE}, ln(2), 0) ELSE ${once(near, strictLog1p)} END`;
}

export function strictAsinh(x: string): string {
  const [a, square] = [`abs(${x})`, `${x} * ${x}`];
  const size = inverse(
    a,
    `2 * ${a} + 1 / (sqrt(${square} + 1) + ${a})`,
    `${a} + ${square} / (1 + sqrt(1 + ${square}))`,
  );
  return `CASE WHEN ${a} >= 1 / ${HUGE} AND isfinite(${x}) THEN sign(${x}) * ${size} ELSE ${x} END`;
}

export function strictAcosh(x: string): string {
  const t = `(${x} - 1)`;
  const size = inverse(
    x,
    `2 * ${x} - 1 / (${x} + sqrt(${x} * ${x} - 1))`,
    `${t} + sqrt(2 * ${t} + ${t} * ${t})`,
  );
  return `CASE WHEN ${x} > 1 AND isfinite(${x}) THEN ${size} ELSE acosh(${x}) END`;
}

export function strictAtanh(x: string): string {
  return `CASE WHEN abs(${x}) < 1 AND ${x} <> 0 THEN (${strictLog1p(x)} - ${once(`- ${x}`, strictLog1p)}) / 2 ELSE atanh(${x}) END`;
}
