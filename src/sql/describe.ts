import {
  INTERVAL_UNIT_SIZE,
  intervalUnits,
  isInterval,
  isNested,
  typeName,
} from '../protocol/types.js';
import type { IntervalType, IntervalUnit } from '../protocol/types.js';
import type {
  Cast,
  Expression,
  Literal,
  SortKey,
  Subquery,
  WindowSpecification,
  WrittenCall,
} from './expression.js';
import { outerColumns } from './plan.js';
import type { FrameBound } from './syntax.js';
import { nameText } from './quote.js';

const INFIX = new Set('+ - * / % div = <=> < <= > >= & | ^ << >> >>> and or'.split(' '));

const CAST_FUNCTIONS = new Set(
  'boolean tinyint smallint int bigint float double decimal date timestamp binary string'.split(
    ' ',
  ),
);

/** The calls that Spark does not print as `name(arguments)`. */
const LAYOUTS = new Map(
  Object.entries<(args: string[]) => string>({
    '!=': ([left, right]) => `(NOT (${left} = ${right}))`,
    not: ([value]) => `(NOT ${value})`,
    negative: ([value]) => `(- ${value})`,
    positive: ([value]) => `(+ ${value})`,
    '~': ([value]) => `~${value}`,
    isnull: ([value]) => `(${value} IS NULL)`,
    isnotnull: ([value]) => `(${value} IS NOT NULL)`,
    in: ([value, ...list]) => `(${value} IN (${list.join(', ')}))`,
    like: ([text, pattern, escape = '\\']) =>
      `${text} LIKE ${pattern}${escape === '\\' ? '' : ` ESCAPE '${escape}'`}`,
    '[]': ([collection, key]) => `${collection}[${key}]`,
    if: (args) => `(IF(${args.join(', ')}))`,
    extract: ([part, source]) => `extract(${part} FROM ${source})`,
    trim: (args) => describeTrim('trim', 'BOTH', args),
    ltrim: (args) => describeTrim('ltrim', 'LEADING', args),
    rtrim: (args) => describeTrim('rtrim', 'TRAILING', args),
    case: (args) =>
      `CASE ${args.map((text, index) => `${index % 2 ? 'THEN' : index === args.length - 1 ? 'ELSE' : 'WHEN'} ${text}`).join(' ')} END`,
    rank: () => 'RANK()',
    dense_rank: () => 'DENSE_RANK()',
    percent_rank: () => 'PERCENT_RANK()',
    ...Object.fromEntries(
      ['first', 'last', 'first_value', 'last_value', 'any_value'].map((name) => [
        name,
        ([value]: string[]) => `${name}(${value})`,
      ]),
    ),
  }),
);

/** The values that Spark prints for arguments that were left out, by position. */
const DEFAULTS = new Map(
  Object.entries<readonly string[]>({
    sort_array: ['', 'true'],
    str_to_map: ['', ',', ':'],
    percentile: ['', '', '1'],
    percentile_approx: ['', '', '10000'],
    approx_percentile: ['', '', '10000'],
    listagg: ['', 'NULL'],
    string_agg: ['', 'NULL'],
    lag: ['', '1', 'NULL'],
    lead: ['', '1', 'NULL'],
  }),
);

const RANKING = new Set(['row_number', 'rank', 'dense_rank', 'percent_rank', 'ntile']);

/** What comes before each field of an interval's text but the first. */
export const INTERVAL_SEPARATORS: Partial<Record<IntervalUnit, string>> = {
  month: '-',
  hour: ' ',
  minute: ':',
  second: ':',
};

function describeTrim(name: string, side: string, [first, second]: string[]): string {
  return second === undefined ? `${name}(${first})` : `TRIM(${side} ${first} FROM ${second})`;
}

function describeInterval(count: bigint, type: IntervalType): string {
  let rest = count < 0 ? -count : count;
  const fields = intervalUnits(type).map((unit, index) => {
    const size = INTERVAL_UNIT_SIZE[unit];
    const digits = String(rest / size).padStart(size > 12n && unit !== 'day' ? 2 : 1, '0');
    rest %= size;
    return index > 0 ? INTERVAL_SEPARATORS[unit] + digits : digits;
  });
  const fraction = `.${String(rest).padStart(6, '0')}`.replace(/\.?0*$/, '');
  return `INTERVAL '${count < 0 ? '-' : ''}${fields.join('')}${fraction}' ${typeName(type).slice('interval '.length).toUpperCase()}`;
}

/** As Java prints it. */
function describeFloat(value: number, isSingle: boolean): string {
  const shortest = isSingle
    ? [6, 7, 8, 9]
        .map((digits) => Number(value.toPrecision(digits)))
        .find((each) => Math.fround(each) === value)
    : value;
  const number = shortest ?? value;
  const isPlain = number === 0 || (Math.abs(number) >= 1e-3 && Math.abs(number) < 1e7);
  return (isPlain ? String(number) : number.toExponential())
    .replace(/^(-?\d+)(e|$)/, '$1.0$2')
    .replace(/e\+?/, 'E');
}

