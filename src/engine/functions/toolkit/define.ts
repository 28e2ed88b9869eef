// A function is defined by a signature such as `substring|substr(str, pos[, len])`, which gives its
// names, its line in the reference and its number of arguments. Brackets enclose what is optional,
// and `...` allows any number more.
import { counted } from '../../../errors.js';
import type { DataType } from '../../../protocol/types.js';
import { stringLiteral } from '../../../sql/expression.js';
import type { Literal } from '../../../sql/expression.js';
import type { Binding, CallSite, Form, FunctionDefinition } from '../../../sql/function.js';
import { argumentAs } from './arguments.js';
import { constantOf } from './constants.js';
import { wrongCount } from './errors.js';

type Bind = FunctionDefinition['bind'];

function checkArity(site: CallSite, usage: string): void {
  const countIn = (text: string): number => text.match(/\b[a-z]\w*/g)?.length ?? 0;
  const least = countIn(usage.replace(/\[.*\]/, ''));
  const most = usage.includes('...') ? Infinity : countIn(usage);
  if (site.args.length >= least && site.args.length <= most) return;
  const range = most === Infinity ? `${least} or more` : `${least} to ${most}`;
  throw wrongCount(site, usage, most === least ? counted(least, 'argument') : `${range} arguments`);
}

function counting(usage: string, bind: Bind): Bind {
  return (site) => {
    checkArity(site, usage);
    return bind(site);
  };
}

/** A function whose `bind` checks the types of its arguments and works out its own. */
export function define(
  signature: string,
  bind: Bind,
  traits?: Pick<FunctionDefinition, 'role' | 'volatile'>,
): FunctionDefinition {
  const open = signature.indexOf('(');
  const usage = signature.slice(open + 1, -1);
  return {
    names: signature.slice(0, open).split('|'),
    usage,
    bind: counting(usage, bind),
    ...traits,
  };
}

export function aggregate(signature: string, bind: Bind): FunctionDefinition {
  return define(signature, bind, { role: 'aggregate' });
}

/** A function that the reference leaves out, as it has a syntax of its own or only Silt calls it. */
export function operator(name: string, bind: Bind, usage = 'left, right'): FunctionDefinition {
  return { names: [name], usage, unlisted: true, bind: counting(usage, bind) };
}

/** A parameter's type, or the value that it takes when it is left out. */
export type Parameter = DataType | Literal;

/** The arguments cast to their parameters' types, with the defaults filled in. */
export function bindArguments(
  site: CallSite,
  parameters: readonly Parameter[],
): Pick<Binding, 'args' | 'written'> {
  const defaults = parameters
    .slice(site.args.length)
    .filter((parameter) => parameter.kind === 'literal');
  const given = site.args.map((_, index) => {
    const parameter = parameters[index]!;
    const argument = argumentAs(
      site,
      index,
      parameter.kind === 'literal' ? parameter.type : parameter,
    );
    const constant = argument.type.kind === 'string' && constantOf(argument);
    return typeof constant === 'string' ? stringLiteral(constant) : argument;
  });
  return { args: [...given, ...defaults], written: [...site.args, ...defaults] };
}

/** A function with fixed types, whose form depends on the call, such as on a constant pattern. */
export function compiled(
  signature: string,
  parameters: readonly Parameter[],
  type: DataType,
  compile: (site: CallSite) => Form,
): FunctionDefinition {
  return define(signature, (site) => {
    const bound = bindArguments(site, parameters);
    return { ...bound, type, form: compile({ ...site, args: bound.args }) };
  });
}

/** A function with fixed types and one form. */
export function scalar(
  signature: string,
  parameters: readonly Parameter[],
  type: DataType,
  form: Form,
): FunctionDefinition {
  return compiled(signature, parameters, type, () => form);
}

/** Picks between the definitions of one name by its arguments. */
export function overloaded(
  usual: FunctionDefinition,
  other: FunctionDefinition,
  isOther: (site: CallSite) => boolean,
): FunctionDefinition {
  return { ...usual, bind: (site) => (isOther(site) ? other : usual).bind(site) };
}

/** The same function, with Spark's own spelling of it in a column's name. */
export function labelled(
  definition: FunctionDefinition,
  label: (args: string[], name: string) => string,
): FunctionDefinition {
  return {
    ...definition,
    bind: (site) => ({
      ...definition.bind(site),
      label: (args: string[]) => label(args, site.name),
    }),
  };
}

/** For a function whose column's name shows only its first `count` arguments. */
export function namedByFirst(count: number, definition: FunctionDefinition): FunctionDefinition {
  return labelled(definition, (args, name) => `${name}(${args.slice(0, count).join(', ')})`);
}
