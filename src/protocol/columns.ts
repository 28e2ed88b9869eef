import { childTypes, sameName } from './types.js';
import type { DataType, Field } from './types.js';

/** Keys of a field's metadata. */
export const GENERATION_KEY = 'delta.generationExpression';
export const DEFAULT_KEY = 'CURRENT_DEFAULT';
export const INVARIANT_KEY = 'delta.invariants';
export const TYPE_CHANGES_KEY = 'delta.typeChanges';

export interface Identity {
  readonly start: bigint;
  readonly step: bigint;
  /** The last value given out. */
  readonly highWaterMark?: bigint;
  readonly allowExplicitInsert: boolean;
}

export function metadataText({ metadata }: Field, key: string): string | undefined {
  const value = metadata[key];
  return typeof value === 'string' ? value : undefined;
}

/** Sets keys of a field's metadata. Undefined removes one. */
export function withMetadata(field: Field, changes: Readonly<Record<string, unknown>>): Field {
  const entries = Object.entries({ ...field.metadata, ...changes });
  return {
    ...field,
    metadata: Object.fromEntries(entries.filter(([, value]) => value !== undefined)),
  };
}

export function identityOf({ metadata }: Field): Identity | undefined {
  const [start, step, mark] = ['start', 'step', 'highWaterMark'].map(
    (key) => metadata[`delta.identity.${key}`] as number | bigint | undefined,
  );
  if (start === undefined || step === undefined) return undefined;
  return {
    start: BigInt(start),
    step: BigInt(step),
    highWaterMark: mark === undefined ? undefined : BigInt(mark),
    allowExplicitInsert: metadata['delta.identity.allowExplicitInsert'] === true,
  };
}

export function withIdentity(field: Field, identity: Partial<Identity>): Field {
  return withMetadata(
    field,
    Object.fromEntries(
      Object.entries(identity).map(([key, value]) => [`delta.identity.${key}`, value]),
    ),
  );
}

/** Every struct field in a type, at any depth, parents first. */
export function allFields(type: DataType): Field[] {
  return type.kind === 'struct'
    ? type.fields.flatMap((member) => [member, ...allFields(member.type)])
    : childTypes(type).flatMap(allFields);
}

/** What a field path calls each of `childTypes`. */
export function childNames(type: DataType): string[] {
  if (type.kind === 'array') return ['element'];
  if (type.kind === 'map') return ['key', 'value'];
  return type.kind === 'struct' ? type.fields.map(({ name }) => name) : [];
}

/** Rebuilds a type with `change` applied to each of `childTypes`. */
export function mapChildTypes<T extends DataType>(
  type: T,
  change: (child: DataType, index: number) => DataType,
): T {
  switch (type.kind) {
    case 'array':
      return { ...type, element: change(type.element, 0) };
    case 'map':
      return { ...type, key: change(type.key, 0), value: change(type.value, 1) };
    case 'struct':
      return {
        ...type,
        fields: type.fields.map((member, index) => ({
          ...member,
          type: change(member.type, index),
        })),
      };
    default:
      return type;
  }
}

/** A query's type as a new column takes it: nullable throughout, with no metadata or length limits. */
export function plainType<T extends DataType>(type: T): T {
  const plain: DataType = mapChildTypes(type, plainType);
  switch (plain.kind) {
    case 'array':
      return { ...plain, containsNull: true } as T;
    case 'map':
      return { ...plain, valueContainsNull: true } as T;
    case 'struct':
      return {
        kind: 'struct',
        fields: plain.fields.map(({ name, type: member }) => ({
          name,
          type: member,
          nullable: true,
          metadata: {},
        })),
      } as DataType as T;
    default:
      return (plain.kind === 'string' ? { kind: 'string' } : plain) as T;
  }
}

/** The type at a path, or undefined if there is none. */
export function typeAtPath(schema: DataType, path: readonly string[]): DataType | undefined {
  return path.reduce<DataType | undefined>(
    (type, name) =>
      type && childTypes(type)[childNames(type).findIndex((child) => sameName(child, name))],
    schema,
  );
}

export function needsColumnMapping({ name }: Field): boolean {
  return /[ ,;{}()\n\t=]/.test(name);
}