function describeLiteral({ value, type }: Literal): string {
  if (value === null) return 'NULL';
  if (value instanceof Uint8Array) return `X'${Buffer.from(value).toString('hex').toUpperCase()}'`;
  if (isInterval(type)) return describeInterval(BigInt(value), type);
  return type.kind === 'double' || type.kind === 'float'
    ? describeFloat(Number(value), type.kind === 'float')
    : String(value);
}

function describeCast({ operand, type, mode }: Cast): string {
  const text = describe(operand);
  const name = typeName(type).toUpperCase();
  if (mode === 'literal')
    return `${name} '${type.kind !== 'date' && text.length === 10 ? `${text} 00:00:00` : text}'`;
  if (
    mode === 'implicit' ||
    isNested(type) ||
    (operand.kind === 'literal' && operand.value === null)
  )
    return text;
  return `${mode === 'try' ? 'TRY_CAST' : 'CAST'}(${text} AS ${name})`;
}

export function describeKeys(keys: readonly SortKey[]): string {
  return keys
    .map(
      (key) =>
        `${describe(key.expression)} ${key.descending ? 'DESC' : 'ASC'} NULLS ${key.nullsFirst ? 'FIRST' : 'LAST'}`,
    )
    .join(', ');
}

function describeBound({ direction, offset }: FrameBound<Expression>): string {
  return direction === 'current'
    ? 'CURRENT ROW'
    : `${offset ? describe(offset) : 'UNBOUNDED'} ${direction.toUpperCase()}`;
}

function describeFrame(
  name: string,
  args: readonly string[],
  { frame, orderBy }: WindowSpecification,
): string {
  if (frame)
    return `${frame.unit.toUpperCase()} BETWEEN ${describeBound(frame.start)} AND ${describeBound(frame.end)}`;
  if (name === 'lag' || name === 'lead') {
    const bound = `${name === 'lag' ? '-' : ''}${args[1]} FOLLOWING`;
    return `ROWS BETWEEN ${bound} AND ${bound}`;
  }
  if (orderBy.length === 0) return 'ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING';
  return `${RANKING.has(name) ? 'ROWS' : 'RANGE'} BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW`;
}

function describeCall({
  name,
  written,
  label,
  distinct,
  withinGroup,
  filter,
  over,
}: WrittenCall): string {
  const args = [...written.map(describe), ...(DEFAULTS.get(name)?.slice(written.length) ?? [])];
  if (CAST_FUNCTIONS.has(name)) return args[0]!;
  if (INFIX.has(name) && !label)
    return args.reduce(
      (left, right) => `(${left} ${name === 'div' ? name : name.toUpperCase()} ${right})`,
    );
  let text =
    (label ?? LAYOUTS.get(name))?.(args) ??
    `${name}(${distinct ? 'DISTINCT ' : ''}${args.join(', ')})`;
  if (withinGroup) {
    const keys = describeKeys(withinGroup);
    text += ` WITHIN GROUP (ORDER BY ${name.startsWith('percentile_') ? keys.replace(/( ASC)? NULLS \w+$/, '') : keys})`;
  }
  if (filter) text += ` FILTER (WHERE ${describe(filter)})`;
  if (!over) return text;
  const clauses = [
    over.partitionBy.length > 0 && `PARTITION BY ${over.partitionBy.map(describe).join(', ')}`,
    over.orderBy.length > 0 && `ORDER BY ${describeKeys(over.orderBy)}`,
    describeFrame(name, args, over),
  ];
  return `${text} OVER (${clauses.filter(Boolean).join(' ')})`;
}

function describeSubquery({ use, operands, plan }: Subquery): string {
  const outer = [...new Set(outerColumns(plan).map(describe))].join(', ');
  if (use === 'in') return `(${operands.map(describe).join(', ')} IN (listquery(${outer})))`;
  return `${use === 'exists' ? 'exists' : 'scalarsubquery'}(${outer})`;
}

/** An expression as Spark prints it in a column's name. */
export function describe(expression: Expression): string {
  const { shown } = expression;
  if (shown !== undefined) return typeof shown === 'string' ? shown : describeCall(shown);
  switch (expression.kind) {
    case 'literal':
      return describeLiteral(expression);
    case 'column':
      return expression.attribute.isLambdaParameter
        ? 'namedlambdavariable()'
        : expression.attribute.name;
    case 'field':
      return `${describe(expression.operand)}.${expression.name}`;
    case 'call':
      return describeCall(expression);
    case 'lambda':
      return `lambdafunction(${describe(expression.body)}${', namedlambdavariable()'.repeat(expression.parameters.length)})`;
    case 'subquery':
      return describeSubquery(expression);
    case 'cast':
      return describeCast(expression);
  }
}

export function quoteName(name: string): string {
  return /^[a-z_]\w*$/i.test(name) ? name : nameText(name);
}

export function describeName(parts: readonly string[]): string {
  return parts.map(quoteName).join('.');
}
