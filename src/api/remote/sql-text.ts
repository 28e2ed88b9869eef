// Writes Spark SQL for a cluster.
import { typeName } from '../../protocol/types.js';
import { valueSyntax } from '../../sql/parser/literals.js';
import type { Marker } from '../../sql/parser/markers.js';
import { nameText, stringText } from '../../sql/quote.js';
import type { ExpressionSyntax } from '../../sql/syntax.js';
import { isLocal } from '../../storage/location.js';

export interface Edit {
  readonly at: number;
  readonly end: number;
  readonly text: string;
}

/** The edits must not overlap. */
export function edited(source: string, edits: readonly Edit[]): string {
  let position = 0;
  const pieces = edits
    .toSorted((a, b) => a.at - b.at || a.end - b.end)
    .map(({ at, end, text }) => {
      const piece = source.slice(position, at) + text;
      position = end;
      return piece;
    });
  return pieces.join('') + source.slice(position);
}

/** With no scheme, a cluster would look on its default file system. */
export function clusterPath(location: string): string {
  return isLocal(location) ? `file:${location}` : location;
}

export function pathText(location: string, format = 'delta'): string {
  return `${format}.${nameText(clusterPath(location))}`;
}

const NUMBER_SUFFIXES: Readonly<Record<string, string>> = {
  integer: '',
  long: 'L',
  decimal: 'BD',
  double: 'D',
};

/** For the trees that `valueSyntax` makes. */
function constantText(syntax: ExpressionSyntax): string {
  if (syntax.kind === 'call') return `${syntax.name}(${syntax.args.map(constantText).join(', ')})`;
  if (syntax.kind === 'cast') return `${typeName(syntax.type)} ${constantText(syntax.operand)}`;
  const { value, type } = syntax as Extract<ExpressionSyntax, { kind: 'literal' }>;
  if (value === null || typeof value === 'boolean') return String(value);
  if (value instanceof Uint8Array) return `X'${Buffer.from(value).toString('hex')}'`;
  if (type.kind === 'string') return stringText(String(value));
  if (type.kind === 'double' && !Number.isFinite(value)) return `double('${value}')`;
  const number = `${value}${NUMBER_SUFFIXES[type.kind]}`;
  return number.startsWith('-') ? `(${number})` : number;
}

export function valueText(value: unknown): string {
  return constantText(valueSyntax(value, 0));
}

/**
 * Text that starts at `offset` in its script, with literals for its parameters. Spark's own markers
 * would not do, since Delta's commands and time travel take none.
 */
export function withValues(text: string, markers: readonly Marker[], offset = 0): string {
  return edited(
    text,
    markers.map(({ at, end, value }) => ({
      at: at - offset,
      end: end - offset,
      text: ` ${valueText(value)} `,
    })),
  );
}
