import { describe } from '../describe.js';
import { column, isVolatile, isWindowCall, mapChildren, rewrite } from '../expression.js';
import type { Attribute, Expression } from '../expression.js';
import { identityOf } from '../identity.js';
import { LIMITS, tooComplex } from '../limits.js';
import { attributesRead, extend, named, passThrough } from '../plan.js';
import type { NamedExpression, Plan } from '../plan.js';

interface Definition extends NamedExpression {
  readonly reads: readonly Attribute[];
  /** One more than that of any definition that it reads. */
  readonly level: number;
}

/** The aliases and window calls of one SELECT. Each is computed once, just before it is first read. */
export class DerivedColumns {
  private readonly pending = new Map<Attribute, Definition>();
  private readonly windows = new Map<string, Expression>();

  /** Whatever it reads must be defined first. */
  define({ attribute, expression }: NamedExpression): void {
    const reads = this.pendingIn(expression);
    const level = reads.reduce(
      (highest, each) => Math.max(highest, this.pending.get(each)!.level + 1),
      0,
    );
    if (level > LIMITS.chain) throw tooComplex(`chains more than ${LIMITS.chain} aliases`);
    this.pending.set(attribute, { attribute, expression, reads, level });
  }

  /** Replaces each window call with a column. */
  liftWindows(expression: Expression): Expression {
    return rewrite(expression, (node) => {
      // The engine numbers rows with a window too, and cannot nest that in another.
      const numbersRows = node.kind === 'call' && node.name === 'monotonically_increasing_id';
      if (!isWindowCall(node) && !numbersRows) return undefined;
      if (!this.windows.has(identityOf(node)))
        this.windows.set(
          identityOf(node),
          this.columnFor(mapChildren(node, (child) => this.windowInput(child))),
        );
      return this.windows.get(identityOf(node));
    });
  }

  /** The engine cannot frame rows by a random key, unless it is a column. */
  private windowInput(expression: Expression): Expression {
    const lifted = this.liftWindows(expression);
    return isVolatile(lifted) ? this.columnFor(lifted) : lifted;
  }

  private columnFor(expression: Expression): Expression {
    const item = named(describe(expression), expression);
    this.define(item);
    return column(item.attribute);
  }

  get windowColumns(): Expression[] {
    return [...this.windows.values()];
  }

  private pendingIn(expression: Expression): Attribute[] {
    return attributesRead(expression).filter((attribute) => this.pending.has(attribute));
  }

  /** Everything that must still be computed before `expressions` can be. */
  private missingFor(expressions: readonly Expression[]): Definition[] {
    const wanted = new Set(expressions.flatMap((each) => this.pendingIn(each)));
    for (const attribute of wanted) {
      for (const read of this.pending.get(attribute)!.reads)
        if (this.pending.has(read)) wanted.add(read);
    }
    return [...wanted].map((attribute) => this.pending.get(attribute)!);
  }

  needsWindow(expression: Expression): boolean {
    return this.missingFor([expression]).some((each) => isWindowCall(each.expression));
  }

  /** Extends a plan with the columns that `expressions` read. */
  supply(plan: Plan, expressions: readonly Expression[]): Plan {
    const levels: NamedExpression[][] = [];
    for (const { attribute, expression, level } of this.missingFor(expressions)) {
      (levels[level] ??= []).push({ attribute, expression });
      this.pending.delete(attribute);
    }
    return levels.reduce((input, items) => extend(input, items), plan);
  }

  /** A defined item for the final projection, which must not compute it a second time. */
  selected(item: NamedExpression): NamedExpression {
    return this.pending.has(item.attribute) ? item : passThrough(item.attribute);
  }
}
