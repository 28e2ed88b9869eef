// Datetime patterns that differ from row to row, and so are read by the engine. They take the common fields.
import { STRING } from '../../../protocol/types.js';
import { UNSUPPORTED } from '../../emit/fragments.js';
import { quoteString, raiseAbout } from '../../emit/quote.js';
import { filterList, joinList, mapList, once, share, unlessNull } from '../../emit/variables.js';
import { formatDatetime } from './format.js';
import { readerFor, wallClockSql } from './parse.js';
import type { Parts, Reader } from './parse.js';

const PARSED = 'yyyy yy MMMM MMM MM M dd d HH H hh h a mm ss SSS SSSSSS'.split(' ');
const WRITTEN = [...PARSED, 'E', 'EEE', 'EEEE', 'Q', 'XXX', 'Z'];

/** The groups that a replacement can name. */
const GROUPS = [1, 2, 3, 4, 5, 6, 7, 8, 9];

function readers(): (Reader & { field: string })[] {
  return PARSED.map((field) => ({ field, ...readerFor(field[0]!, field.length)! }));
}

function refusal(pattern: string): string {
  return raiseAbout(
    UNSUPPORTED,
    "The datetime pattern '",
    pattern,
    "' is supported only as a literal, not from a column.",
    STRING,
  );
}

function piecesOf(pattern: string): string {
  const runs = new Set(WRITTEN.map((field) => `${field[0]}+`));
  return `regexp_extract_all(${pattern}, ${quoteString(`(?:'[^']*')+|${[...runs].join('|')}|(?s:.)`)})`;
}

/** Joins the pattern's pieces, each field replaced by its SQL and each plain text passed through `plain`. */
function translated(
  pattern: string,
  fields: readonly (readonly [string, string])[],
  plain: string,
): string {
  const cases = fields.map(([field, sql]) => `WHEN '${field}' THEN ${sql}`).join(' ');
  return joinList(
    mapList(piecesOf(pattern), (piece) => {
      const isPlain = `regexp_full_match(${piece}, ${quoteString(String.raw`'[^'\d]+'|[^a-zA-Z\d'[\]{}#]`)})`;
      return `CASE ${piece} ${cases} ELSE CASE WHEN ${isPlain} THEN ${plain}(trim(${piece}, '''')) ELSE ${refusal(pattern)} END END`;
    }),
  );
}

export function formatByColumn(instantSql: string, patternSql: string, timeZone: string): string {
  return share([instantSql, patternSql], (instant, pattern) =>
    unlessNull(
      [instant, pattern],
      translated(
        pattern,
        WRITTEN.map((field) => [field, formatDatetime(instant, field, timeZone)]),
        '',
      ),
    ),
  );
}

/** Whether a pattern gives a part twice, or runs a field of no fixed width into another. */
function isDoubtful(pattern: string, fields: string): string {
  const widths = joinList(
    mapList(
      piecesOf(pattern),
      (piece) =>
        `CASE WHEN regexp_full_match(${piece}, '[MdHh]|S+') THEN 'o' WHEN list_contains(${fields}, ${piece}) THEN 'f' ELSE ' ' END`,
    ),
  );
  const letters = mapList(fields, (field) => `replace(${field}[1], 'h', 'H')`);
  return `regexp_matches(${widths}, 'o[of]|fo') OR list_unique(${letters}) < len(${fields}) OR list_contains(${fields}, 'a') AND NOT list_has_any(${fields}, ['h', 'hh'])`;
}

function partsOf(fields: string, values: string): Parts {
  const read = (wanted: string): string =>
    `coalesce(${readers()
      .filter(({ part }) => part === wanted)
      .map((reader) => reader.value(`${values}[list_position(${fields}, '${reader.field}')]`))
      .join(', ')})`;
  return (part) => {
    if (part === 'dayOfYear' || part === 'afternoon') return undefined;
    return part === 'hour'
      ? `coalesce(${read(part)}, ${read('halfDayHour')} + 12 * coalesce(${read('afternoon')}, 0))`
      : read(part);
  };
}

/** The wall-clock time that a text gives, or NULL. Both arguments are repeated. */
export function parseByColumn(text: string, pattern: string): string {
  const body = translated(
    pattern,
    readers().map((reader) => [reader.field, `'(${reader.pattern})'`]),
    'regexp_escape',
  );
  // The empty groups let one replacement serve any number of fields.
  const regex = `'(?i)^' || ${body} || '${'()'.repeat(GROUPS.length)}$'`;
  const fieldList = filterList(
    piecesOf(pattern),
    (piece) => `regexp_matches(${piece}, '^[a-zA-Z]')`,
  );
  return share([regex, fieldList], (whole, fields) => {
    const found = `regexp_replace(${text}, ${whole}, '${GROUPS.map((group) => `\\${group}`).join('|')}')`;
    const checked = `CASE WHEN ${isDoubtful(pattern, fields)} THEN ${refusal(pattern)} WHEN regexp_matches(${text}, ${whole}) THEN ${found} END`;
    return once(`string_split(${checked}, '|')`, (values) =>
      unlessNull([values, pattern], wallClockSql(partsOf(fields, values))),
    );
  });
}
