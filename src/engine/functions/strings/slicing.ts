import { BINARY, INT, STRING } from '../../../protocol/types.js';
import type { DataType } from '../../../protocol/types.js';
import { intLiteral, literal, stringLiteral } from '../../../sql/expression.js';
import type { CallSite, Form, FunctionDefinition } from '../../../sql/function.js';
import { fail } from '../../emit/fragments.js';
import { asLong } from '../../emit/numbers.js';
import { filterList, joinList, once, share } from '../../emit/variables.js';
import { overloaded, scalar } from '../toolkit/define.js';
import type { Parameter } from '../toolkit/define.js';
import { shared, strict } from '../toolkit/forms.js';

const LONGEST = 2 ** 31 - 1;

export const startsWithBinary = ({ args }: CallSite): boolean => args[0]?.type.kind === 'binary';

/** A function of strings that also takes binary values, whose positions count bytes. */
function onText(
  signature: string,
  parameters: (type: DataType) => Parameter[],
  form: (type: DataType) => Form,
): FunctionDefinition {
  const on = (type: DataType): FunctionDefinition =>
    scalar(signature, parameters(type), type, form(type));
  return overloaded(on(STRING), on(BINARY), startsWithBinary);
}

const lengthOf = (value: string, type: DataType): string =>
  `${type.kind === 'binary' ? 'octet_length' : 'length'}(${value})`;

function substring(sql: string, type: DataType, position: string, length: string): string {
  if (type.kind === 'string' && /^[1-9]\d*$/.test(position) && /^\d+$/.test(length))
    return `substring(${sql}, ${position}${length === String(LONGEST) ? '' : `, ${length}`})`;
  return share([sql, position, length], (text, from, count) =>
    once(
      `CASE WHEN ${from} < 0 THEN ${lengthOf(text, type)} + ${from} WHEN ${from} = 0 THEN 0 ELSE ${from} - 1 END`,
      (start) =>
        `array_slice(${text}, if(${start} < 0, 0, ${start}) + 1, if(${start} + ${count} < 0, 0, ${start} + ${count}))`,
    ),
  );
}

function overlay(type: DataType): Form {
  return shared(([text, replacement, position, length]) => {
    const skipped = `if(${length} < 0, ${lengthOf(replacement!, type)}, ${length})`;
    return `${substring(text!, type, '1', `${position} - 1`)} || ${replacement} || ${substring(text!, type, `${position} + ${skipped}`, String(LONGEST))}`;
  });
}

function pad(name: 'lpad' | 'rpad'): FunctionDefinition {
  const signature = `${name}(str, len[, pad])`;
  const padded = (value: string, length: string, filler: string): string =>
    `CASE WHEN ${length} <= 0 THEN '' WHEN ${filler} = '' THEN left(${value}, ${length}) ELSE ${name}(${value}, ${length}, ${filler}) END`;
  return overloaded(
    scalar(
      signature,
      [STRING, INT, stringLiteral(' ')],
      STRING,
      strict(([value, length, filler]) => padded(value!, length!, filler!)),
    ),
    scalar(
      signature,
      [BINARY, INT, literal(Uint8Array.of(0), BINARY)],
      BINARY,
      strict(
        ([value, length, filler]) =>
          `unhex(${padded(`hex(${value})`, `2 * ${length}`, `hex(${filler})`)})`,
      ),
    ),
    ({ args }) => args[0]?.type.kind === 'binary' && (args[2]?.type.kind ?? 'binary') === 'binary',
  );
}

/** The engine's one-argument forms also strip other kinds of space. */
function trim(name: string): FunctionDefinition {
  return scalar(`${name}([trimStr, ]str)`, [STRING, STRING], STRING, ([first, second]) =>
    second ? `${name}(${second}, ${first})` : `${name}(${first}, ' ')`,
  );
}

/** Spark also counts a delimiter that overlaps the one before, which a split would miss. */
function aroundOccurrence(text: string, delimiter: string, count: string): string {
  // Bytes are sliced in constant time, and characters are not.
  return share([`encode(${text})`, `encode(${delimiter})`], (bytes, mark) => {
    const size = `octet_length(${mark})`;
    const starts = filterList(
      `range(octet_length(${bytes}))`,
      (at) => `${bytes}[${at} + 1:${at} + ${size}] = ${mark}`,
    );
    return once(
      `${starts}[${count}]`,
      (start) =>
        `coalesce(decode(if(${count} > 0, ${bytes}[1:${start}], ${bytes}[${start} + ${size} + 1:])), ${text})`,
    );
  });
}

const substringIndex = strict(([text, delimiter, count]) => {
  const kept = once(
    `string_split(${text}, ${delimiter})`,
    (parts) =>
      `if(${count} > 0, ${parts}[1:${count}], ${parts}[greatest(len(${parts}) + ${count} + 1, 1):])`,
  );
  const cannotOverlap = `NOT contains(substring(${delimiter}, 2), left(${delimiter}, 1))`;
  return `CASE WHEN ${delimiter} = '' OR ${count} = 0 THEN '' WHEN ${cannotOverlap} THEN ${joinList(kept, delimiter)} ELSE ${aroundOccurrence(text!, delimiter!, count!)} END`;
});

const splitPart = strict(([text, delimiter, index]) => {
  const zero = fail(
    'INVALID_INDEX_OF_ZERO',
    'The parts of split_part count from 1, or back from -1, and not from 0.',
    STRING,
  );
  return `CASE WHEN ${index} = 0 THEN ${zero} WHEN ${delimiter} = '' THEN if(${index} IN (1, -1), ${text}, '') ELSE split_part(${text}, ${delimiter}, ${index}) END`;
});

export const SLICING: readonly FunctionDefinition[] = [
  onText(
    'substring|substr(str, pos[, len])',
    (type) => [type, INT, intLiteral(LONGEST)],
    (type) =>
      ([text, position, length]) =>
        substring(text!, type, position!, length!),
  ),
  onText(
    'left(str, len)',
    (type) => [type, INT],
    (type) =>
      ([text, length]) =>
        substring(text!, type, '1', length!),
  ),
  scalar(
    'right(str, len)',
    [STRING, INT],
    STRING,
    shared(([text, length]) => `right(${text}, if(${length} < 0, 0, ${asLong(length!)}))`),
  ),
  onText(
    'overlay(input, replace, pos[, len])',
    (type) => [type, type, INT, intLiteral(-1)],
    overlay,
  ),
  pad('lpad'),
  pad('rpad'),
  trim('trim'),
  trim('ltrim'),
  trim('rtrim'),
  scalar(
    'btrim(str[, trimStr])',
    [STRING, STRING],
    STRING,
    ([text, characters = "' '"]) => `trim(${text}, ${characters})`,
  ),
  scalar('substring_index(str, delim, count)', [STRING, STRING, INT], STRING, substringIndex),
  scalar('split_part(str, delimiter, partNum)', [STRING, STRING, INT], STRING, splitPart),
];
