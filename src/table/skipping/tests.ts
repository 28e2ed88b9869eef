import {
  anyWithin,
  attempt,
  mayStartOtherwise,
  mayStartWith,
  zoneMargin,
} from '../../engine/file-tests.js';
import type { Side } from '../../engine/file-tests.js';
import { allOf, anyOf, call } from '../../engine/functions/registry.js';
import { hasBounds } from '../../protocol/statistics.js';
import { isFloating, isTimestamp } from '../../protocol/types.js';
import { identityOf } from '../../sql/identity.js';
import {
  conjunctsOf,
  FALSE,
  isConstant,
  literal,
  stringLiteral,
  TRUE,
} from '../../sql/expression.js';
import type { Call, Expression } from '../../sql/expression.js';
import type { FileFacts, StoredValue } from './facts.js';
import { GeneratedPartitions } from './generated.js';
import { appliedTo, monotoneCore } from './monotone.js';

// A test is false for a file in which no row can give the wanted outcome. NULL, which a missing
// statistic or a failed evaluation gives, means "cannot tell", and AND and OR already treat it so.

const MIRRORED: Readonly<Record<string, string>> = {
  '=': '=',
  '!=': '!=',
  '<=>': '<=>',
  '<': '>',
  '<=': '>=',
  '>': '<',
  '>=': '<=',
};
const NEGATED: Readonly<Record<string, string>> = {
  '=': '!=',
  '!=': '=',
  '<': '>=',
  '<=': '>',
  '>': '<=',
  '>=': '<',
};
/** A longer IN list is searched, and not spelled out as comparisons. */
const MAX_SPELLED_OUT = 8;
/** Past this many, planning the test costs more than it is likely to save. */
const MAX_ALTERNATIVES = 64;

export function every(tests: readonly Expression[]): Expression {
  return allOf(tests.filter((test) => test !== TRUE));
}

function some(tests: readonly Expression[]): Expression {
  return tests.includes(TRUE) ? TRUE : anyOf(tests);
}

/** Whether a condition that is fixed in each file has the wanted outcome. NULL if it fails. */
export function fixedTest(condition: Expression, wanted = true): Expression {
  return attempt(call('coalesce', wanted ? condition : call('not', condition), FALSE));
}

function disjunctsOf(condition: Expression): Expression[] {
  return condition.kind === 'call' && condition.name === 'or'
    ? condition.args.flatMap(disjunctsOf)
    : [condition];
}

/** An expression that grows with a stored value, and so has bounds where that has. */
interface Subject {
  readonly expression: Expression;
  readonly value: StoredValue;
  readonly low: Expression;
  readonly high: Expression;
}

interface Comparison {
  readonly subject: Subject;
  readonly operator: string;
  readonly other: Expression;
}

/** The text that every match of a LIKE starts with, and whether that is all that it asks. */
function likePrefix({
  args: [, pattern, escape],
  written,
}: Call): { prefix: string; isAll: boolean } | undefined {
  if (pattern?.kind !== 'literal' || typeof pattern.value !== 'string') return undefined;
  const mark = escape ?? written[2] ?? stringLiteral('\\');
  if (mark.kind !== 'literal' || mark.value === '%' || mark.value === '_') return undefined;
  const characters = Array.from(pattern.value);
  let prefix = '';
  let next = 0;
  for (; next < characters.length && characters[next] !== '%' && characters[next] !== '_'; next++) {
    prefix += characters[characters[next] === mark.value ? ++next : next] ?? '';
  }
  return { prefix, isAll: /^%+$/.test(characters.slice(next).join('')) };
}

/** Turns conditions on rows into tests on what the log knows of a file. */
export class FileTests {
  private generated?: GeneratedPartitions;

  constructor(private readonly facts: FileFacts) {}

