import { call } from '../engine/functions/registry.js';
import { SiltError } from '../errors.js';
import { DEFAULT_KEY, GENERATION_KEY, identityOf, metadataText } from '../protocol/columns.js';
import type { TableDefinition } from '../protocol/table-definition.js';
import { findField, repeatedName, sameName } from '../protocol/types.js';
import type { Field, StructType } from '../protocol/types.js';
import type { Scope } from '../sql/analyzer/scope.js';
import { describeName } from '../sql/describe.js';
import { attributesIn, column, fieldOf, literal } from '../sql/expression.js';
import type { Expression } from '../sql/expression.js';
import { named, passThrough, project } from '../sql/plan.js';
import type { Plan } from '../sql/plan.js';
import type { ExpressionSyntax } from '../sql/syntax.js';
import { requireField, requirePath, startsWithPath } from './columns.js';
import type { OperationContext } from './context.js';
import { declaredSchema } from './declared-types.js';
import { structFrom } from './nested-values.js';
import { rowAttributes } from './read-files.js';
import { storeAs } from './store-assignment.js';
import type { Matching } from './store-assignment.js';
import { appliedTo, resolveStored } from './stored-expressions.js';

export interface Assignment {
  /** A column, then any struct fields. No table qualifier. */
  readonly path: readonly string[];
  readonly value: Expression | 'default';
}

export function isDefaultKeyword(syntax: ExpressionSyntax): boolean {
  return (
    syntax.kind === 'name' && syntax.parts.length === 1 && sameName(syntax.parts[0]!, 'default')
  );
}

/** A value to be stored. DEFAULT is the keyword unless a column has that name. */
export async function resolveAssigned(
  context: OperationContext,
  syntax: ExpressionSyntax,
  clause: string,
  scope: Scope,
): Promise<Assignment['value']> {
  return isDefaultKeyword(syntax) && !scope.find(['default'])
    ? 'default'
    : context.analyzer.expression(syntax, clause, scope);
}

export async function defaultOf(context: OperationContext, field: Field): Promise<Expression> {
  const text = metadataText(field, DEFAULT_KEY);
  if (text === undefined) return literal(null, field.type);
  return storeAs(
    await resolveStored(context, text, [], `The default of ${field.name}`),
    field,
    'position',
  );
}

/** Computes the generated columns that `isStale` picks, given each one's index and those of its inputs. */
async function regenerate(
  context: OperationContext,
  table: TableDefinition,
  row: readonly Expression[],
  isStale: (index: number, inputs: number[]) => boolean,
): Promise<Expression[]> {
  const { columns } = rowAttributes(table);
  const result = [...row];
  for (const [index, field] of table.schema.fields.entries()) {
    const text = metadataText(field, GENERATION_KEY);
    if (text === undefined) continue;
    const formula = await resolveStored(context, text, columns, `The expression of ${field.name}`);
    const inputs = attributesIn(formula).map((attribute) => columns.indexOf(attribute));
    if (isStale(index, inputs))
      result[index] = storeAs(appliedTo(formula, columns, row), field, 'position');
  }
  return result;
}

/** By the name with which their paths start, in lower case. */
function byFirstName(assignments: readonly Assignment[]): Map<string, Assignment[]> {
  const groups = new Map<string, Assignment[]>();
  for (const each of assignments) {
    const name = each.path[0]!.toLowerCase();
    if (!groups.get(name)?.push(each)) groups.set(name, [each]);
  }
  return groups;
}

/** Checks the assignments to one column. */
function checkAssignments(schema: StructType, assignments: readonly Assignment[]): void {
  for (const [index, { path }] of assignments.entries()) {
    requirePath(schema, path);
    const clash = assignments.find(
      (other, position) => position !== index && startsWithPath(other.path, path),
    );
    if (clash)
      throw new SiltError(
        'DELTA_CONFLICT_SET_COLUMN',
        `${describeName(clash.path)} is assigned twice${clash.path.length > path.length ? `, once as part of ${describeName(path)}` : ''}.`,
      );
  }
}

/** The new values of some fields, given the assignments to them and to what they hold. */
function assignedFields(
  context: OperationContext,
  fields: readonly Field[],
  old: readonly Expression[],
  groups: ReadonlyMap<string, readonly Assignment[]>,
  matching: Matching,
): Promise<Expression[]> {
  return Promise.all(
    fields.map((field, index) =>
      assigned(context, field, old[index]!, groups.get(field.name.toLowerCase()) ?? [], matching),
    ),
  );
}

