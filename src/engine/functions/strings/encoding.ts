import { BINARY, STRING } from '../../../protocol/types.js';
import type { Form, FunctionDefinition } from '../../../sql/function.js';
import { replaceMatches } from '../../emit/fragments.js';
import { raiseAbout } from '../../emit/quote.js';
import { once } from '../../emit/variables.js';
import { constantArgument, isTry } from '../toolkit/arguments.js';
import { compiled, scalar } from '../toolkit/define.js';
import { mismatch } from '../toolkit/errors.js';
import { nullOf, shared } from '../toolkit/forms.js';

/** Java's MIME encoder breaks lines after this many characters. */
const LINE_LENGTH = 76;

const toBase64: Form = ([bytes]) =>
  once(
    `to_base64(${bytes})`,
    (text) =>
      `CASE WHEN strlen(${text}) > ${LINE_LENGTH} THEN rtrim(${replaceMatches(text, new RegExp(`.{${LINE_LENGTH}}`), '\\0\r\n')}, '\r\n') ELSE ${text} END`,
  );

const BASE64 = '(?:[A-Za-z\\d+/]{4})*(?:[A-Za-z\\d+/]{2}(?:==)?|[A-Za-z\\d+/]{3}=?)?';

/** NULL for text that is not base 64, once `ignored` characters are dropped. */
function fromBase64(text: string, ignored: string): string {
  return once(
    `regexp_replace(${text}, '${ignored}', '', 'g')`,
    (digits) =>
      `CASE WHEN regexp_full_match(${digits}, '${BASE64}') THEN from_base64(${digits} || repeat('=', (4 - strlen(${digits}) % 4) % 4)) END`,
  );
}

const fromHex = (text: string): string =>
  `CASE WHEN regexp_full_match(${text}, '[[:xdigit:]]*') THEN unhex(${text}) END`;

function orMalformed(bytes: string, text: string, format: string): string {
  return `coalesce(${bytes}, ${raiseAbout('CONVERSION_INVALID_INPUT', "The value '", text, `' is not ${format}. Use try_to_binary to get NULL.`, BINARY)})`;
}

const BINARY_FORMATS = new Map<string, (text: string) => string>([
  ['hex', fromHex],
  ['base64', (text) => fromBase64(text, '\\s')],
  ['utf-8', (text) => `encode(${text})`],
  ['utf8', (text) => `encode(${text})`],
]);

function toBinary(name: string): FunctionDefinition {
  return compiled(`${name}(str[, fmt])`, [STRING, STRING], BINARY, (site) => {
    const format = site.args.length > 1 ? constantArgument(site, 1)?.toLowerCase() : 'hex';
    const read = BINARY_FORMATS.get(format ?? '');
    if (format === undefined || (!read && isTry(site))) return nullOf(BINARY);
    if (!read)
      throw mismatch(
        'INVALID_ARG_VALUE',
        `'${format}' is not a format of to_binary. Use 'hex', 'base64' or 'utf-8'.`,
      );
    return shared(([text]) =>
      isTry(site) ? read(text!) : orMalformed(read(text!), text!, format),
    );
  });
}

export const ENCODING: readonly FunctionDefinition[] = [
  scalar('base64(bin)', [BINARY], STRING, toBase64),
  scalar(
    'unbase64(str)',
    [STRING],
    BINARY,
    shared(([text]) => orMalformed(fromBase64(text!, '[^A-Za-z\\d+/=]'), text!, 'base64')),
  ),
  scalar(
    'unhex(str)',
    [STRING],
    BINARY,
    shared(([text]) => fromHex(text!)),
  ),
  toBinary('to_binary'),
  toBinary('try_to_binary'),
];
