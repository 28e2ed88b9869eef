// The grammar is that of java.net.URI, which follows RFC 2396.
import { STRING } from '../../../protocol/types.js';
import type { Form, FunctionDefinition } from '../../../sql/function.js';
import { refuseWhere } from '../../emit/fragments.js';
import { quoteString, raiseAbout, unquoteString } from '../../emit/quote.js';
import { once } from '../../emit/variables.js';
import { scalar } from '../toolkit/define.js';
import { shared, strict } from '../toolkit/forms.js';

const allowed = (marks: string): string =>
  `(?:[\\w!~*'().${marks}-]|%[[:xdigit:]]{2}|[^\\x00-\\xa0\\pZ])`;
const ANY = allowed(';/?:@&=+$,\\[\\]');
const SCHEME = '[A-Za-z][A-Za-z\\d+.-]*';
const PATH = allowed(';/:@&=+$,');
const AUTHORITY = `(?:${allowed('$,;:@&=+')}+|(?:${allowed(';:&=+$,')}*@)?\\[[[:xdigit:]:.]+\\](?::\\d*)?)`;
const ABSOLUTE = `//${AUTHORITY}(?:/${PATH}*)?|/${PATH}*`;
const URI = `(?:${SCHEME}:(?:${allowed(';?:@&=+$,\\[\\]')}${ANY}*|${ABSOLUTE})|${ABSOLUTE}|${allowed(';@&=+$,')}*(?:/${PATH}*)?)(?:\\?${ANY}*)?(?:#${ANY}*)?`;

const LABEL_END = '(?:[A-Za-z\\d-]*[A-Za-z\\d])?';
const OCTET = '(?:25[0-5]|2[0-4]\\d|[01]?\\d?\\d)';
const HOST = `(?:${OCTET}\\.){3}${OCTET}|(?:[A-Za-z\\d]${LABEL_END}\\.)*[A-Za-z]${LABEL_END}\\.?|[A-Za-z\\d]${LABEL_END}\\.?|\\[.*\\]`;
const BEFORE_AUTHORITY = `^(?:${SCHEME}:)?//`;
const AFTER_HOST = '(?::\\d*)?(?:[/?#]|$)';
/** A URI such as `mailto:a` has no path or query. */
const BEFORE_PATH = `^(?:(?:${SCHEME}:)?//[^/?#]*|${SCHEME}:|)`;

/** The first group of each pattern is that part, which is NULL where the pattern does not match. */
const PARTS: Readonly<Record<string, string>> = {
  PROTOCOL: `^(${SCHEME}):`,
  AUTHORITY: `${BEFORE_AUTHORITY}([^/?#]+)`,
  HOST: `${BEFORE_AUTHORITY}(?:[^/?#@]*@)?(${HOST})${AFTER_HOST}`,
  USERINFO: `${BEFORE_AUTHORITY}([^/?#@]*)@(?:${HOST})${AFTER_HOST}`,
  PATH: `${BEFORE_PATH}([^?#]*)`,
  FILE: `${BEFORE_PATH}([^#]*)`,
  QUERY: '^[^?#]*\\?([^#]*)',
  REF: '#(.*)',
};

const group = (text: string, pattern: string): string =>
  `CASE WHEN regexp_matches(${text}, ${pattern}) THEN regexp_extract(${text}, ${pattern}, 1) END`;

function partOf(url: string, name: string): string {
  const part = group(url, quoteString(PARTS[name]!));
  return ['PATH', 'FILE', 'QUERY'].includes(name)
    ? `CASE WHEN NOT regexp_matches(${url}, '^${SCHEME}:[^/]') THEN ${part} END`
    : part;
}

function urlPart(url: string, name: string, key: string | undefined): string {
  if (key !== undefined) {
    const pattern = `'(?:&|^)' || ${refuseWhere(key, `regexp_matches(${key}, '[^\\pL\\pN_.%-]')`, 'The key of parse_url may hold only letters, digits and _ . % -')} || '=([^&]*)'`;
    return `CASE WHEN ${name} = 'QUERY' THEN ${once(partOf(url, 'QUERY'), (query) => group(query, pattern))} END`;
  }
  const names = Object.keys(PARTS).filter((part) => (unquoteString(name) ?? part) === part);
  return `CASE ${name} ${names.map((part) => `WHEN '${part}' THEN ${partOf(url, part)}`).join(' ') || "WHEN '' THEN CAST(NULL AS VARCHAR)"} END`;
}

function parseUrl(tries: boolean): Form {
  return strict(([url, name, key]) => {
    const failure = tries
      ? 'NULL'
      : raiseAbout(
          'INVALID_URL',
          "'",
          url!,
          "' is not a URL. Use try_parse_url to get NULL.",
          STRING,
        );
    return `CASE WHEN regexp_full_match(${url}, ${quoteString(URI)}) THEN ${urlPart(url!, name!, key)} ELSE ${failure} END`;
  });
}

function decodeUrl(tries: boolean): Form {
  return shared(([text]) => {
    const failure = tries
      ? 'NULL'
      : raiseAbout(
          'CANNOT_DECODE_URL',
          "'",
          text!,
          "' has a % without two hexadecimal digits. Use try_url_decode to get NULL.",
          STRING,
        );
    return `CASE WHEN regexp_full_match(${text}, '(?:[^%]|%[[:xdigit:]]{2})*') THEN url_decode(replace(${text}, '+', ' ')) ELSE ${failure} END`;
  });
}

export const URLS: readonly FunctionDefinition[] = [
  scalar('parse_url(url, part[, key])', [STRING, STRING, STRING], STRING, parseUrl(false)),
  scalar('try_parse_url(url, part[, key])', [STRING, STRING, STRING], STRING, parseUrl(true)),
  scalar(
    'url_encode(str)',
    [STRING],
    STRING,
    ([text]) =>
      `replace(replace(replace(url_encode(${text}), '%20', '+'), '%2A', '*'), '~', '%7E')`,
  ),
  scalar('url_decode(str)', [STRING], STRING, decodeUrl(false)),
  scalar('try_url_decode(str)', [STRING], STRING, decodeUrl(true)),
];
