// Common ways to write a call in the engine's SQL.
import type { DataType } from '../../../protocol/types.js';
import { column, lambdaOf } from '../../../sql/expression.js';
import type { Expression, Lambda } from '../../../sql/expression.js';
import type { AggregateOptions, Binding, Form, FormContext } from '../../../sql/function.js';
import { asInt } from '../../emit/numbers.js';
import { nativeCast } from '../../emit/quote.js';
import { share, unlessNull } from '../../emit/variables.js';

/** A form that calls one of the engine's functions with the same arguments. */
export function native(name: string): Form {
  return (args) => `${name}(${args.join(', ')})`;
}

/** Like `native`, for an aggregate or a window function. */
export function nativeAggregate(name: string, options?: AggregateOptions): Form {
  return (args, context) => context.aggregate(name, args, options);
}

/** A form that may name each argument many times. */
export function shared(form: Form): Form {
  return (args, context) => share(args, (...names) => form(names, context));
}

/** Like `shared`, and NULL where any argument is NULL. */
export function strict(form: Form): Form {
  return shared((args, context) => unlessNull(args, form(args, context)));
}

export function nullOf(type: DataType): Form {
  return () => nativeCast('NULL', type);
}

/** The value of another expression, under this call's own name. */
export function sameAs(expression: Expression): Binding {
  return { args: [expression], type: expression.type, form: ([sql]) => sql! };
}

/** A lambda built in code, through which a form can call another function. */
export function unaryLambda(type: DataType, build: (value: Expression) => Expression): Lambda {
  return lambdaOf([{ name: 'value', type }], ([parameter]) => build(column(parameter!)));
}

/** For the forms that the casts use too, which have no call. */
export type CastContext = Pick<FormContext, 'cast'>;

/** Turns a position, which counts from 1, into Spark's. */
export function offsetOf(position: string): string {
  return asInt(`${position} - 1`);
}
