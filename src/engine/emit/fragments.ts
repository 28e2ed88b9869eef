// Small pieces of the engine's SQL that casts and functions share.
import type { ErrorCode } from '../../errors.js';
import { STRING } from '../../protocol/types.js';
import type { DataType } from '../../protocol/types.js';
import { quoteIdentifier, quoteString, raise } from './quote.js';

/** The code for what Spark takes, but for which the engine cannot give Spark's answer. */
export const UNSUPPORTED = 'UNSUPPORTED_FEATURE.FUNCTION_ARGUMENT';

export const EPOCH_DATE = "DATE '1970-01-01'";

/** An error with a fixed message. */
export function fail(code: ErrorCode, message: string, type: DataType): string {
  return raise(code, quoteString(message), type);
}

/** The text, or a refusal where `condition` holds. */
export function refuseWhere(text: string, condition: string, message: string): string {
  return `CASE WHEN ${condition} THEN ${fail(UNSUPPORTED, message, STRING)} ELSE ${text} END`;
}

/** Counts from 0. */
export function member(struct: string, index: number): string {
  return `struct_extract_at(${struct}, ${index + 1})`;
}

export function packStruct(names: readonly string[], values: readonly string[]): string {
  return `struct_pack(${values.map((sql, index) => `${quoteIdentifier(names[index]!)} := ${sql}`).join(', ')})`;
}

export function hasNull(list: string): string {
  return `(list_position(${list}, NULL) IS NOT NULL)`;
}

export function matches(text: string, pattern: RegExp): string {
  return `regexp_matches(${text}, ${quoteString(pattern.source)})`;
}

export function replaceMatches(text: string, pattern: RegExp, replacement: string): string {
  return `regexp_replace(${text}, ${quoteString(pattern.source)}, ${quoteString(replacement)}, 'g')`;
}

export function allMatches(text: string, pattern: RegExp, group = 0): string {
  return `regexp_extract_all(${text}, ${quoteString(pattern.source)}, ${group})`;
}

/** A text as a list of its characters, which is empty for the empty text. */
export function characters(text: string): string {
  return `regexp_extract_all(${text}, '(?s).')`;
}

/** `text` is repeated. */
export function isAscii(text: string): string {
  return `strlen(${text}) = length(${text})`;
}

/** Either kind of timestamp, from microseconds since 1970. */
export function fromMicros(micros: string, type: DataType): string {
  return `make_${type.kind === 'timestamp' ? 'timestamptz' : 'timestamp'}(${micros})`;
}
