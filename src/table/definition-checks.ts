import { SiltError } from '../errors.js';
import {
  allFields,
  needsColumnMapping,
  DEFAULT_KEY,
  GENERATION_KEY,
  identityOf,
  metadataText,
} from '../protocol/columns.js';
import { supportsFeature } from '../protocol/features.js';
import { property } from '../protocol/properties.js';
import { parseColumnList } from '../protocol/statistics.js';
import type { TableDefinition } from '../protocol/table-definition.js';
import { canWiden } from '../protocol/type-widening.js';
import {
  childTypes,
  containsType,
  findField,
  isInterval,
  isNested,
  repeatedName,
  sameType,
  typeName,
} from '../protocol/types.js';
import type { DataType, Field } from '../protocol/types.js';
import { describe, describeName } from '../sql/describe.js';
import { attributesFor, attributesIn, isRowFunction, someNode } from '../sql/expression.js';
import type { Expression } from '../sql/expression.js';
import { named, ONE_ROW, project } from '../sql/plan.js';
import { defaultOf } from './assignment.js';
import { requirePath } from './columns.js';
import type { OperationContext } from './context.js';
import { constraintRules } from './rules.js';
import { resolveStored } from './stored-expressions.js';

const CHANGE_FEED_COLUMNS = ['_change_type', '_commit_version', '_commit_timestamp'];
const SESSION_FUNCTION = /^(current_\w+|now|getdate|curdate|localtimestamp|user|session_user)$/;

function checkNames(table: TableDefinition): void {
  const { schema } = table;
  const fields = allFields(schema);
  containsType(schema, (type) => {
    const repeated =
      type.kind === 'struct' ? repeatedName(type.fields.map(({ name }) => name)) : undefined;
    if (repeated === undefined) return false;
    throw new SiltError(
      'COLUMN_ALREADY_EXISTS',
      `There is already a column named ${repeated}. Names ignore case; choose another.`,
    );
  });
  if (fields.some(({ name }) => name === ''))
    throw new SiltError(
      'DELTA_INVALID_CHARACTERS_IN_COLUMN_NAMES',
      'A column name cannot be empty.',
    );
  const odd = table.columnMapping === 'none' && fields.find(needsColumnMapping);
  if (odd)
    throw new SiltError(
      'DELTA_INVALID_CHARACTERS_IN_COLUMN_NAMES',
      `The column name ${describeName([odd.name])} has a space or one of ,;{}()=, which needs column mapping. Rename it, or set the table property 'delta.columnMapping.mode' to 'name'.`,
    );
  const reserved =
    property(table.metadata, 'delta.enableChangeDataFeed') &&
    CHANGE_FEED_COLUMNS.find((name) => findField(schema.fields, name));
  if (reserved)
    throw new SiltError(
      'DELTA_TABLE_ALREADY_CONTAINS_CDC_COLUMNS',
      `A table with a change data feed cannot have a column named ${reserved}. Rename the column.`,
    );
}

function checkTypes({ schema, dataFields, partitionFields }: TableDefinition): void {
  for (const { name, type } of schema.fields) {
    if (
      containsType(
        type,
        (inner) => isInterval(inner) || (inner.kind === 'struct' && inner.fields.length === 0),
      )
    )
      throw new SiltError(
        'DELTA_UNSUPPORTED_DATA_TYPES',
        `The column ${name} is ${typeName(type)}, but Delta tables hold no intervals or empty structs. Cast it to another type.`,
      );
  }
  const repeated = repeatedName(partitionFields.map(({ name }) => name));
  if (repeated !== undefined)
    throw new SiltError(
      'COLUMN_ALREADY_EXISTS',
      `The partition column ${repeated} is given twice.`,
    );
  const unfit = partitionFields.find(
    ({ type }) => isNested(type) || type.kind === 'variant' || type.kind === 'void',
  );
  if (unfit)
    throw new SiltError(
      'DELTA_INVALID_PARTITION_COLUMN_TYPE',
      `${unfit.name} is ${typeName(unfit.type)}, and cannot be a partition column. Partition by a number, string, date or the like.`,
    );
  if (dataFields.length === 0 && partitionFields.length > 0)
    throw new SiltError(
      'DELTA_CANNOT_USE_ALL_COLUMNS_FOR_PARTITION',
      `Partitioning by ${partitionFields.map(({ name }) => name).join(', ')} leaves no column for the files to hold. Leave one out.`,
    );
}

function checkProperties({ metadata, schema, partitionFields }: TableDefinition): void {
  for (const path of parseColumnList(property(metadata, 'delta.dataSkippingStatsColumns') ?? '')) {
    if (partitionFields.includes(requirePath(schema, path)[0]!))
      throw new SiltError(
        'DELTA_COLUMN_DATA_SKIPPING_NOT_SUPPORTED_PARTITIONED_COLUMN',
        `${describeName(path)} is a partition column, which needs no statistics. Leave it out of delta.dataSkippingStatsColumns.`,
      );
  }
  if (
    property(metadata, 'delta.enableRowTracking') &&
    property(metadata, 'delta.rowTrackingSuspended')
  )
    throw new SiltError(
      'DELTA_ROW_TRACKING_ILLEGAL_PROPERTY_COMBINATION',
      'delta.enableRowTracking and delta.rowTrackingSuspended cannot both be true.',
    );
}