  /** Whether some row may pass all the conditions. */
  mayPassAll(conditions: readonly Expression[]): Expression {
    const ceilings = conditions
      .flatMap((each) => this.comparisonIn(each) ?? [])
      .filter(({ operator }) => operator === '<' || operator === '<=');
    const byValue = new Map(ceilings.map(({ subject, other }) => [subject.value.key, other]));
    return every(conditions.map((each) => this.mayBe(true, each, byValue)));
  }

  private mayPassAny(alternatives: readonly Expression[]): Expression {
    if (alternatives.length <= MAX_ALTERNATIVES)
      return some(alternatives.map((each) => this.mayBe(true, each)));
    // Generated queries list keys as `(a = 1 AND b = 2) OR ...`, which implies `a IN (...)`.
    const lists = new Map<string, { operand: Expression; items: Expression[] }>();
    for (const alternative of alternatives) {
      const equalities = conjunctsOf(alternative)
        .flatMap((each) => this.comparisonIn(each) ?? [])
        .filter(({ operator }) => operator === '=');
      for (const [key, { subject, other }] of new Map(
        equalities.map((each) => [identityOf(each.subject.expression), each]),
      )) {
        if (!lists.has(key)) lists.set(key, { operand: subject.expression, items: [] });
        lists.get(key)!.items.push(other);
      }
    }
    const complete = [...lists.values()].filter(
      ({ items }) => items.length === alternatives.length,
    );
    return every(
      complete.map(({ operand, items }) =>
        attempt(this.listTest(true, this.subjectOf(operand)!, items)),
      ),
    );
  }

  /** `ceilings` has the upper limits that the conditions beside this one set, which NaN exceeds. */
  private mayBe(
    wanted: boolean,
    condition: Expression,
    ceilings?: ReadonlyMap<string, Expression>,
  ): Expression {
    if (this.facts.isFixedInFile(condition)) return fixedTest(condition, wanted);
    if (condition.kind !== 'call') return TRUE;
    const { name, args } = condition;
    if (name === 'not') return this.mayBe(!wanted, args[0]!);
    if (name === 'or' && wanted) return this.mayPassAny(disjunctsOf(condition));
    if (name === 'and' && wanted) return this.mayPassAll(args);
    if (name === 'or') return every(args.map((each) => this.mayBe(false, each)));
    if (name === 'and') return some(args.map((each) => this.mayBe(false, each)));
    if (name === 'isnull' || name === 'isnotnull')
      return this.nullTest(args[0]!, wanted === (name === 'isnull'));
    const test = this.valueTest(wanted, condition, ceilings);
    return test === TRUE ? TRUE : attempt(test);
  }

  private valueTest(
    wanted: boolean,
    condition: Call,
    ceilings?: ReadonlyMap<string, Expression>,
  ): Expression {
    const comparison = this.comparisonIn(condition);
    if (comparison?.operator === '<=>') return this.nullSafeTest(wanted, comparison);
    if (comparison) {
      const operator = wanted ? comparison.operator : NEGATED[comparison.operator]!;
      return this.comparisonTest(
        { ...comparison, operator },
        ceilings?.get(comparison.subject.value.key),
      );
    }
    const { name, args } = condition;
    const subject = ['in', 'like', 'startswith'].includes(name)
      ? this.subjectOf(args[0]!)
      : undefined;
    const rest = args.slice(1);
    if (!subject || !rest.every((each) => this.facts.isFixedInFile(each))) return TRUE;
    if (name === 'in') return this.listTest(wanted, subject, rest);
    const like = name === 'like' ? likePrefix(condition) : undefined;
    if (
      subject.expression.type.kind !== 'string' ||
      (name === 'like' && !(like?.prefix && (wanted || like.isAll)))
    )
      return TRUE;
    const prefix = like ? stringLiteral(like.prefix) : rest[0]!;
    return every([
      this.facts.hasValues(subject.value),
      (wanted ? mayStartWith : mayStartOtherwise)(subject.low, subject.high, prefix),
    ]);
  }

