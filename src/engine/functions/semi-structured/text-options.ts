// What the functions that read and write JSON and CSV share: schemas, options and time formats.
import { SiltError } from '../../../errors.js';
import { parseSchema } from '../../../protocol/schema.js';
import {
  childTypes,
  containsType,
  DATE,
  STRING,
  TIMESTAMP,
  TIMESTAMP_NTZ,
} from '../../../protocol/types.js';
import type { DataType } from '../../../protocol/types.js';
import { castTo } from '../../../sql/coercion.js';
import { describe } from '../../../sql/describe.js';
import { literal, stringLiteral } from '../../../sql/expression.js';
import type { Expression, Lambda } from '../../../sql/expression.js';
import type { CallSite, FormContext } from '../../../sql/function.js';
import { Parser } from '../../../sql/parser/parser.js';
import { parseSchemaText } from '../../../sql/parser/types.js';
import { matches } from '../../emit/fragments.js';
import { once } from '../../emit/variables.js';
import { unsupported } from '../toolkit/errors.js';
import { unaryLambda } from '../toolkit/forms.js';
import type { CastContext } from '../toolkit/forms.js';

/** Values by the lower-case name of their option. */
export type Options = ReadonlyMap<string, string>;

const TIME_TYPES = [
  { type: DATE, option: 'dateformat', written: 'yyyy-MM-dd' },
  { type: TIMESTAMP, option: 'timestampformat', written: "yyyy-MM-dd'T'HH:mm:ss.SSSXXX" },
  { type: TIMESTAMP_NTZ, option: 'timestampntzformat', written: "yyyy-MM-dd'T'HH:mm:ss.SSS" },
];

/** Options that only restate Spark's defaults. */
const HARMLESS_OPTIONS = new Set([
  'allowsinglequotes=true',
  'allownonnumericnumbers=true',
  'mode=permissive',
  'multiline=false',
  'header=false',
  'pretty=false',
]);

export const TIME_OPTIONS = ['dateFormat', 'timestampFormat', 'timestampNTZFormat'];

/** A schema as PySpark's `schema.json()` prints it. */
function jsonSchema(text: string): DataType {
  try {
    return parseSchema(text);
  } catch (cause) {
    throw new SiltError(
      'INVALID_SCHEMA.PARSE_ERROR',
      `${text.slice(0, 200)} is not a schema in Spark's JSON form.`,
      { cause },
    );
  }
}

export function schemaArgument({ name, args }: CallSite, index: number): DataType {
  const schema = args[index]!;
  // A schema_of_ function keeps its result as its only argument.
  const text =
    schema.kind === 'call' && schema.name.startsWith('schema_of_') ? schema.args[0]! : schema;
  if (text.kind !== 'literal' || typeof text.value !== 'string')
    throw new SiltError(
      'INVALID_SCHEMA.NON_STRING_LITERAL',
      `The schema in ${name} must be a string literal, not ${describe(schema)}.`,
    );
  if (text.value.trimStart().startsWith('{')) return jsonSchema(text.value);
  const parser = new Parser(text.value);
  try {
    const type = parseSchemaText(parser);
    if (parser.peek().kind !== 'end') parser.fail('the end of the schema');
    return type;
  } catch (error) {
    // The offset is within the schema, not the script.
    if (error instanceof SiltError) error.offset = undefined;
    throw error;
  }
}

export function optionsArgument(
  { name, args }: CallSite,
  index: number,
  known: readonly string[],
): Options {
  const map = args[index];
  if (!map) return new Map();
  if (map.kind !== 'call' || map.name !== 'map')
    throw new SiltError(
      'INVALID_OPTIONS.NON_MAP_FUNCTION',
      `Write the options of ${name} as map('name', 'value').`,
    );
  const texts = map.written.map((part) => {
    if (part.kind === 'literal' && part.type.kind === 'string') return String(part.value);
    throw new SiltError(
      'INVALID_OPTIONS.NON_STRING_TYPE',
      `The options of ${name} must be string literals, not ${describe(part)}.`,
    );
  });
  const options = new Map<string, string>();
  for (let at = 0; at < texts.length; at += 2) {
    const option = texts[at]!.toLowerCase();
    if (HARMLESS_OPTIONS.has(`${option}=${texts[at + 1]!.toLowerCase()}`)) continue;
    if (!known.some((candidate) => candidate.toLowerCase() === option))
      throw unsupported(
        `${name} does not support the option ${texts[at]}. It takes ${known.join(', ') || 'none'}.`,
      );
    options.set(option, texts[at + 1]!);
  }
  return options;
}

function timesIn(schema: DataType): typeof TIME_TYPES {
  return TIME_TYPES.filter(({ type }) => containsType(schema, ({ kind }) => kind === type.kind));
}

/** Lambdas that print each kind of date and time in a schema. */
export function timeWriters(site: CallSite, schema: DataType, options: Options): Lambda[] {
  return timesIn(schema).map(({ type, option, written }) =>
    unaryLambda(type, (value) =>
      site.call('date_format', value, stringLiteral(options.get(option) ?? written)),
    ),
  );
}

/** Lambdas that parse each kind of date and time in a schema, giving NULL for bad text. */
export function timeReaders(site: CallSite, schema: DataType, options: Options): Lambda[] {
  return timesIn(schema).map(({ type, option }) => {
    const format = options.get(option);
    const readable = (text: Expression): Expression => {
      if (format) return site.call('try_to_timestamp', text, stringLiteral(format));
      if (type.kind !== 'timestamp_ntz') return text;
      // A cast drops a time zone, but here it makes the text unreadable.
      return site.call(
        'if',
        site.call('rlike', text, stringLiteral(':[\\d.]+\\s*[^\\d.:\\s]')),
        literal(null, STRING),
        text,
      );
    };
    return unaryLambda(STRING, (text) => castTo(readable(text), type, 'try'));
  });
}

export type TextContext = CastContext & {
  convertTime(sql: string, type: DataType): string;
};

/** For a binding whose arguments are one value, then its `timeWriters` or `timeReaders`. */
export function textContext(context: FormContext, schema: DataType): TextContext {
  const kinds = timesIn(schema).map(({ type }) => type.kind);
  return {
    ...context,
    convertTime: (sql, { kind }) => context.apply(1 + kinds.indexOf(kind), sql),
  };
}

/** A decimal may have commas between its digits, but no spaces around them. */
export function readDecimal(sql: string, type: DataType, context: TextContext): string {
  return once(
    `replace(${sql}, ',', '')`,
    (text) =>
      `CASE WHEN ${matches(text, /^\S+$/)} THEN ${context.cast(text, STRING, type, 'try')} END`,
  );
}

const MAX_DEPTH = 10;

/** For forms that nest a lambda for each level of a type, which doubles the time to plan them. */
export function checkDepth(name: string, type: DataType, depth = 0): void {
  if (depth > MAX_DEPTH)
    throw unsupported(
      `${name} takes types nested at most ${MAX_DEPTH} deep. Read the deeper parts as strings.`,
    );
  for (const child of childTypes(type)) checkDepth(name, child, depth + 1);
}
