import type { Answer } from './ask.js';
import type { Case } from './cases.js';

/** Codes that show a fault in Silt, and so never count as a refusal. */
const FAULTS = ['INTERNAL_ERROR', 'EXECUTION_ERROR'];

const isStableClass = (code) => /^[A-Z][A-Z_\d.]+$/.test(code) && code !== 'INTERNAL_ERROR';

function comparable({ text, isQuery, marks }: Case, { names, types, rows }: Answer) {
  const rounded = (line) =>
    line.replaceAll(/-?\d+\.\d+(E-?\d+)?/g, (number) =>
      Math.abs(number) < 1e-12 ? '0' : Number(number).toPrecision(12),
    );
  const lines = rows
    .map((row) => JSON.stringify(row))
    .map((line) => (marks.includes('approximate') ? rounded(line) : line));
  const isOrdered = !isQuery || /ORDER BY(?:[^()]|\([^()]*\))*$/i.test(text);
  return JSON.stringify([
    marks.includes('unnamed') || names,
    types,
    isOrdered ? lines : lines.sort(),
  ]);
}

export function verdict(
  given: Case,
  expected: Answer,
  actual: Answer,
): 'right' | 'refused' | 'fault' | 'wrong' {
  if (!actual.error)
    return !expected.error && comparable(given, expected) === comparable(given, actual)
      ? 'right'
      : 'wrong';
  if (actual.error === expected.error) return 'right';
  if (FAULTS.includes(actual.error)) return 'fault';
  return expected.error && !isStableClass(expected.error) ? 'right' : 'refused';
}

export function report({ text, from, zone, marks }: Case, expected: Answer, actual: Answer) {
  const withNames = !marks.includes('unnamed') && String(expected.names) !== String(actual.names);
  const show = ({ error, message = '', names, types, rows }: Answer) =>
    error
      ? `${error} ${message.split('\n')[0].slice(0, 160)}`
      : `${withNames ? `${names.join(', ')}: ` : ''}${types} ${JSON.stringify(rows)}`;
  return `${text}${from && ` FROM ${from.slice(0, 40)}…`}${zone === 'UTC' ? '' : ` in ${zone}`}\n  expected ${show(expected)}\n  actual   ${show(actual)}`;
}

/** A report for each case whose answer is neither the expected one nor a refusal that it allows. */
export function differences(
  cases: Case[],
  expected: Map<string, Answer>,
  actual: Map<string, Answer>,
) {
  return cases.flatMap((given) => {
    const answers = [expected.get(given.key), actual.get(given.key)] as const;
    if (!answers[0]) return [`${given.text}\n  has no recorded answer. Run test/sql/record.ts.`];
    const result = verdict(given, ...answers);
    return result === 'right' || (result === 'refused' && given.marks.includes('refusable'))
      ? []
      : [report(given, ...answers)];
  });
}