function checkRepeatable(expression: Expression, what: string, code: Uppercase<string>): void {
  if (isRowFunction(expression)) return;
  throw new SiltError(
    code,
    `${what} must depend on the row alone: it cannot hold a subquery or a random value.`,
  );
}

function readsSession(node: Expression): boolean {
  return node.kind === 'call' && SESSION_FUNCTION.test(node.name);
}

async function checkGenerated(
  context: OperationContext,
  { fields }: TableDefinition['schema'],
  field: Field,
  text: string,
): Promise<void> {
  const columns = attributesFor(fields);
  const what = `The expression of ${field.name}`;
  const formula = await resolveStored(context, text, columns, what);
  checkRepeatable(formula, what, 'DELTA_NON_DETERMINISTIC_EXPRESSION_IN_GENERATED_COLUMN');
  if (someNode(formula, readsSession))
    throw new SiltError(
      'DELTA_UNSUPPORTED_EXPRESSION_GENERATED_COLUMN',
      `${what}, ${text}, would change from one statement to the next. Use a DEFAULT for that.`,
    );
  const derived = attributesIn(formula)
    .map((attribute) => fields[columns.indexOf(attribute)]!)
    .find((input) => GENERATION_KEY in input.metadata || identityOf(input));
  if (derived)
    throw new SiltError(
      'DELTA_INVALID_GENERATED_COLUMN_REFERENCES',
      `${what} reads ${derived.name}, which is itself generated. Use only plain columns.`,
    );
  if (!sameType(formula.type, field.type) && !canWiden(formula.type, field.type))
    throw new SiltError(
      'DELTA_GENERATED_COLUMNS_EXPR_TYPE_MISMATCH',
      `${what} is ${typeName(formula.type)}, but the column is ${typeName(field.type)}. Add a CAST.`,
    );
}

async function checkDefault(
  context: OperationContext,
  table: TableDefinition,
  field: Field,
): Promise<void> {
  if (!supportsFeature(table.protocol, 'allowColumnDefaults'))
    throw new SiltError(
      'WRONG_COLUMN_DEFAULTS_FOR_DELTA_FEATURE_NOT_ENABLED',
      `The DEFAULT of ${field.name} needs a table feature that older writers lack. To accept that, set the table property 'delta.feature.allowColumnDefaults' to 'supported'.`,
    );
  const value = await defaultOf(context, field);
  if (someNode(value, ({ kind }) => kind === 'subquery'))
    throw new SiltError(
      'INVALID_DEFAULT_VALUE.SUBQUERY_EXPRESSION',
      `The default of ${field.name} cannot hold a subquery.`,
    );
  if (!isRowFunction(value))
    throw new SiltError(
      'INVALID_DEFAULT_VALUE.NON_DETERMINISTIC',
      `The default of ${field.name} must give the same value each time, which ${describe(value)} does not. Give the value in each INSERT.`,
    );
  // A default that does not fit its column fails here, and not at some later insert.
  await context.job.rows(project(ONE_ROW, [named(field.name, value)]));
}

function checkIdentity(table: TableDefinition, field: Field): void {
  if (field.type.kind !== 'long')
    throw new SiltError(
      'DELTA_IDENTITY_COLUMNS_UNSUPPORTED_DATA_TYPE',
      `The identity column ${field.name} is ${typeName(field.type)}, but must be BIGINT.`,
    );
  if (identityOf(field)!.step === 0n)
    throw new SiltError(
      'DELTA_IDENTITY_COLUMNS_ILLEGAL_STEP',
      `The identity column ${field.name} cannot have a step of 0.`,
    );
  if (table.partitionFields.includes(field))
    throw new SiltError(
      'DELTA_IDENTITY_COLUMNS_PARTITION_NOT_SUPPORTED',
      `The identity column ${field.name} cannot be a partition column.`,
    );
}

/** Refuses a definition that Delta does not allow, or that no write could obey. */
export async function checkDefinition(
  context: OperationContext,
  table: TableDefinition,
): Promise<void> {
  checkNames(table);
  checkTypes(table);
  checkProperties(table);
  for (const field of table.schema.fields) {
    const formula = metadataText(field, GENERATION_KEY);
    if (formula !== undefined) await checkGenerated(context, table.schema, field, formula);
    if (DEFAULT_KEY in field.metadata) await checkDefault(context, table, field);
    if (identityOf(field)) checkIdentity(table, field);
  }
  for (const { constraint, broken } of await constraintRules(
    context,
    table,
    attributesFor(table.schema.fields),
    ['fail', 'drop', 'count'],
  ))
    checkRepeatable(
      broken,
      `The constraint ${constraint.name}`,
      'DELTA_NON_DETERMINISTIC_EXPRESSION_IN_CHECK_CONSTRAINT',
    );
}

/** As in Spark, new columns cannot have NOT NULL inside an array or map. */
export function checkEnforceable(type: DataType): void {
  if (type.kind === 'struct') return childTypes(type).forEach(checkEnforceable);
  const required = allFields(type).find(({ nullable }) => !nullable);
  if (required)
    throw new SiltError(
      'DELTA_NESTED_NOT_NULL_CONSTRAINT',
      `The field ${required.name} is inside an array or map, so it cannot be NOT NULL. Use a CHECK constraint.`,
    );
}
