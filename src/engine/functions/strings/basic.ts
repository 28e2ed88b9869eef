import { arrayOf, BINARY, BOOLEAN, INT, isNested, LONG, STRING } from '../../../protocol/types.js';
import type { DataType } from '../../../protocol/types.js';
import { castTo, unify } from '../../../sql/coercion.js';
import { intLiteral, stringLiteral } from '../../../sql/expression.js';
import type { Binding, CallSite, Form, FunctionDefinition } from '../../../sql/function.js';
import { isAscii } from '../../emit/fragments.js';
import { asInt } from '../../emit/numbers.js';
import { raiseAbout } from '../../emit/quote.js';
import { ifPresent, joinList, once, unlessNull } from '../../emit/variables.js';
import { argumentAs } from '../toolkit/arguments.js';
import { define, overloaded, scalar } from '../toolkit/define.js';
import { mismatch, typesOf, wrongType } from '../toolkit/errors.js';
import { native, shared, strict } from '../toolkit/forms.js';
import { startsWithBinary } from './slicing.js';

const allBinary = (args: CallSite['args']): boolean =>
  args.length > 0 && args.every(({ type }) => type.kind === 'binary');

function bindConcat(site: CallSite): Binding {
  if (site.args.some(({ type }) => type.kind === 'array')) {
    if (site.args.some(({ type }) => type.kind !== 'array'))
      throw mismatch(
        'DATA_DIFF_TYPES',
        `concat mixes ${typesOf(site)}. Give it only arrays, or only strings.`,
      );
    const args = unify(site.args, 'concat');
    return { args, type: args[0]!.type, form: strict(native('list_concat')) };
  }
  const type = allBinary(site.args) ? BINARY : STRING;
  return {
    args: site.args.map((_, index) => argumentAs(site, index, type)),
    type,
    form: (parts) => parts.join(' || ') || "''",
  };
}

function bindConcatWithSeparator(site: CallSite): Binding {
  const args = site.args.map((argument, index) =>
    index > 0 && argument.type.kind === 'array' && !isNested(argument.type.element)
      ? castTo(argument, arrayOf(STRING))
      : argumentAs(site, index, STRING),
  );
  const isList = args.slice(1).map(({ type }) => type.kind === 'array');
  return {
    args,
    type: STRING,
    form: ([separator, ...parts]) => {
      if (!isList.includes(true)) return `concat_ws(${separator}, ${parts.join(', ') || "''"})`;
      const lists = parts.map((part, index) => (isList[index] ? part : `[${part}]`));
      return ifPresent(
        separator!,
        (name) => `coalesce(${joinList(`list_concat(${lists.join(', ')})`, name)}, '')`,
      );
    },
  };
}

function bindElt(site: CallSite): Binding {
  const type = allBinary(site.args.slice(1)) ? BINARY : STRING;
  return {
    args: site.args.map((_, index) => argumentAs(site, index, index ? type : INT)),
    type,
    form: ([position, ...choices]) =>
      once(
        position!,
        (index) =>
          `CASE ${index} ${choices.map((choice, at) => `WHEN ${at + 1} THEN ${choice}`).join(' ')} ELSE ${raiseAbout('INVALID_ARRAY_INDEX', 'elt has no input ', index, `: they count from 1 to ${choices.length}.`, type)} END`,
      ),
  };
}

function bindReverse(site: CallSite): Binding {
  const { type } = site.args[0]!;
  if (type.kind === 'array') return { args: site.args, type, form: native('list_reverse') };
  if (type.kind === 'binary')
    return {
      args: site.args,
      type,
      form: ([bytes]) => `unhex(regexp_replace(reverse(hex(${bytes})), '(.)(.)', '\\2\\1', 'g'))`,
    };
  if (isNested(type)) throw wrongType(site, 0, 'a string or an array');
  // The engine's own keeps combining marks after their letters, and CR before LF.
  return {
    args: [argumentAs(site, 0, STRING)],
    type: STRING,
    form: shared(
      ([text]) =>
        `CASE WHEN ${isAscii(text!)} AND NOT contains(${text}, chr(13)) THEN reverse(${text}) ELSE ${joinList(`list_reverse(string_split(${text}, ''))`)} END`,
    ),
  };
}

function measure(signature: string, ofString: string, ofBinary: string): FunctionDefinition {
  const on = (type: DataType, start: string): FunctionDefinition =>
    scalar(signature, [type], INT, ([value]) => asInt(`${start}(${value})`));
  return overloaded(on(STRING, ofString), on(BINARY, ofBinary), startsWithBinary);
}

function search(signature: string, name: string): FunctionDefinition {
  const bytes = (value: string): string => `regexp_replace(hex(${value}), '..', '<\\0>', 'g')`;
  return overloaded(
    scalar(signature, [STRING, STRING], BOOLEAN, native(name)),
    scalar(
      signature,
      [BINARY, BINARY],
      BOOLEAN,
      (values) => `${name}(${values.map(bytes).join(', ')})`,
    ),
    ({ args }) => allBinary(args),
  );
}

const locate: Form = shared(([needle, text, start]) => {
  const found = once(
    `strpos(substring(${text}, ${start}), ${needle})`,
    (at) => `if(${at} = 0, 0, ${at} + ${start} - 1)`,
  );
  const within = unlessNull(
    [needle!, text!],
    `CASE WHEN ${start} < 1 THEN 0 WHEN ${needle} = '' THEN 1 ELSE ${found} END`,
  );
  return asInt(
    start === '1'
      ? `strpos(${text}, ${needle})`
      : `CASE WHEN ${start} IS NULL THEN 0 ELSE ${within} END`,
  );
});

export const BASIC_STRINGS: readonly FunctionDefinition[] = [
  define('concat([expr, ...])', bindConcat),
  define('concat_ws(sep[, strOrArray, ...])', bindConcatWithSeparator),
  define('elt(n, input, ...)', bindElt),
  define('reverse(strOrArray)', bindReverse),
  measure('length|len|char_length|character_length(expr)', 'length', 'octet_length'),
  measure('octet_length(expr)', 'strlen', 'octet_length'),
  measure('bit_length(expr)', '8 * strlen', '8 * octet_length'),
  search('contains(str, substr)', 'contains'),
  search('startswith(str, prefix)', 'starts_with'),
  search('endswith(str, suffix)', 'ends_with'),
  scalar('instr(str, substr)', [STRING, STRING], INT, ([text, needle]) =>
    asInt(`strpos(${text}, ${needle})`),
  ),
  scalar(
    'locate|position|charindex(substr, str[, pos])',
    [STRING, STRING, intLiteral(1)],
    INT,
    locate,
  ),
  scalar(
    'find_in_set(str, commaSeparated)',
    [STRING, STRING],
    INT,
    strict(([item, list]) => `coalesce(list_position(string_split(${list}, ','), ${item}), 0)`),
  ),
  scalar(
    'replace(str, search[, replace])',
    [STRING, STRING, stringLiteral('')],
    STRING,
    native('replace'),
  ),
  scalar('translate(str, from, to)', [STRING, STRING, STRING], STRING, native('translate')),
  scalar('repeat(str, n)', [STRING, INT], STRING, native('repeat')),
  scalar('space(n)', [INT], STRING, ([count]) => `repeat(' ', ${count})`),
  scalar('ascii(str)', [STRING], INT, native('ascii')),
  scalar(
    'chr|char(code)',
    [LONG],
    STRING,
    shared(([code]) => `CASE WHEN ${code} < 0 THEN '' ELSE chr(${asInt(`${code} % 256`)}) END`),
  ),
];
