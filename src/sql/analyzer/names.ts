import { SiltError } from '../../errors.js';
import { sameName, typeName, VOID } from '../../protocol/types.js';
import { describe, describeName } from '../describe.js';
import { column, fieldOf, lambdaOf, literal, stringLiteral } from '../expression.js';
import type { Expression } from '../expression.js';
import { suggestion } from '../suggest.js';
import type { StarSyntax } from '../syntax.js';
import { bindCall, bindList } from './context.js';
import type { AnalysisContext } from './context.js';
import { isQualifiedBy, Scope } from './scope.js';
import type { ScopeColumn } from './scope.js';

/** Functions that may be called without parentheses. */
const BARE_FUNCTIONS = new Map([
  ['current_date', 'current_date'],
  ['current_timestamp', 'current_timestamp'],
  ['current_user', 'current_user'],
  ['session_user', 'session_user'],
  ['user', 'current_user'],
  ['grouping__id', 'grouping_id'],
]);

function memberOfEach(
  { functions, session }: AnalysisContext,
  array: Expression,
  member: (element: Expression) => Expression,
): Expression {
  return functions.bind({
    name: 'transform',
    args: [array, literal(null, VOID)],
    session,
    lambda: (_, [type]) =>
      lambdaOf([{ name: 'element', type: type! }], ([element]) => member(column(element!))),
    lambdaArity: () => 1,
  });
}

/** `operand.name`, on a struct, a map or an array of structs. */
export function resolveMember(
  context: AnalysisContext,
  operand: Expression,
  name: string,
): Expression {
  const { type } = operand;
  if (type.kind === 'map') return bindCall(context, '[]', operand, stringLiteral(name));
  if (type.kind === 'array' && type.element.kind === 'struct') {
    const members = memberOfEach(context, operand, (element) =>
      resolveMember(context, element, name),
    );
    return { ...members, shown: `${describe(operand)}.${name}` };
  }
  if (type.kind !== 'struct')
    throw new SiltError(
      'INVALID_EXTRACT_BASE_FIELD_TYPE',
      `${describe(operand)} is ${typeName(type)}, so it has no field ${name}.`,
    );
  const names = type.fields.map((member) => member.name);
  const indexes = names.flatMap((each, index) => (sameName(each, name) ? [index] : []));
  if (indexes.length === 1) return { ...fieldOf(operand, indexes[0]!), name };
  if (indexes.length > 1)
    throw new SiltError(
      'AMBIGUOUS_REFERENCE_TO_FIELDS',
      `${describe(operand)} has ${indexes.length} fields named ${name}.`,
    );
  throw new SiltError(
    'FIELD_NOT_FOUND',
    `${describe(operand)} has no field ${name}.${suggestion(name, names) || ` It has ${names.join(', ')}.`}`,
  );
}

export function resolveName(
  context: AnalysisContext,
  parts: readonly string[],
  scope: Scope,
): Expression {
  const found = scope.find(parts);
  if (!found) {
    const bare = BARE_FUNCTIONS.get(parts.join('.').toLowerCase());
    if (bare) return bindCall(context, bare);
    throw scope.unresolved(parts);
  }
  const { value, fields } = found;
  return fields.reduce(
    (operand, name) => resolveMember(context, operand, name),
    shownAs(value, parts.at(-1 - fields.length)!),
  );
}

/** A column prints under the name by which the query knows it. */
function shownAs(value: Expression, name: string): Expression {
  const isRenamed =
    value.kind === 'column' &&
    !value.shown &&
    !value.attribute.isLambdaParameter &&
    value.attribute.name !== name;
  return isRenamed ? { ...value, shown: name } : value;
}

function fieldsAsColumns(struct: Expression): ScopeColumn[] {
  return struct.type.kind === 'struct'
    ? struct.type.fields.map(({ name }, index) => ({
        name,
        value: fieldOf(struct, index),
        qualifier: [],
      }))
    : [];
}

/** Drops the columns, or the fields within them, that `paths` name. */
export function without(
  context: AnalysisContext,
  columns: readonly ScopeColumn[],
  paths: readonly (readonly string[])[],
): ScopeColumn[] {
  const scope = new Scope(columns);
  const matches = paths.map((path) => {
    const match = scope.find(path);
    if (!match) throw scope.unresolved(path);
    return match;
  });
  return columns.flatMap((each) => {
    const inner = matches.filter((match) => match.column === each).map(({ fields }) => fields);
    if (inner.length === 0) return [each];
    if (inner.some((fields) => fields.length === 0)) {
      if (inner.length === 1) return [];
      throw new SiltError(
        'EXCEPT_OVERLAPPING_COLUMNS',
        `EXCEPT names ${each.name} more than once.`,
      );
    }
    if (each.value.type.kind !== 'struct')
      throw new SiltError(
        each.value.type.kind === 'array'
          ? 'EXCEPT_NESTED_COLUMN_INVALID_TYPE'
          : 'INVALID_EXTRACT_BASE_FIELD_TYPE',
        `${each.name} is not a struct, so EXCEPT cannot drop a field of it.`,
      );
    const kept = without(context, fieldsAsColumns(each.value), inner);
    return [
      {
        ...each,
        value: bindList(
          context,
          'struct',
          kept.map(({ value }) => value),
          kept.map(({ name }) => name),
        ),
      },
    ];
  });
}

function starColumns(
  context: AnalysisContext,
  qualifier: readonly string[],
  scope: Scope,
): ScopeColumn[] {
  for (let level: Scope | undefined = scope; level; level = level.outer) {
    const columns = level.columns.filter(
      (each) =>
        isQualifiedBy(each, qualifier) &&
        (!each.hidden || (qualifier.length > 0 && each.inQualifiedStar)),
    );
    if (qualifier.length === 0 || columns.length > 0) return columns;
  }
  const struct = scope.find(qualifier) && resolveName(context, qualifier, scope);
  if (struct?.type.kind === 'struct') return fieldsAsColumns(struct);
  throw new SiltError(
    'CANNOT_RESOLVE_STAR_EXPAND',
    `${describeName(qualifier)} is neither a table nor a struct.`,
  );
}

export function expandStar(
  context: AnalysisContext,
  { qualifier, except }: StarSyntax,
  scope: Scope,
): ScopeColumn[] {
  return without(
    context,
    starColumns(context, qualifier, scope),
    except.map(({ parts }) => parts),
  ).map((each) => ({ ...each, value: shownAs(each.value, each.name) }));
}
