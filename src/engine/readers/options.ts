import { SiltError } from '../../errors.js';
import type { Field } from '../../protocol/types.js';
import { parseWhole } from '../../sql/parser/parser.js';
import { parseSchemaText } from '../../sql/parser/types.js';
import { suggestion } from '../../sql/suggest.js';

export type FileFormat = 'csv' | 'json' | 'parquet';
export type DecimalMark = '.' | ',';

type Parse<T> = (text: string, refuse: (expected: string) => never) => T;

const FORMATS = new Map<string, FileFormat>([
  ['csv', 'csv'],
  ['tsv', 'csv'],
  ['json', 'json'],
  ['jsonl', 'json'],
  ['ndjson', 'json'],
  ['parquet', 'parquet'],
]);

/** The format that a word or a file extension names. */
export function formatNamed(word: string): FileFormat | undefined {
  return FORMATS.get(word.toLowerCase());
}

const text: Parse<string> = (value) => value;
const flag: Parse<boolean> = (value, refuse) =>
  /^(true|false)$/i.test(value) ? /^t/i.test(value) : refuse('true or false');
const count: Parse<number> = (value, refuse) =>
  /^\d{1,9}$/.test(value) ? Number(value) : refuse('a whole number');
const character: Parse<string> = (value, refuse) =>
  /^[ -~]?$/.test(value) ? value : refuse('one ASCII character');

const separator: Parse<string> = (value, refuse) => {
  if (/^(\\t|tab)$/i.test(value)) return '\t';
  return /^[^\r\n"]+$/.test(value) && Buffer.byteLength(value) <= 4
    ? value
    : refuse('from one to four characters');
};

const columns: Parse<readonly Field[]> = (value, refuse) => {
  const expected = "a list of columns, such as 'id BIGINT, name STRING'";
  try {
    const type = parseWhole(value, parseSchemaText);
    return type.kind === 'struct' ? type.fields : refuse(expected);
  } catch {
    return refuse(expected);
  }
};

const encoding: Parse<string> = (value, refuse) => {
  try {
    return new TextDecoder(value).encoding;
  } catch {
    return refuse('an encoding such as utf-8, utf-16 or windows-1252');
  }
};

const PARSERS = {
  format: ((value, refuse) =>
    formatNamed(value) ?? refuse('csv, tsv, json, jsonl or parquet')) as Parse<FileFormat>,
  schema: columns,
  schemaHints: columns,
  inferSchema: flag,
  header: flag,
  sep: separator,
  quote: character,
  escape: character,
  comment: character,
  skipRows: count,
  footerRows: count,
  encoding,
  nullValue: text,
  dateFormat: text,
  timestampFormat: text,
  decimalSeparator: ((value, refuse) =>
    value === '.' || value === ',' ? value : refuse("'.' or ','")) as Parse<DecimalMark>,
  ignoreLeadingWhiteSpace: flag,
  ignoreTrailingWhiteSpace: flag,
  pathGlobFilter: text,
  // Scripts set these to get what always happens here.
  multiLine: flag,
  mergeSchema: flag,
  recursiveFileLookup: flag,
  mode: ((value, refuse) =>
    /^failfast$/i.test(value)
      ? value
      : refuse('FAILFAST, as a bad row is never dropped or nulled')) as Parse<string>,
  schemaEvolutionMode: ((value, refuse) =>
    /^none$/i.test(value) ? value : refuse('none')) as Parse<string>,
};

type OptionName = keyof typeof PARSERS;

/** How to read files. What is left out is worked out from them. */
export type ReadOptions = { readonly [K in OptionName]?: ReturnType<(typeof PARSERS)[K]> };

const NAMES = new Map<string, OptionName>([
  ...(Object.keys(PARSERS) as OptionName[]).map((name) => [name.toLowerCase(), name] as const),
  ['delimiter', 'sep'],
  ['charset', 'encoding'],
  ['infercolumntypes', 'inferSchema'],
  ['filenamepattern', 'pathGlobFilter'],
]);

/** Options under Databricks's names, in any letter case. */
export function parseReadOptions(written: Readonly<Record<string, string>>): ReadOptions {
  const entries = Object.entries(written).map(([key, value]) => {
    const name = NAMES.get(key.toLowerCase());
    if (!name)
      throw new SiltError(
        'INVALID_OPTIONS',
        `${key} is not an option for reading files.${suggestion(key, Object.keys(PARSERS))}`,
      );
    const refuse = (expected: string): never => {
      throw new SiltError(
        'INVALID_OPTIONS',
        `'${value}' does not suit the option ${name}, which must be ${expected}.`,
      );
    };
    return [name, PARSERS[name](value, refuse)];
  });
  return Object.fromEntries(entries) as ReadOptions;
}
