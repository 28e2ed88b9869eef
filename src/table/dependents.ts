import { SiltError } from '../errors.js';
import { GENERATION_KEY, metadataText, typeAtPath } from '../protocol/columns.js';
import { constraintsOf } from '../protocol/constraints.js';
import type { TableDefinition } from '../protocol/table-definition.js';
import { childTypes, findField, isNested, sameType } from '../protocol/types.js';
import type { DataType } from '../protocol/types.js';
import { describeName } from '../sql/describe.js';
import { attributesFor, childrenOf } from '../sql/expression.js';
import type { Attribute, Expression } from '../sql/expression.js';
import type { OperationContext } from './context.js';
import { resolveStored } from './stored-expressions.js';

/** The columns and struct fields among `columns` that an expression reads. */
function pathsIn(expression: Expression, columns: readonly Attribute[]): string[][] {
  const names: string[] = [];
  let node = expression;
  for (; node.kind === 'field'; node = node.operand) names.unshift(node.name);
  if (node.kind === 'column')
    return columns.includes(node.attribute) ? [[node.attribute.name, ...names]] : [];
  return childrenOf(node).flatMap((child) => pathsIn(child, columns));
}

/** Whether all of `before` is still in `after`, with the same types. */
function survives(before: DataType, after: DataType | undefined): boolean {
  if (before.kind !== after?.kind) return false;
  if (before.kind === 'struct' && after.kind === 'struct')
    return before.fields.every(({ name, type }) =>
      survives(type, findField(after.fields, name)?.type),
    );
  return isNested(before)
    ? childTypes(before).every((child, index) => survives(child, childTypes(after)[index]))
    : sameType(before, after);
}

/** Refuses to drop, rename or retype what a constraint or generated column reads. */
export async function checkDependents(
  context: OperationContext,
  before: TableDefinition,
  after: TableDefinition,
): Promise<void> {
  if (survives(before.schema, after.schema)) return;
  const columns = attributesFor(before.schema.fields);
  const dependents = [
    ...constraintsOf(after.metadata).map(({ name, condition }) => ({
      kind: 'CONSTRAINT' as const,
      what: `the constraint ${name}`,
      text: condition,
    })),
    ...after.schema.fields.map((field) => ({
      kind: 'GENERATED_COLUMNS' as const,
      what: `the generated column ${field.name}`,
      text: metadataText(field, GENERATION_KEY),
    })),
  ];
  for (const { kind, what, text } of dependents) {
    if (text === undefined) continue;
    for (const path of pathsIn(await resolveStored(context, text, columns, what), columns)) {
      const now = typeAtPath(after.schema, path);
      if (survives(typeAtPath(before.schema, path)!, now)) continue;
      throw new SiltError(
        `DELTA_${kind}_${now ? 'DATA_TYPE_MISMATCH' : 'DEPENDENT_COLUMN_CHANGE'}` as const,
        `${describeName(path)} cannot be dropped, renamed or given another type, because ${what} reads it: ${text}. Drop that first.`,
      );
    }
  }
}
