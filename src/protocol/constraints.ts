import { SiltError } from '../errors.js';
import type { Metadata, StringMap } from './actions.js';

/** What becomes of a row that breaks a constraint. `fail` is a CHECK constraint. */
export type ViolationAction = 'fail' | 'drop' | 'count';

export interface Constraint {
  readonly name: string;
  /** Spark SQL. */
  readonly condition: string;
  readonly onViolation: ViolationAction;
}

/** Constraints are table properties. Only the first kind means anything to other engines. */
const PREFIXES: Readonly<Record<ViolationAction, string>> = {
  fail: 'delta.constraints.',
  drop: 'silt.expectations.drop.',
  count: 'silt.expectations.count.',
};

export function constraintKey({ name, onViolation }: Constraint): string {
  return PREFIXES[onViolation] + name;
}

export function constraintsOf({ configuration }: Pick<Metadata, 'configuration'>): Constraint[] {
  return Object.entries(configuration).flatMap(([key, condition]) =>
    Object.entries(PREFIXES)
      .filter(([, prefix]) => key.toLowerCase().startsWith(prefix))
      .map(([action, prefix]) => ({
        name: key.slice(prefix.length),
        condition,
        onViolation: action as ViolationAction,
      })),
  );
}

export function findConstraint(configuration: StringMap, name: string): Constraint | undefined {
  return constraintsOf({ configuration }).find(
    (constraint) => constraint.name.toLowerCase() === name.toLowerCase(),
  );
}

export function withConstraint(configuration: StringMap, constraint: Constraint): StringMap {
  const name = constraint.name.toLowerCase();
  const existing = findConstraint(configuration, name);
  if (!existing)
    return { ...configuration, [constraintKey({ ...constraint, name })]: constraint.condition };
  throw new SiltError(
    'DELTA_CONSTRAINT_ALREADY_EXISTS',
    `There is already a constraint named ${name}: ${existing.condition}. Drop it first, or choose another name.`,
  );
}

/** Whether the table has expectations that count or drop rows, which other engines would ignore. */
export function hasRulesOnlySiltEnforces(metadata: Metadata): boolean {
  return constraintsOf(metadata).some(({ onViolation }) => onViolation !== 'fail');
}