async function assigned(
  context: OperationContext,
  field: Field,
  old: Expression,
  own: readonly Assignment[],
  matching: Matching,
): Promise<Expression> {
  if (own.length === 0) return old;
  const [{ path, value }] = own as [Assignment];
  if (path.length === 1)
    return value === 'default' ? defaultOf(context, field) : storeAs(value, field, matching, old);
  const { fields } = field.type as StructType;
  const inner = own.map((assignment) => ({ ...assignment, path: assignment.path.slice(1) }));
  const members = fields.map((_, index) => fieldOf(old, index));
  return structFrom(
    fields,
    await assignedFields(context, fields, members, byFirstName(inner), matching),
  );
}

function isGiven({ name }: Field, assignments: readonly Assignment[]): boolean {
  return assignments.some(({ path, value }) => value !== 'default' && sameName(path[0]!, name));
}

/**
 * A row after an update, with generated columns that follow their inputs. A column that does not
 * change is the same object as in `old`. A value may be used twice, so it must not be volatile.
 */
export async function updatedRow(
  context: OperationContext,
  table: TableDefinition,
  old: readonly Expression[],
  assignments: readonly Assignment[],
  matching: Matching = 'name',
): Promise<Expression[]> {
  const schema = declaredSchema(table.schema);
  const { fields } = schema;
  const groups = byFirstName(assignments);
  for (const own of groups.values()) checkAssignments(schema, own);
  const row = await assignedFields(context, fields, old, groups, matching);
  const changed = (index: number): boolean => row[index] !== old[index];
  const identity = fields.find((field, index) => changed(index) && identityOf(field));
  if (identity)
    throw new SiltError(
      'DELTA_IDENTITY_COLUMNS_UPDATE_NOT_SUPPORTED',
      `${identity.name} is an identity column, so it cannot be updated.`,
    );
  return regenerate(
    context,
    table,
    row,
    (index, inputs) => !isGiven(fields[index]!, assignments) && [index, ...inputs].some(changed),
  );
}

/**
 * Rows with exactly the table's columns, for `admitRows`. `names` are the columns that the input's
 * first columns go to; any more of the input's follow the table's. Other columns take their defaults,
 * and so do the NULLs of any generated column among `defaulted`.
 */
export async function completeRows(
  context: OperationContext,
  table: TableDefinition,
  input: Plan,
  names: readonly string[],
  matching: Matching = 'name',
  defaulted: readonly Field[] = [],
): Promise<Plan> {
  const { fields } = table.schema;
  const repeated = repeatedName(names);
  if (repeated !== undefined)
    throw new SiltError('COLUMN_ALREADY_EXISTS', `The column ${repeated} is given twice.`);
  const sources = new Map(
    names.map((name, index) => [requireField(fields, name), input.output[index]!]),
  );
  const values = await Promise.all(
    fields.map(async (field) => {
      const source = sources.get(field);
      if (!source) return defaultOf(context, field);
      if (identityOf(field)?.allowExplicitInsert === false)
        throw new SiltError(
          'DELTA_IDENTITY_COLUMNS_EXPLICIT_INSERT_NOT_SUPPORTED',
          `${field.name} is GENERATED ALWAYS AS IDENTITY, so it takes no value. Leave it out of the column list.`,
        );
      return storeAs(column(source), field, matching);
    }),
  );
  const extras = input.output.slice(names.length).map(passThrough);
  const rowsOf = (from: Plan, row: readonly Expression[]): Plan =>
    project(from, [...row.map((value, index) => named(fields[index]!.name, value)), ...extras]);
  const stored = rowsOf(input, values);
  const isComputed = (field: Field): boolean =>
    GENERATION_KEY in field.metadata &&
    (!sources.has(field) || findField(defaulted, field.name) !== undefined);
  if (!fields.some(isComputed)) return stored;
  const row = stored.output.slice(0, fields.length).map(column);
  const computed = await regenerate(context, table, row, (index) => isComputed(fields[index]!));
  return rowsOf(
    stored,
    computed.map((value, index) =>
      value !== row[index] && sources.has(fields[index]!)
        ? call('coalesce', row[index]!, value)
        : value,
    ),
  );
}
