import { STRING } from '../../../protocol/types.js';
import { yearText } from '../../emit/cast-to-text.js';
import { UNSUPPORTED } from '../../emit/fragments.js';
import { quoteString, raiseAbout } from '../../emit/quote.js';
import { toWallClock } from '../../emit/time-zone.js';
import { once } from '../../emit/variables.js';
import { unsupported } from '../toolkit/errors.js';
import { readPattern } from './patterns.js';
import { NAMED_ZONES } from './zone-names.js';

interface Moment {
  readonly wallClock: string;
  /** Seconds ahead of UTC. */
  readonly offset: string;
  readonly timeZone: string;
}

/** Runs of a letter that the engine's `strftime` writes as Java does. */
const SPECIFIERS: Readonly<Record<string, string>> = {
  M: '%-m',
  MM: '%m',
  MMM: '%b',
  MMMM: '%B',
  L: '%-m',
  LL: '%m',
  LLL: '%b',
  LLLL: '%B',
  d: '%-d',
  dd: '%d',
  D: '%-j',
  DDD: '%j',
  E: '%a',
  EE: '%a',
  EEE: '%a',
  EEEE: '%A',
  a: '%p',
  H: '%-H',
  HH: '%H',
  h: '%-I',
  hh: '%I',
  m: '%-M',
  mm: '%M',
  s: '%-S',
  ss: '%S',
  SSS: '%g',
  SSSSSS: '%f',
  '[': '',
  ']': '',
};

const padded = (value: string, width: number): string => `printf('%0${width}d', ${value})`;

function offsetText(
  offset: string,
  separator: string,
  zero: string | undefined,
  minutes: 'always' | 'unless zero',
): string {
  const hours = `if(${offset} < 0, '-', '+') || ${padded(`abs(${offset}) // 3600`, 2)}`;
  const rest = `'${separator}' || ${padded(`abs(${offset}) // 60 % 60`, 2)}`;
  const text = `${hours} || ${minutes === 'always' ? rest : `if(${offset} % 3600 = 0, '', ${rest})`}`;
  return zero === undefined ? text : `if(${offset} = 0, '${zero}', ${text})`;
}

function abbreviation(offset: string, { hours, names }: (typeof NAMED_ZONES)[number]): string {
  const cases = names.map((name, daylight) => `WHEN ${(hours + daylight) * 3600} THEN '${name}'`);
  return `CASE ${offset} ${cases.join(' ')} ELSE ${raiseAbout(UNSUPPORTED, 'No zone name is known for an offset of ', offset, ' seconds. Use XXX.', STRING)} END`;
}

function zoneText(letter: string, count: number, { offset, timeZone }: Moment): string {
  if (letter === 'V' && count === 2) return quoteString(timeZone);
  if (letter === 'z' && timeZone === 'UTC')
    return count === 4 ? "'Coordinated Universal Time'" : "'UTC'";
  const named =
    letter === 'z' && count < 4 && NAMED_ZONES.find(({ region }) => region === timeZone);
  if (named) return abbreviation(offset, named);
  if (letter === 'X' || letter === 'x')
    return offsetText(
      offset,
      count === 3 || count === 5 ? ':' : '',
      letter === 'X' ? 'Z' : undefined,
      count === 1 ? 'unless zero' : 'always',
    );
  if (letter === 'Z' && count !== 4)
    return count === 5
      ? offsetText(offset, ':', 'Z', 'always')
      : offsetText(offset, '', undefined, 'always');
  if (letter !== 'z' && count === 4) return `'GMT' || ${offsetText(offset, ':', '', 'always')}`;
  if (letter === 'O' && count === 1)
    return `'GMT' || regexp_replace(${offsetText(offset, ':', '', 'unless zero')}, '^(.)0', '\\1')`;
  throw unsupported(
    `The datetime field ${letter.repeat(count)} cannot be written for ${timeZone}. Use XXX or VV.`,
  );
}

function yearField(year: string, count: number): string {
  if (count === 2) return padded(`abs(${year}) % 100`, 2);
  return count === 4
    ? yearText(year)
    : `if(${year} < 0, '-', '') || ${padded(`abs(${year})`, count)}`;
}

function fieldText(letter: string, count: number, moment: Moment, hasEra: boolean): string {
  const of = (part: string): string => `${part}(${moment.wallClock})`;
  switch (letter) {
    case 'y':
      return yearField(
        hasEra ? `if(${of('year')} < 1, 1 - ${of('year')}, ${of('year')})` : of('year'),
        count,
      );
    case 'G':
      return `if(${of('year')} < 1, ${count === 4 ? "'Before Christ', 'Anno Domini'" : "'BC', 'AD'"})`;
    case 'D':
      return padded(of('dayofyear'), count);
    case 'F':
      return padded(`(${of('day')} - 1) % 7 + 1`, count);
    case 'K':
      return padded(`${of('hour')} % 12`, count);
    case 'k':
      return padded(`(${of('hour')} + 23) % 24 + 1`, count);
    case 'S':
      return `rpad(strftime(${moment.wallClock}, '%f'), ${count}, '0')`;
    case 'Q':
    case 'q':
      if (count === 4) return `['1st', '2nd', '3rd', '4th'][${of('quarter')}] || ' quarter'`;
      return count === 3 ? `'Q' || ${of('quarter')}` : padded(of('quarter'), count);
    default:
      return zoneText(letter, count, moment);
  }
}

function momentText(pattern: string, moment: Moment): string {
  const pieces = readPattern(pattern);
  const hasEra = pieces.some((piece) => 'letter' in piece && piece.letter === 'G');
  const parts: string[] = [];
  let format = '';
  const flush = (): void => {
    if (format) parts.push(`strftime(${moment.wallClock}, ${quoteString(format)})`);
    format = '';
  };
  for (const piece of pieces) {
    const specifier =
      'text' in piece
        ? piece.text.replaceAll('%', '%%')
        : SPECIFIERS[piece.letter.repeat(piece.count)];
    if (specifier !== undefined) format += specifier;
    else if ('letter' in piece) {
      flush();
      parts.push(fieldText(piece.letter, piece.count, moment, hasEra));
    }
  }
  flush();
  return `CASE WHEN ${moment.wallClock} IS NOT NULL THEN ${parts.join(' || ') || "''"} END`;
}

/** An instant as text, by a Java pattern. */
export function formatDatetime(instantSql: string, pattern: string, timeZone: string): string {
  return once(instantSql, (instant) =>
    once(toWallClock(instant, timeZone), (wallClock) =>
      momentText(pattern, {
        wallClock,
        timeZone,
        offset: `((epoch_us(${wallClock}) - epoch_us(${instant})) // 1000000)`,
      }),
    ),
  );
}
