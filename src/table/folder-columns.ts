import { parseDate } from '../engine/values/text.js';
import { decodePath } from '../protocol/actions.js';
import { NULL_PARTITION } from '../protocol/partition-path.js';
import { DATE, INT, LONG, STRING } from '../protocol/types.js';
import type { DataType } from '../protocol/types.js';
import type { SourceFile } from './source-files.js';

/** A column that Hive's partition folders, named `column=value`, give to the files in them. */
export interface FolderColumn {
  readonly name: string;
  readonly type: DataType;
  /** One for each file. */
  readonly values: readonly (string | null)[];
}

function folderValues({ name }: SourceFile): Map<string, string | null> {
  const pairs = name
    .split('/')
    .slice(0, -1)
    .flatMap((folder) => {
      const [key, value] = /^([^=]+)=(.*)$/s.exec(folder)?.slice(1).map(decodePath) ?? [];
      return key ? [[key, value === NULL_PARTITION ? null : value || null] as const] : [];
    });
  return new Map(pairs);
}

function folderType(values: readonly (string | null)[]): DataType {
  const texts = values.filter((value) => typeof value === 'string');
  const areAll = (pattern: RegExp): boolean =>
    texts.length > 0 && texts.every((text) => pattern.test(text));
  if (areAll(/^(0|-?[1-9]\d{0,8})$/)) return INT;
  if (areAll(/^(0|-?[1-9]\d{0,17})$/)) return LONG;
  return areAll(/^\d{4}-\d\d-\d\d$/) && texts.every((text) => parseDate(text) !== undefined)
    ? DATE
    : STRING;
}

export function folderColumns(files: readonly SourceFile[]): FolderColumn[] {
  const found = files.map(folderValues);
  return [...new Set(found.flatMap((values) => [...values.keys()]))].map((name) => {
    const values = found.map((each) => each.get(name) ?? null);
    return { name, type: folderType(values), values };
  });
}
