// The single characters and character classes of Java's regular expressions.

const CLASSES: Readonly<Record<string, string>> = {
  '\\d': '\\d',
  '\\D': '\\D',
  '\\w': '\\w',
  '\\W': '\\W',
  '\\s': '[:space:]',
  '\\S': '[:^space:]',
  '\\h': ' \\t\\xa0\\x{1680}\\x{180e}\\x{2000}-\\x{200a}\\x{202f}\\x{205f}\\x{3000}',
  '\\p{InCombiningDiacriticalMarks}': '\\x{300}-\\x{36f}',
  '\\v': '\\n-\\r\\x{85}\\x{2028}\\x{2029}',
};
const POSIX_CLASS =
  /^(Lower|Upper|ASCII|Alpha|Digit|Alnum|Punct|Graph|Print|Blank|Cntrl|XDigit|Space)$/;
const UNICODE_CLASS =
  /^(?:Is)?([LMNPSZ][a-z]?|C[cfo])$|^Is(Latin|Greek|Cyrillic|Han|Hiragana|Katakana|Hangul|Arabic|Hebrew|Thai|Devanagari)$/;
const CONTROLS: Readonly<Record<string, string>> = {
  t: '\t',
  n: '\n',
  r: '\r',
  f: '\f',
  a: '\x07',
  e: '\x1b',
};

/** A predefined class such as `\s` or `\p{Alpha}`, as members of an RE2 class. */
export function classText(token: string): string | undefined {
  if (Object.hasOwn(CLASSES, token)) return CLASSES[token];
  const [, letter, name = ''] = /^\\([pP])\{?(\w+)\}?$/.exec(token) ?? [];
  if (POSIX_CLASS.test(name)) return `[:${letter === 'P' ? '^' : ''}${name.toLowerCase()}:]`;
  const unicode = UNICODE_CLASS.exec(name);
  return unicode ? `\\${letter}{${unicode[1] ?? unicode[2]}}` : undefined;
}

/** The text that a character, an escape or a `\Q...\E` run stands for. */
export function escapeText(token: string): string | undefined {
  if (!token.startsWith('\\')) return token;
  const body = token.slice(1);
  if (body.startsWith('Q')) return body.slice(1).replace(/\\E$/, '');
  if (/^u.{4}/.test(body))
    return String.fromCharCode(
      ...token
        .split('\\u')
        .slice(1)
        .map((code) => parseInt(code, 16)),
    );
  const code = /^x./.test(body)
    ? parseInt(body.replaceAll(/[x{}]/g, ''), 16)
    : /^0./.test(body)
      ? parseInt(body, 8)
      : undefined;
  if (code !== undefined) return code <= 0x10ffff ? String.fromCodePoint(code) : undefined;
  return /^[a-z\d]/i.test(body) ? CONTROLS[body] : body;
}

/** A character as RE2 reads it literally, inside a class or out. */
export function literalCharacter(character: string): string {
  return /^\w$/.test(character) ? character : `\\x{${character.codePointAt(0)!.toString(16)}}`;
}
