import { SiltError } from '../errors.js';
import type { DataType } from '../protocol/types.js';
import type { Call, CallModifiers, Expression, Lambda } from './expression.js';
import { suggestion } from './suggest.js';

/** What a statement's expressions may depend on besides their rows. */
export interface SessionContext {
  readonly timeZone: string;
  /** When the statement began, in milliseconds since the epoch. */
  readonly now: number;
  readonly catalog: string;
  readonly schema: string;
}

export interface AggregateOptions {
  /** Takes in only these rows, on top of the call's own FILTER. */
  readonly where?: string;
  readonly distinct?: boolean;
  readonly orderBy?: string;
  readonly ignoreNulls?: boolean;
}

/** Help for writing a call in the engine's SQL. */
export interface FormContext {
  readonly timeZone: string;
  /** Spark's cast. */
  cast(sql: string, from: DataType, to: DataType, mode?: 'ansi' | 'try'): string;
  /** One of the engine's aggregate or window functions, with this call's DISTINCT, FILTER and OVER. */
  aggregate(name: string, args: readonly string[], options?: AggregateOptions): string;
  /** The body of the lambda at `index` in the arguments, with SQL put in for its parameters. */
  apply(index: number, ...parameters: string[]): string;
}

/** Writes a call in the engine's SQL, given its arguments. Only the engine calls it. */
export type Form = (args: string[], context: FormContext) => string;

export interface CallSite {
  /** The name that was written, which may be any of the function's names. */
  readonly name: string;
  /** A lambda stands here as NULL until `lambda` resolves it. */
  readonly args: readonly Expression[];
  /** The name that each argument would have as a column, if it has one. */
  readonly argumentNames: readonly (string | undefined)[];
  readonly session: SessionContext;
  readonly modifiers: CallModifiers;
  /** How many parameters the lambda at `index` takes; undefined if the argument is no lambda. */
  lambdaArity(index: number): number | undefined;
  /** Resolves the lambda at `index`. It may take fewer parameters than are offered. */
  lambda(index: number, parameterTypes: readonly DataType[]): Lambda;
  /** Calls another function, to build on it. An aggregate takes on this call's modifiers. */
  call(name: string, ...args: Expression[]): Expression;
}

export interface Binding {
  /** Set these where Spark names the column other than by what was written. */
  readonly name?: string;
  readonly written?: readonly Expression[];
  readonly label?: Call['label'];
  readonly args: readonly Expression[];
  readonly type: DataType;
  readonly form: Form;
}

/** One row of the function registry. */
export interface FunctionDefinition {
  /** The first is its own name; the rest are synonyms. */
  readonly names: readonly string[];
  /** Its parameters, for messages and the reference page, such as `str, pos[, len]`. */
  readonly usage: string;
  readonly role?: Call['role'];
  readonly volatile?: boolean;
  /** Kept out of the reference and of suggestions, being written as an operator or only by Silt. */
  readonly unlisted?: boolean;
  /** Checks and coerces the arguments. May give an equivalent expression in place of a binding. */
  bind(site: CallSite): Binding | Expression;
}

export type CallRequest = Pick<CallSite, 'name' | 'args' | 'session'> &
  Partial<Pick<CallSite, 'argumentNames' | 'modifiers' | 'lambdaArity'>> & {
    /** Undefined if the argument is no lambda. */
    lambda?(index: number, parameterTypes: readonly DataType[]): Lambda | undefined;
  };

export class FunctionRegistry {
  private readonly byName = new Map<string, FunctionDefinition>();

  constructor(definitions: readonly FunctionDefinition[]) {
    for (const definition of definitions) {
      for (const name of definition.names) {
        if (this.byName.has(name)) throw new Error(`The function ${name} is defined twice.`);
        this.byName.set(name, definition);
      }
    }
  }

  find(name: string): FunctionDefinition | undefined {
    return this.byName.get(name);
  }

  roleOf(name: string): Call['role'] {
    return this.find(name)?.role ?? 'scalar';
  }

  get names(): string[] {
    return [...this.byName].filter(([, { unlisted }]) => !unlisted).map(([name]) => name);
  }

  bind(request: CallRequest): Expression {
    const { name, args, session } = request;
    const definition = this.find(name);
    if (!definition)
      throw new SiltError(
        'UNRESOLVED_ROUTINE',
        `There is no function named ${name}.${suggestion(name, this.names)}`,
      );
    const { role = 'scalar', volatile } = definition;
    const written = [...args];
    const bound = definition.bind({
      name,
      args,
      session,
      argumentNames: request.argumentNames ?? [],
      modifiers: request.modifiers ?? {},
      lambdaArity: (index) => request.lambdaArity?.(index),
      lambda: (index, parameterTypes) => {
        const lambda = request.lambda?.(index, parameterTypes);
        if (!lambda)
          throw new SiltError(
            'INVALID_LAMBDA_FUNCTION_CALL',
            `Argument ${index + 1} of ${name} must be a lambda, such as x -> x + 1.`,
          );
        return (written[index] = lambda);
      },
      call: (other, ...otherArgs) => {
        const spansRows = this.roleOf(other) === 'aggregate' || this.roleOf(other) === 'window';
        return this.bind({
          name: other,
          args: otherArgs,
          session,
          modifiers: spansRows ? request.modifiers : undefined,
        });
      },
    });
    const ownName = 'kind' in bound || bound.name === undefined ? definition.names[0] : undefined;
    const asWritten = { name, ownName, written, ...request.modifiers };
    return 'kind' in bound
      ? { ...bound, shown: asWritten }
      : { kind: 'call', role, volatile, ...asWritten, ...bound };
  }
}
