import { isDatetime, isInterval } from '../../protocol/types.js';
import type { DataType } from '../../protocol/types.js';
import type { Expression, SortKey, WindowSpecification } from '../../sql/expression.js';
import type { FrameBound } from '../../sql/syntax.js';
import { orderingKey } from '../functions/toolkit/ordering.js';
import { expressionSql } from './expressions.js';
import type { EmitContext } from './expressions.js';
import { toWallClock } from './time-zone.js';

function directed(sql: string, { descending, nullsFirst }: SortKey): string {
  return `${sql} ${descending ? 'DESC' : 'ASC'} NULLS ${nullsFirst ? 'FIRST' : 'LAST'}`;
}

export function sortKeysSql(keys: readonly SortKey[], context: EmitContext): string {
  return keys
    .map((key) =>
      directed(orderingKey(expressionSql(key.expression, context), key.expression.type), key),
    )
    .join(', ');
}

/** Days and months are measured on the session's calendar, and shorter spans on the time line. */
function measuredKeySql(key: SortKey, offsets: readonly DataType[], context: EmitContext): string {
  const onCalendar = offsets.some(
    (type) => isInterval(type) && (type.kind === 'yearMonthInterval' || type.from === 'day'),
  );
  return directed(
    toWallClock(expressionSql(key.expression, context), onCalendar ? context.timeZone : 'UTC'),
    key,
  );
}

export function windowSql(
  { partitionBy, orderBy, frame }: WindowSpecification,
  context: EmitContext,
): string {
  const [key] = orderBy;
  const measuresTime =
    frame?.unit === 'range' && key !== undefined && isDatetime(key.expression.type);
  const offsetSql = (offset: Expression): string => {
    const sql = expressionSql(offset, context);
    if (!measuresTime || !isInterval(offset.type)) return sql;
    return `${offset.type.kind === 'yearMonthInterval' ? 'to_months' : 'to_microseconds'}(${sql})`;
  };
  const boundSql = ({ direction, offset }: FrameBound<Expression>): string =>
    direction === 'current'
      ? 'CURRENT ROW'
      : `${offset ? offsetSql(offset) : 'UNBOUNDED'} ${direction}`;
  const offsets = [frame?.start.offset?.type, frame?.end.offset?.type].filter(
    (type) => type !== undefined,
  );
  const keys =
    measuresTime && key.expression.type.kind === 'timestamp' && offsets.length > 0
      ? measuredKeySql(key, offsets, context)
      : sortKeysSql(orderBy, context);
  const clauses = [
    partitionBy.length > 0 &&
      `PARTITION BY ${partitionBy.map((each) => expressionSql(each, context)).join(', ')}`,
    keys && `ORDER BY ${keys}`,
    frame && `${frame.unit} BETWEEN ${boundSql(frame.start)} AND ${boundSql(frame.end)}`,
  ];
  return clauses.filter(Boolean).join(' ');
}
