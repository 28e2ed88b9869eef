import type { Expression } from '../expression.js';
import type { FunctionRegistry, SessionContext } from '../function.js';
import type { Plan } from '../plan.js';
import type { ExpressionSyntax, QuerySyntax, RelationSyntax, ValuesSyntax } from '../syntax.js';
import { locate } from './context.js';
import type { AnalysisContext, NameResolver } from './context.js';
import { resolveCondition, resolveRowValue } from './expressions.js';
import { checkRowWidths, resolveQuery } from './queries.js';
import { referencesIn } from './references.js';
import type { Reference } from './references.js';
import { resolveRelation } from './relations.js';
import { Scope } from './scope.js';
import type { Relation } from './scope.js';

/** Resolves names and infers Spark's types. */
export class Analyzer {
  constructor(
    private readonly functions: FunctionRegistry,
    readonly session: SessionContext,
    private readonly names: NameResolver,
  ) {}

  private async contextFor(syntax: unknown): Promise<AnalysisContext> {
    const relations = new Map<Reference, Relation>();
    for (const reference of referencesIn(syntax)) {
      try {
        const relation = await (reference.kind === 'table'
          ? this.names.table(reference)
          : this.names.tableFunction(reference));
        if (relation) relations.set(reference, relation);
      } catch (error) {
        throw locate(error, reference.at);
      }
    }
    return {
      functions: this.functions,
      session: this.session,
      relations,
      commonTables: new Map(),
      windows: new Map(),
    };
  }

  async query(syntax: QuerySyntax): Promise<Plan> {
    return resolveQuery(await this.contextFor(syntax), syntax, undefined);
  }

  async relation(syntax: RelationSyntax): Promise<Relation> {
    return resolveRelation(await this.contextFor(syntax), syntax, undefined);
  }

  /** An expression over one row. `clause` names its place in messages. */
  async expression(
    syntax: ExpressionSyntax,
    clause: string,
    scope = new Scope(),
  ): Promise<Expression> {
    return resolveRowValue(await this.contextFor(syntax), syntax, scope, clause);
  }

  /** Looks up the tables that a VALUES list reads, and gives what resolves each of its cells. */
  async cells(values: ValuesSyntax): Promise<(cell: ExpressionSyntax) => Expression> {
    checkRowWidths(values);
    const [context, scope] = [await this.contextFor(values), new Scope()];
    return (cell) => resolveRowValue(context, cell, scope, 'VALUES');
  }

  async condition(syntax: ExpressionSyntax, clause: string, scope: Scope): Promise<Expression> {
    return resolveCondition(await this.contextFor(syntax), syntax, scope, clause);
  }
}
