import { SiltError } from '../../errors.js';
import { sameName } from '../../protocol/types.js';
import { describeName } from '../describe.js';
import { column } from '../expression.js';
import type { Attribute, Expression } from '../expression.js';
import type { Plan } from '../plan.js';
import { suggestion } from '../suggest.js';

export interface ScopeColumn {
  readonly name: string;
  readonly value: Expression;
  /** The names of its table, outermost first. Any suffix of them qualifies the column. */
  readonly qualifier: readonly string[];
  /** Left out of `*`, and found by a bare name only if nothing visible has it. */
  readonly hidden?: boolean;
  /** Still part of `table.*` although hidden, as the keys of a USING join are. */
  readonly inQualifiedStar?: boolean;
}

/** A plan with the names by which its columns are known. */
export interface Relation {
  readonly plan: Plan;
  readonly columns: readonly ScopeColumn[];
}

export function columnsOf(
  attributes: readonly Attribute[],
  qualifier: readonly string[] = [],
): ScopeColumn[] {
  return attributes.map((attribute) => ({
    name: attribute.name,
    value: column(attribute),
    qualifier,
  }));
}

export function isQualifiedBy({ qualifier }: ScopeColumn, names: readonly string[]): boolean {
  const skipped = qualifier.length - names.length;
  return skipped >= 0 && names.every((name, index) => sameName(name, qualifier[skipped + index]!));
}

function sameValue(left: Expression, right: Expression): boolean {
  return (
    left === right ||
    (left.kind === 'column' && right.kind === 'column' && left.attribute === right.attribute)
  );
}

/** The names that an expression can see, with those of enclosing queries behind them. */
export class Scope {
  constructor(
    readonly columns: readonly ScopeColumn[] = [],
    readonly outer?: Scope,
  ) {}

  /** The column that a dotted name starts with, and the field names that follow it. */
  find(parts: readonly string[]): { value: Expression; fields: readonly string[] } | undefined {
    for (let qualifiers = Math.min(parts.length - 1, 3); qualifiers >= 0; qualifiers--) {
      const all = this.columns.filter(
        (candidate) =>
          sameName(candidate.name, parts[qualifiers]!) &&
          isQualifiedBy(candidate, parts.slice(0, qualifiers)),
      );
      const visible = all.filter(({ hidden }) => !hidden);
      const [first, ...others] = visible.length > 0 ? visible : all;
      if (!first) continue;
      if (others.some(({ value }) => !sameValue(value, first.value))) {
        const choices = [first, ...others].map(({ qualifier, name }) =>
          describeName([...qualifier.slice(-1), name]),
        );
        throw new SiltError(
          'AMBIGUOUS_REFERENCE',
          `${describeName(parts)} is ambiguous: it could be ${choices.join(' or ')}.`,
        );
      }
      return { value: first.value, fields: parts.slice(qualifiers + 1) };
    }
    return this.outer?.find(parts);
  }

  private visibleNames(): string[] {
    return [
      ...this.columns.filter(({ hidden }) => !hidden).map(({ name }) => name),
      ...(this.outer?.visibleNames() ?? []),
    ];
  }

  unresolved(parts: readonly string[]): SiltError {
    const names = [...new Set(this.visibleNames())];
    const advice =
      suggestion(parts.at(-1)!, names) ||
      (names.length > 0 ? ` The columns are ${names.slice(0, 20).join(', ')}.` : '');
    const code =
      names.length > 0
        ? 'UNRESOLVED_COLUMN.WITH_SUGGESTION'
        : 'UNRESOLVED_COLUMN.WITHOUT_SUGGESTION';
    return new SiltError(code, `There is no column named ${describeName(parts)}.${advice}`);
  }
}
