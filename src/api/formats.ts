import type { Value } from '../engine/values/decode.js';

function base64(bytes: Uint8Array): string {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString('base64');
}

/**
 * Rows, or any value in them, as JSON with nothing lost: a `bigint` is a number with all its
 * digits, a `Map` is an object, bytes are Base64, and NaN and the infinities are strings.
 */
export function rowsToJson(value: unknown): string {
  if (typeof value === 'bigint') return String(value);
  if (typeof value === 'number' && !Number.isFinite(value)) return `"${value}"`;
  if (typeof value !== 'object' || value === null || value instanceof Date)
    return JSON.stringify(value) ?? 'null';
  if (value instanceof Uint8Array) return `"${base64(value)}"`;
  if (Array.isArray(value)) return `[${value.map(rowsToJson).join(',')}]`;
  const entries: [Value, unknown][] = value instanceof Map ? [...value] : Object.entries(value);
  return `{${entries.map(([key, member]) => `${JSON.stringify(valueText(key))}:${rowsToJson(member)}`).join(',')}}`;
}

/** A value as one piece of text. Nested values are JSON. */
export function valueText(value: Value): string {
  if (value instanceof Uint8Array) return base64(value);
  return typeof value === 'object' ? rowsToJson(value) : String(value);
}

/** Text that a spreadsheet would run. A signed number or a telephone number is only data. */
export function isFormula(text: string): boolean {
  return (
    /^\s*[=@]/.test(text) ||
    (/^\s*[+-]/.test(text) && !/^\s*[+-][\d.,\s-]*(e[+-]?\d+)?$/i.test(text))
  );
}

/**
 * One line of CSV. NULL is an empty field and the empty string a quoted one. With `guardFormulas`,
 * text that a spreadsheet would run gets a leading apostrophe.
 */
export function csvLine(values: readonly Value[], guardFormulas: boolean): string {
  const fields = values.map((value) => {
    if (value === null) return '';
    const text =
      guardFormulas && typeof value === 'string' && isFormula(value)
        ? `'${value}`
        : valueText(value);
    return text === '' || /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  });
  return `${fields.join(',')}\n`;
}
