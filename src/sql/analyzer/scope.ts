import { SiltError } from '../../errors.js';
import { sameName } from '../../protocol/types.js';
import { describeName } from '../describe.js';
import { column } from '../expression.js';
import type { Attribute, Expression } from '../expression.js';
import { identityOf } from '../identity.js';
import type { Plan } from '../plan.js';
import { suggestion } from '../suggest.js';

/** A catalog, a schema and a table. */
const MAX_QUALIFIERS = 3;
const MAX_LISTED_NAMES = 20;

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

export function visibleColumns(columns: readonly ScopeColumn[]): ScopeColumn[] {
  return columns.filter(({ hidden }) => !hidden);
}

export function isQualifiedBy({ qualifier }: ScopeColumn, names: readonly string[]): boolean {
  const skipped = qualifier.length - names.length;
  return skipped >= 0 && names.every((name, index) => sameName(name, qualifier[skipped + index]!));
}

export interface Match {
  readonly column: ScopeColumn;
  readonly value: Expression;
  /** The parts of the name that follow the column's. */
  readonly fields: readonly string[];
}

/** The names that an expression can see, with those of enclosing queries behind them. */
export class Scope {
  private readonly byName = new Map<string, ScopeColumn[]>();
  private indexed = 0;

  /** `columns` may grow afterwards. */
  constructor(
    readonly columns: readonly ScopeColumn[] = [],
    readonly outer?: Scope,
  ) {}

  private named(name: string): readonly ScopeColumn[] {
    for (; this.indexed < this.columns.length; this.indexed++) {
      const each = this.columns[this.indexed]!;
      const key = each.name.toLowerCase();
      if (!this.byName.get(key)?.push(each)) this.byName.set(key, [each]);
    }
    return this.byName.get(name.toLowerCase()) ?? [];
  }

  /** The column that a dotted name starts with. */
  find(parts: readonly string[]): Match | undefined {
    for (
      let qualifiers = Math.min(parts.length - 1, MAX_QUALIFIERS);
      qualifiers >= 0;
      qualifiers--
    ) {
      const all = this.named(parts[qualifiers]!).filter((candidate) =>
        isQualifiedBy(candidate, parts.slice(0, qualifiers)),
      );
      const visible = visibleColumns(all);
      const [first, ...others] = visible.length > 0 ? visible : all;
      if (!first) continue;
      if (others.some(({ value }) => identityOf(value) !== identityOf(first.value))) {
        const choices = [first, ...others].map(({ qualifier, name }) =>
          describeName([...qualifier.slice(-1), name]),
        );
        throw new SiltError(
          'AMBIGUOUS_REFERENCE',
          `${describeName(parts)} is ambiguous: it could be ${choices.join(' or ')}.`,
        );
      }
      return { column: first, value: first.value, fields: parts.slice(qualifiers + 1) };
    }
    return this.outer?.find(parts);
  }

  private visibleNames(): string[] {
    return [
      ...visibleColumns(this.columns).map(({ name }) => name),
      ...(this.outer?.visibleNames() ?? []),
    ];
  }

  unresolved(parts: readonly string[]): SiltError {
    const names = [...new Set(this.visibleNames())];
    const advice =
      suggestion(parts.at(-1)!, names) ||
      (names.length > 0 ? ` The columns are ${names.slice(0, MAX_LISTED_NAMES).join(', ')}.` : '');
    const code =
      names.length > 0
        ? 'UNRESOLVED_COLUMN.WITH_SUGGESTION'
        : 'UNRESOLVED_COLUMN.WITHOUT_SUGGESTION';
    return new SiltError(code, `There is no column named ${describeName(parts)}.${advice}`);
  }
}
