import { hasCode, SiltError } from '../../errors.js';
import { isDatetime, isNumeric, STRING, typeName } from '../../protocol/types.js';
import type { DataType } from '../../protocol/types.js';
import { attributesFor } from '../../sql/expression.js';
import type { Plan } from '../../sql/plan.js';
import { columnName, nativeCast, raiseAbout } from '../emit/quote.js';
import { once } from '../emit/variables.js';
import type { Job } from '../job.js';
import { chooseReadings } from './infer.js';
import type { Choice } from './infer.js';
import type { ReadOptions } from './options.js';
import type { ReadRequest, TextColumn, TextSource } from './source.js';
import { isBlank, readText } from './spellings.js';
import type { Locale } from './spellings.js';
import { example, survey } from './survey.js';
import type { Example } from './survey.js';

type Choices = ReadonlyMap<TextColumn, Choice>;

const SAMPLED_ROWS = 4096;
const MISFIT = 'FAILED_READ_FILE.PARSE_VALUE';

/** Whether rows read on a guess may have failed only because of it. */
export function mayBeWrongGuess(error: unknown): boolean {
  return hasCode(error, MISFIT, 'EXECUTION_ERROR', 'INVALID_UTF8_STRING');
}

const storedType = (type: DataType): DataType => (type.kind === 'void' ? STRING : type);

/** A value of each column that its reading does not take. */
async function misfits(
  job: Job,
  source: TextSource,
  choices: Choices,
  locale: Locale,
): Promise<Map<TextColumn, Example>> {
  const checked = [...choices].filter(([, { type }]) => type.kind !== 'string');
  const examples = checked.map(([{ sql, isList }, choice]) => {
    const isMisfit = (text: string): string =>
      `CASE WHEN ${readText(text, choice, locale)} IS NULL THEN NOT ${isBlank(text)} END`;
    const text = isList ? `list_filter(${sql}, lambda item: ${isMisfit('item')})[1]` : sql;
    return `CAST(${example(isList ? `${text} IS NOT NULL` : once(sql, isMisfit), text)} AS VARCHAR)`;
  });
  // Even with nothing to check, this finds rows that cannot be split.
  const [found] = await job.query(
    `SELECT ${[...examples, 'count(*)'].join(', ')} FROM (${source.rows})`,
    examples.map(() => STRING),
  );
  return new Map(
    checked.flatMap(([column], index) =>
      found![index] ? [[column, JSON.parse(found![index] as string) as Example]] : [],
    ),
  );
}

function complaint({ type, doubt }: Choice): string {
  if (doubt && isNumeric(type))
    return "has a mark that could be for decimals or for thousands. Set the option decimalSeparator to '.' or ','.";
  if (doubt)
    return "could have the day or the month first. Say which in the option dateFormat, such as 'dd/MM/yyyy' or 'MM/dd/yyyy'.";
  const spelling = isDatetime(type)
    ? `give its pattern in the option ${type.kind === 'date' ? 'dateFormat' : 'timestampFormat'}, or `
    : '';
  return `does not fit the type ${typeName(type)}. Correct it, or ${spelling}give it in the option nullValue if it stands for no value.`;
}

async function refusal(
  { files }: TextSource,
  column: TextColumn,
  choice: Choice,
  { file, text }: Example,
): Promise<SiltError> {
  const line = (await column.locate(files[file]!, text))?.line;
  const place = `${line ? `on line ${line} of` : 'in'} ${files[file]!.label}`;
  return new SiltError(
    choice.doubt ? 'AMBIGUOUS_VALUE' : 'CAST_INVALID_INPUT',
    `The value '${text.slice(0, 100)}' of the column ${column.name}, ${place}, ${complaint(choice)}`,
  );
}

/** Readings from the first rows. Unless `guess` allows them to fail later, they are made to hold for all. */
async function settle(
  job: Job,
  source: TextSource,
  options: ReadOptions,
  locale: Locale,
  guess: boolean,
): Promise<Choices> {
  const open = source.columns.filter(({ type }) => !type || isNumeric(type) || isDatetime(type));
  const facts = await survey(job, source, open, locale, SAMPLED_ROWS);
  const surveyed = new Set<TextColumn>();
  for (;;) {
    const choices = chooseReadings(source, facts, options);
    if (guess && ![...choices.values()].some(({ doubt }) => doubt)) return choices;
    const found = await misfits(job, source, choices, locale);
    if (found.size === 0) return choices;
    const unsettled = open.filter((column) => found.has(column) && !surveyed.has(column));
    if (unsettled.length === 0) {
      const [column, value] = [...found][0]!;
      throw await refusal(
        source,
        column,
        choices.get(column)!,
        choices.get(column)!.doubt ?? value,
      );
    }
    for (const [column, all] of await survey(job, source, unsettled, locale))
      facts.set(column, all);
    for (const column of unsettled) surveyed.add(column);
  }
}

/** The typed rows of text files. With `guess`, running the plan checks what the first rows suggested. */
export async function textRows(
  job: Job,
  source: TextSource,
  { options, fileColumns }: ReadRequest,
  guess: boolean,
): Promise<Plan | undefined> {
  if (source.columns.length === 0) return undefined;
  const locale = { ...options, timeZone: job.options.timeZone ?? 'UTC' };
  const choices = await settle(job, source, options, locale, guess);
  const fields = source.fields((column) => {
    const choice = choices.get(column)!;
    const type = storedType(choice.type);
    const failure = (text: string): string =>
      raiseAbout(
        MISFIT,
        "The value '",
        text,
        `' of the column ${column.name} is no ${typeName(type)}.`,
        type,
      );
    return {
      type,
      convert: (sql) => once(sql, (text) => readText(text, choice, locale, failure)),
    };
  });
  const all = [...fields, ...fileColumns.map((field, index) => ({ ...field, sql: `f${index}` }))];
  const output = attributesFor(all);
  const items = all.map(
    ({ sql, type }, index) => `${nativeCast(sql, type)} AS ${columnName(output[index]!)}`,
  );
  return { kind: 'native', output, sql: `SELECT ${items.join(', ')} FROM (${source.rows})` };
}
