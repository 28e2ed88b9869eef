import { SiltError } from '../errors.js';
import type { ErrorCode } from '../errors.js';
import * as types from '../protocol/types.js';
import type { DataType, DecimalType } from '../protocol/types.js';
import { describe } from './describe.js';
import { convertLiteral, isExactLiteral, literalPrecision } from './exact-numbers.js';
import { literal } from './expression.js';
import type { Cast, Expression } from './expression.js';

const NUMERIC_ORDER = ['byte', 'short', 'integer', 'long', 'float', 'double'];
const DATETIME_ORDER = ['date', 'timestamp_ntz', 'timestamp'];
const INTEGER_DIGITS: Partial<Record<DataType['kind'], number>> = {
  byte: 3,
  short: 5,
  integer: 10,
  long: 20,
};

/** The decimal type that holds every value of an integral or decimal type. */
export function asDecimal(type: DataType): DecimalType {
  return type.kind === 'decimal' ? type : types.decimal(INTEGER_DIGITS[type.kind] ?? 10, 0);
}

function widerDecimal(left: DecimalType, right: DecimalType): DecimalType {
  const whole = Math.max(left.precision - left.scale, right.precision - right.scale);
  const scale = Math.min(Math.max(left.scale, right.scale), types.MAX_PRECISION - whole);
  return types.decimal(whole + scale, scale);
}

function widerNumeric(left: DataType, right: DataType): DataType {
  if (types.isFloating(left) || types.isFloating(right)) return types.DOUBLE;
  if (left.kind === 'decimal' || right.kind === 'decimal')
    return widerDecimal(asDecimal(left), asDecimal(right));
  return NUMERIC_ORDER.indexOf(left.kind) > NUMERIC_ORDER.indexOf(right.kind) ? left : right;
}

function promoteString(other: DataType): DataType | undefined {
  if (types.isIntegral(other)) return types.LONG;
  if (types.isNumeric(other)) return types.DOUBLE;
  return types.isNested(other) || types.isInterval(other) || other.kind === 'variant'
    ? undefined
    : other;
}

function widerNested(left: DataType, right: DataType): DataType | undefined {
  if (left.kind === 'array' && right.kind === 'array') {
    const element = widerType(left.element, right.element);
    return element && types.arrayOf(element);
  }
  if (left.kind === 'map' && right.kind === 'map') {
    const [key, value] = [widerType(left.key, right.key), widerType(left.value, right.value)];
    return key && value && types.mapOf(key, value);
  }
  if (
    left.kind !== 'struct' ||
    right.kind !== 'struct' ||
    left.fields.length !== right.fields.length
  )
    return undefined;
  const fields = left.fields.map(({ name, type }, index) => {
    const other = right.fields[index]!;
    const wider = types.sameName(name, other.name) ? widerType(type, other.type) : undefined;
    return wider && types.field(name, wider);
  });
  return fields.every((member) => member !== undefined) ? types.structOf(fields) : undefined;
}

/** Spark's least common type in ANSI mode. */
export function widerType(left: DataType, right: DataType): DataType | undefined {
  if (right.kind === 'void' || types.sameType(left, right)) return withoutLimits(left);
  if (left.kind === 'void') return withoutLimits(right);
  if (left.kind === 'string') return promoteString(withoutLimits(right));
  if (right.kind === 'string') return promoteString(left);
  if (types.isNumeric(left) && types.isNumeric(right)) return widerNumeric(left, right);
  if (types.isDatetime(left) && types.isDatetime(right)) {
    return DATETIME_ORDER.indexOf(left.kind) > DATETIME_ORDER.indexOf(right.kind) ? left : right;
  }
  if (types.isInterval(left) && types.isInterval(right) && left.kind === right.kind) {
    const units = types.INTERVAL_UNITS.filter((unit) =>
      [left.from, left.to, right.from, right.to].includes(unit),
    );
    return types.interval(units[0]!, units.at(-1));
  }
  return widerNested(left, right);
}

export function commonType(candidates: readonly DataType[], what: string): DataType {
  return candidates.reduce((left, right) => {
    const wider = widerType(left, right);
    if (wider) return wider;
    throw new SiltError(
      'DATATYPE_MISMATCH.DATA_DIFF_TYPES',
      `${what} mixes ${types.typeName(left)} and ${types.typeName(right)}. Cast them to one type.`,
    );
  }, types.VOID);
}

/** The type in which a binary operator compares or combines two values. */
export function operandType(operator: string, left: Expression, right: Expression): DataType {
  const beside = (operand: Expression, other: Expression): DataType =>
    (other.type.kind === 'decimal' && literalPrecision(operand)) || operand.type;
  const type = widerType(beside(left, right), beside(right, left));
  if (type) return type;
  throw new SiltError(
    'DATATYPE_MISMATCH.BINARY_OP_DIFF_TYPES',
    `${operator} cannot take ${types.typeName(left.type)} and ${types.typeName(right.type)}, as in ${describe(left)} and ${describe(right)}. Cast them to one type.`,
  );
}