  private subjectOf(expression: Expression): Subject | undefined {
    const core = monotoneCore(expression);
    const value = this.facts.storedValue(core);
    if (!value || !hasBounds(value.type)) return undefined;
    const isPlain = core === expression;
    const bound = (side: Side): Expression => {
      const stored = this.facts.bound(value, side);
      // Where clocks go back, a later instant shows an earlier time.
      return isPlain
        ? stored
        : appliedTo(
            expression,
            core,
            isTimestamp(value.type) ? zoneMargin(stored, side, 0) : stored,
          );
    };
    return { expression, value, low: bound('low'), high: bound('high') };
  }

  private comparisonIn(condition: Expression): Comparison | undefined {
    if (condition.kind !== 'call' || !Object.hasOwn(MIRRORED, condition.name)) return undefined;
    const [left, right] = condition.args as [Expression, Expression];
    const [operand, operator, other] = this.facts.isFixedInFile(left)
      ? [right, MIRRORED[condition.name]!, left]
      : [left, condition.name, right];
    const subject = this.facts.isFixedInFile(other) ? this.subjectOf(operand) : undefined;
    return subject && { subject, operator, other };
  }

  private nullTest(operand: Expression, wantsNull: boolean): Expression {
    const value = this.facts.storedValue(operand);
    // Writers disagree on what to count in nested and binary values.
    if (!value || !(hasBounds(value.type) || value.type.kind === 'boolean')) return TRUE;
    return wantsNull ? this.facts.hasNulls(value) : this.facts.hasValues(value);
  }

  private nullSafeTest(wanted: boolean, { subject, other }: Comparison): Expression {
    const { expression } = subject;
    const givenValue = wanted
      ? this.comparisonTest({ subject, operator: '=', other })
      : some([
          this.nullTest(expression, true),
          this.comparisonTest({ subject, operator: '!=', other }),
        ]);
    return call('if', call('isnull', other), this.nullTest(expression, wanted), givenValue);
  }

  private comparisonTest(comparison: Comparison, ceiling?: Expression): Expression {
    const { subject, operator, other } = comparison;
    const { expression, value, low, high } = subject;
    const orNaN = (test: Expression, limit?: Expression): Expression => {
      if (!isFloating(value.type)) return test;
      const admitsNaN = limit ? call('=', limit, literal(NaN, limit.type)) : TRUE;
      return some([test, every([admitsNaN, this.facts.hasNaN(value)])]);
    };
    const inBounds = (): Expression => {
      if (operator === '=')
        return every([call('<=', low, other), orNaN(call('>=', high, other), other)]);
      if (operator === '!=') return orNaN(some([call('<', low, other), call('>', high, other)]));
      return operator.startsWith('<')
        ? call(operator, low, other)
        : orNaN(call(operator, high, other), ceiling);
    };
    this.generated ??= new GeneratedPartitions(this.facts.attributes);
    const inPartition =
      expression.kind === 'column'
        ? this.generated.test(expression.attribute, operator, other)
        : undefined;
    return every([inBounds(), this.facts.hasValues(value), inPartition ?? TRUE]);
  }

  private listTest(wanted: boolean, subject: Subject, items: readonly Expression[]): Expression {
    const { value, low, high } = subject;
    if (items.length <= MAX_SPELLED_OUT)
      return (wanted ? some : every)(
        items.map((other) =>
          this.comparisonTest({ subject, operator: wanted ? '=' : '!=', other }),
        ),
      );
    if (!wanted || !items.every(isConstant)) return this.facts.hasValues(value);
    const within = anyWithin(low, high, items);
    const listsNaN = (): Expression =>
      anyWithin(literal(NaN, low.type), literal(NaN, low.type), items);
    return every([
      this.facts.hasValues(value),
      isFloating(value.type) ? some([within, listsNaN()]) : within,
    ]);
  }
}
