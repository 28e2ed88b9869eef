import { parse, stringify } from 'lossless-json';

const LONG_INTEGER = /[:[,]\s*-?\d{16}/;

function exactNumber(text: string): number | bigint {
  const value = Number(text);
  return Number.isSafeInteger(value) || !/^-?\d+$/.test(text) ? value : BigInt(text);
}

/** Parses JSON, giving a `bigint` for each integer that a `number` would round. */
export function parseJson(text: string): unknown {
  return LONG_INTEGER.test(text) ? parse(text, null, exactNumber) : JSON.parse(text);
}

/** Writes JSON, with a `bigint` as a bare number. */
export function toJson(value: unknown): string {
  return stringify(value) ?? 'null';
}