function childrenCast(from: DataType, to: DataType): boolean {
  const [sources, targets] = [types.childTypes(from), types.childTypes(to)];
  return (
    from.kind === to.kind &&
    sources.length === targets.length &&
    sources.every((source, index) => canCast(source, targets[index]!))
  );
}

/** Whether Spark allows an explicit CAST in ANSI mode. */
export function canCast(from: DataType, to: DataType): boolean {
  if (from.kind === 'void' || to.kind === 'string' || from.kind === 'variant') return true;
  if (to.kind === 'variant')
    return !types.containsType(
      from,
      (type) => type.kind === 'struct' || type.kind === 'map' || types.isInterval(type),
    );
  if (types.isNested(from) || types.isNested(to)) return childrenCast(from, to);
  if (from.kind === 'string' || from.kind === to.kind) return to.kind !== 'void';
  const either = (a: (type: DataType) => boolean, b: (type: DataType) => boolean): boolean =>
    (a(from) && b(to)) || (b(from) && a(to));
  return (
    either(
      types.isNumeric,
      (type) => types.isNumeric(type) || type.kind === 'boolean' || type.kind === 'timestamp',
    ) ||
    either(types.isDatetime, types.isDatetime) ||
    either(types.isInterval, (type) => types.isIntegral(type) || type.kind === 'decimal')
  );
}

/** Casts with no check, for a conversion already known to be allowed. */
export function castTo(
  operand: Expression,
  type: DataType,
  mode: Cast['mode'] = 'implicit',
): Expression {
  if (types.sameType(operand.type, type)) return operand;
  if (operand.kind === 'literal' && operand.value === null) return literal(null, type);
  return (
    (isExactLiteral(operand) && convertLiteral(operand, type)) || {
      kind: 'cast',
      operand,
      type,
      mode,
    }
  );
}

/** Only a column is CHAR(n) or VARCHAR(n). A computed value is a STRING. */
function withoutLimits(type: DataType): DataType {
  if (type.kind === 'array') return { ...type, element: withoutLimits(type.element) };
  if (type.kind === 'map')
    return { ...type, key: withoutLimits(type.key), value: withoutLimits(type.value) };
  if (type.kind === 'struct')
    return {
      ...type,
      fields: type.fields.map((member) => ({ ...member, type: withoutLimits(member.type) })),
    };
  return type.kind === 'string' ? types.STRING : type;
}

/** Spark's class tells whether a function, or its lenient mode, would do the conversion. */
function castRefusal(from: DataType, to: DataType): ErrorCode {
  const joins = (kind: DataType['kind'], other: (type: DataType) => boolean): boolean =>
    (from.kind === kind && other(to)) || (to.kind === kind && other(from));
  if (joins('date', types.isNumeric)) return 'DATATYPE_MISMATCH.CAST_WITH_FUNC_SUGGESTION';
  const isLenient =
    joins('timestamp', ({ kind }) => kind === 'boolean') ||
    (from.kind === 'date' && to.kind === 'boolean') ||
    (types.isIntegral(from) && to.kind === 'binary');
  return isLenient
    ? 'DATATYPE_MISMATCH.CAST_WITH_CONF_SUGGESTION'
    : 'DATATYPE_MISMATCH.CAST_WITHOUT_SUGGESTION';
}

export function explicitCast(
  operand: Expression,
  type: DataType,
  mode: Cast['mode'] = 'ansi',
): Expression {
  if (canCast(operand.type, type))
    return { kind: 'cast', operand, type: withoutLimits(type), mode };
  throw new SiltError(
    castRefusal(operand.type, type),
    `${describe(operand)} cannot be cast from ${types.typeName(operand.type)} to ${types.typeName(type)}.`,
  );
}

/** Casts all to their common type. */
export function unify(expressions: readonly Expression[], what: string): Expression[] {
  const type = commonType(
    expressions.map((expression) => expression.type),
    what,
  );
  return expressions.map((expression) => castTo(expression, type));
}

export function asCondition(expression: Expression, clause: string): Expression {
  if (['boolean', 'void'].includes(expression.type.kind)) return castTo(expression, types.BOOLEAN);
  throw new SiltError(
    clause === 'ON' ? 'JOIN_CONDITION_IS_NOT_BOOLEAN_TYPE' : 'DATATYPE_MISMATCH.FILTER_NOT_BOOLEAN',
    `${clause} needs a boolean, but ${describe(expression)} is ${types.typeName(expression.type)}.`,
  );
}
