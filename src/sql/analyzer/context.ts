import { SiltError } from '../../errors.js';
import type { Expression } from '../expression.js';
import type { FunctionRegistry, SessionContext } from '../function.js';
import type { CommonTable } from '../plan.js';
import type {
  ExpressionSyntax,
  TableFunctionSyntax,
  TableSyntax,
  WindowSyntax,
} from '../syntax.js';
import type { Relation } from './scope.js';

/** Turns the names in a FROM clause into relations. Each call gives fresh attributes. */
export interface NameResolver {
  table(reference: TableSyntax): Promise<Relation>;
  /** Undefined for a name that it does not know. */
  tableFunction(call: TableFunctionSyntax): Promise<Relation | undefined>;
}

export interface AnalysisContext {
  readonly functions: FunctionRegistry;
  readonly session: SessionContext;
  /** Looked up ahead of time, so that the analysis itself is synchronous. */
  readonly relations: ReadonlyMap<TableSyntax | TableFunctionSyntax, Relation>;
  /** By name in lower case. */
  readonly commonTables: ReadonlyMap<string, CommonTable>;
  readonly windows: ReadonlyMap<string, WindowSyntax>;
  readonly inSelectList?: boolean;
  /** What a `subject` node stands for. */
  readonly subject?: Expression;
  /** Resolves some nodes by a clause's own rules. It does not reach into lambdas or subqueries. */
  readonly intercept?: (
    syntax: ExpressionSyntax,
    context: AnalysisContext,
  ) => Expression | undefined;
  /** The rows that every aggregate is confined to, for one column of a PIVOT. */
  readonly pivotFilter?: Expression;
}

export function bindCall(
  { functions, session }: AnalysisContext,
  name: string,
  ...args: Expression[]
): Expression {
  return functions.bind({ name, args, session });
}

/** As `bindCall`, for a list of any length. */
export function bindList(
  { functions, session }: AnalysisContext,
  name: string,
  args: readonly Expression[],
  argumentNames?: readonly string[],
): Expression {
  return functions.bind({ name, args, session, argumentNames });
}

/** Gives a failure the position `at`, unless it already has a more exact one. */
export function locate(error: unknown, at: number): unknown {
  if (error instanceof SiltError) error.offset ??= at;
  return error;
}

export function located<T>(at: number, resolve: () => T): T {
  try {
    return resolve();
  } catch (error) {
    throw locate(error, at);
  }
}
