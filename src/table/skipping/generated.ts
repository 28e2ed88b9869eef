import { zoneMargin } from '../../engine/file-tests.js';
import type { Side } from '../../engine/file-tests.js';
import { allOf, call, FUNCTIONS } from '../../engine/functions/registry.js';
import { SiltError } from '../../errors.js';
import { isDatetime, isFloating, LONG, sameType } from '../../protocol/types.js';
import { resolveExpression } from '../../sql/analyzer/expressions.js';
import { columnsOf, Scope } from '../../sql/analyzer/scope.js';
import { castTo } from '../../sql/coercion.js';
import {
  attributesIn,
  column,
  isRowFunction,
  longLiteral,
  stringLiteral,
  substitute,
} from '../../sql/expression.js';
import type { Attribute, Expression } from '../../sql/expression.js';
import { parseExpression } from '../../sql/parser/expressions.js';
import { parseWhole } from '../../sql/parser/parser.js';
import type { RowAttributes } from '../read-files.js';
import { monotoneCore, variableArgument } from './monotone.js';

/** A value that is fixed in each file, and that every row of the file gives through `definition`. */
interface Generated {
  readonly partition: Expression;
  readonly definition: Expression;
  readonly source: Attribute;
}

const CALENDAR_PARTS = [['year'], ['month'], ['day', 'dayofmonth'], ['hour']];
const SORTABLE_PATTERN = /^yyyy(\W?MM(\W?dd(\W?HH)?)?)?$/;
const WIDEST_ZONE_OFFSET_HOURS = 14;

function resolved(text: string, columns: readonly Attribute[]): Expression | undefined {
  const session = { timeZone: 'UTC', now: 0, catalog: '', schema: '' };
  const context = {
    functions: FUNCTIONS,
    session,
    relations: new Map(),
    commonTables: new Map(),
    windows: new Map(),
  };
  try {
    return resolveExpression(
      context,
      parseWhole(text, parseExpression),
      new Scope(columnsOf(columns)),
    );
  } catch (error) {
    // An expression that only its writer understands costs some skipping, and nothing else.
    if (error instanceof SiltError) return undefined;
    throw error;
  }
}

function generatedPartitions({ table, columns }: RowAttributes): Generated[] {
  return table.partitionFields.flatMap((field) => {
    const text = field.metadata['delta.generationExpression'];
    const definition = typeof text === 'string' ? resolved(text, columns) : undefined;
    if (!definition || !isRowFunction(definition) || !sameType(definition.type, field.type))
      return [];
    const [source, ...others] = new Set(attributesIn(definition));
    return source && others.length === 0
      ? [{ partition: column(columns[table.schema.fields.indexOf(field)]!), definition, source }]
      : [];
  });
}

/** Whether a definition calls one of these functions straight on its date or time column. */
function callsOnSource({ definition, source }: Generated, names: readonly string[]): boolean {
  if (definition.kind !== 'call' || !names.includes(definition.name) || !isDatetime(source.type))
    return false;
  const operand = variableArgument(definition);
  return operand !== undefined && monotoneCore(operand).kind === 'column';
}

/** Year, month, day and hour keep order only together, as one number. */
function combinedCalendarParts(generated: readonly Generated[]): Generated[] {
  const parts: Generated[] = [];
  for (const names of CALENDAR_PARTS) {
    const part = generated.find((each) => callsOnSource(each, names));
    if (!part) break;
    parts.push(part);
  }
  if (parts.length < 2) return [];
  const combined = (member: 'partition' | 'definition'): Expression =>
    parts
      .map((part) => castTo(part[member], LONG))
      .reduce((high, low) => call('+', call('*', high, longLiteral(100)), low));
  return [
    {
      partition: combined('partition'),
      definition: combined('definition'),
      source: parts[0]!.source,
    },
  ];
}

function isSortableFormat(generated: Generated): boolean {
  const pattern =
    generated.definition.kind === 'call' ? generated.definition.written[1] : undefined;
  return (
    callsOnSource(generated, ['date_format']) &&
    pattern?.kind === 'literal' &&
    SORTABLE_PATTERN.test(String(pattern.value))
  );
}

function at({ definition, source }: Generated, value: Expression): Expression {
  return substitute(definition, new Map([[source.id, value]]));
}

function orderTest(generated: Generated, side: Side, limit: Expression): Expression {
  // The writer's zone, which decided the partition, is not on record.
  const value = at(
    generated,
    limit.type.kind === 'timestamp' ? zoneMargin(limit, side, WIDEST_ZONE_OFFSET_HOURS) : limit,
  );
  const test = call(side === 'low' ? '>=' : '<=', generated.partition, value);
  if (!isSortableFormat(generated)) return test;
  // A year that needs a sign does not sort as text.
  return call(
    'or',
    test,
    ...[generated.partition, value].map((text) => call('<', text, stringLiteral('0'))),
  );
}

/** Tells from a generated partition column what its source column may hold. */
export class GeneratedPartitions {
  private readonly all: readonly Generated[];

  constructor(attributes: RowAttributes) {
    this.all = generatedPartitions(attributes);
  }

  /** False for a file in which `source operator value` cannot hold. */
  test(source: Attribute, operator: string, value: Expression): Expression | undefined {
    const own = this.all.filter((each) => each.source.id === source.id);
    if (own.length === 0 || operator === '!=' || isFloating(source.type)) return undefined;
    if (operator === '=' && source.type.kind !== 'timestamp')
      return allOf(own.map((each) => call('=', each.partition, at(each, value))));
    const ordered = [
      ...own.filter(
        (each) => monotoneCore(each.definition).kind === 'column' || isSortableFormat(each),
      ),
      ...combinedCalendarParts(own),
    ];
    const sides: Side[] =
      operator === '=' ? ['low', 'high'] : [operator.startsWith('>') ? 'low' : 'high'];
    return allOf(ordered.flatMap((each) => sides.map((side) => orderTest(each, side, value))));
  }
}
