import { typeName } from '../../protocol/types.js';
import { column, mapChildren, newAttribute } from '../../sql/expression.js';
import type { Attribute, Expression, Literal } from '../../sql/expression.js';
import { identityOf } from '../../sql/identity.js';
import type { Values } from '../../sql/plan.js';
import { expressionSql } from './expressions.js';
import type { EmitContext } from './expressions.js';
import { columnName, nativeCast, quoteString, stringList } from './quote.js';

// The engine parses each literal slowly. So a long column of constants travels as one list of texts,
// with one expression for each shape of cell (such as "an INT cast to DOUBLE") that reads them.

const MAX_PLAIN_ROWS = 20;
const MAX_SHAPES = 64;

/** The literal under a chain of casts, if text can carry it. */
function carried(cell: Expression): Literal | undefined {
  if (cell.kind === 'cast') return carried(cell.operand);
  if (cell.kind !== 'literal' || cell.value === null) return undefined;
  return typeof cell.value === 'object' || Object.is(cell.value, -0) ? undefined : cell;
}

function shapeOf(cell: Expression): string {
  return cell.kind === 'cast'
    ? `${cell.mode} ${typeName(cell.type)} ${shapeOf(cell.operand)}`
    : typeName(cell.type);
}

function shapeSql(cell: Expression, texts: string, context: EmitContext): string {
  const constant = carried(cell);
  if (!constant) return expressionSql(cell, context);
  const slot = newAttribute('text', constant.type);
  const withSlot = (node: Expression): Expression =>
    node === constant ? column(slot) : mapChildren(node, withSlot);
  const parameters = new Map([...context.parameters, [slot.id, nativeCast(texts, constant.type)]]);
  return expressionSql(withSlot(cell), { ...context, parameters });
}

/** The lists to unnest for one column, and the expression that makes its value from them. */
function packedColumn(
  attribute: Attribute,
  cells: readonly Expression[],
  context: EmitContext,
): { lists: string[]; value: string } {
  const name = columnName(attribute);
  const shapes = new Map<string, { index: number; example: Expression }>();
  const indexes: number[] = [];
  const texts: (string | null)[] = [];
  for (const cell of cells) {
    const constant = carried(cell);
    const key = constant
      ? shapeOf(cell)
      : `=${cell.kind === 'literal' && cell.value === null ? '' : identityOf(cell)}`;
    if (!shapes.has(key)) shapes.set(key, { index: shapes.size, example: cell });
    if (shapes.size > MAX_SHAPES)
      return {
        lists: [
          `unnest([${cells.map((each) => expressionSql(each, context)).join(', ')}]) AS ${name}`,
        ],
        value: name,
      };
    indexes.push(shapes.get(key)!.index);
    texts.push(constant ? String(constant.value).toWellFormed() : null);
  }
  const branches = [...shapes.values()].map(({ example }) =>
    shapeSql(example, `${name}_text`, context),
  );
  const lists = [`unnest(${stringList(texts)}) AS ${name}_text`];
  if (shapes.size === 1) return { lists, value: `${branches[0]} AS ${name}` };
  return {
    lists: [
      ...lists,
      `unnest(from_json(${quoteString(JSON.stringify(indexes))}, '["TINYINT"]')) AS ${name}_shape`,
    ],
    value: `CASE ${name}_shape ${branches.map((sql, index) => `WHEN ${index} THEN ${sql}`).join(' ')} END AS ${name}`,
  };
}

export function valuesSql({ rows, output }: Values, context: EmitContext): string {
  if (output.length === 0) return `SELECT NULL AS nothing FROM range(${rows.length})`;
  if (rows.length === 0)
    return `SELECT ${output.map((attribute) => `${nativeCast('NULL', attribute.type)} AS ${columnName(attribute)}`).join(', ')} LIMIT 0`;
  if (rows.length > MAX_PLAIN_ROWS) {
    const columns = output.map((attribute, index) =>
      packedColumn(
        attribute,
        rows.map((row) => row[index]!),
        context,
      ),
    );
    return `SELECT ${columns.map(({ value }) => value).join(', ')} FROM (SELECT ${columns.flatMap(({ lists }) => lists).join(', ')})`;
  }
  const tuples = rows.map(
    (row) => `(${row.map((value) => expressionSql(value, context)).join(', ')})`,
  );
  return `FROM (VALUES ${tuples.join(', ')}) AS rows_${output[0]!.id}(${output.map(columnName).join(', ')})`;
}
