// Reads the case files, whose format is in ../README.md.
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';

const FOLDER = path.resolve('test/sql/cases');

export interface Case {
  /** An expression or a whole query. In an expression, `‹value›` stands for a column holding it. */
  text: string;
  isQuery: boolean;
  zone: string;
  from: string;
  marks: string[];
  /** Identifies the recorded answer. */
  key: string;
}

export function familyNames() {
  return readdirSync(FOLDER).map((file) => path.basename(file, '.cases'));
}

export function makeCase(text, { zone = 'UTC', from = '', marks = [] } = {}): Case {
  const isQuery = /^(SELECT|WITH|VALUES|FROM)\s/i.test(text);
  const key = createHash('sha1')
    .update([text, zone, isQuery ? '' : from].join('\n'))
    .digest('base64url')
    .slice(0, 8);
  return { text, isQuery, zone, from: isQuery ? '' : from, marks, key };
}

function listItems(text, lists) {
  return text.split(' ; ').flatMap((item) => {
    if (!item.startsWith('@')) return [item];
    if (!lists.has(item)) throw new Error(`The list ${item} is not defined.`);
    return lists.get(item);
  });
}

/** Every combination of a line's choices, each with its `‹›` choices still marked. */
function combinations(line, lists) {
  return line.split(/(«.*?»|‹.*?›)/).reduce(
    (texts, part, index) => {
      const choices = index % 2 ? listItems(part.slice(1, -1), lists) : [part];
      return texts.flatMap((text) =>
        choices.map((choice) => text + (part.startsWith('‹') ? `‹${choice}›` : choice)),
      );
    },
    [''],
  );
}

export function readCases(family): Case[] {
  const lines = readFileSync(path.join(FOLDER, `${family}.cases`), 'utf8')
    .replaceAll(/\n +/g, ' ')
    .split('\n');
  const lists = new Map();
  const scope = { zone: 'UTC', from: '' };
  const cases = new Map();
  for (const line of lines.filter((text) => text && !text.startsWith('#'))) {
    const [, directive, rest] = /^@(\w+)(?: =)? ?(.*)/.exec(line) ?? [];
    if (directive === 'zone' || directive === 'from') scope[directive] = rest;
    else if (directive === 'rows')
      scope.from = `VALUES ${listItems(rest, lists).map((value, id) => `(${id}, ${value})`)} t(id, v) ORDER BY id`;
    else if (directive) lists.set(`@${directive}`, listItems(rest, lists));
    else {
      const [, source, marked = ''] =
        /^(.*?)(?: --((?: (?:refusable|approximate|unnamed))+))?$/.exec(line);
      const texts = combinations(source, lists).flatMap((text) => [
        text.replaceAll(/[‹›]/g, ''),
        text,
      ]);
      [...new Set(texts)].forEach((text, index) => {
        const made = makeCase(text, {
          ...scope,
          marks: [...marked.split(' '), index > 0 && 'unnamed'].filter(Boolean),
        });
        if (!cases.has(made.key)) cases.set(made.key, made);
      });
    }
  }
  return [...cases.values()];
}
