import { childTypes, isNested } from '../../protocol/types.js';
import type { DataType, Field } from '../../protocol/types.js';
import type { Footer, SchemaElement, SchemaNode } from './footer.js';
import type { FieldIds } from './layout.js';
import { PHYSICAL, REQUIRED } from './pages/format.js';
import { DECIMAL, LIST, MAP, REPEATED } from './stored-types.js';

// The Parquet schema that the engine gives some fields. Files can be spliced only if they share one.

type Annotation = Omit<SchemaElement, 'field_4'>;

const OPTIONAL = 1;
const FIXED_LENGTH = 7;
const WIDE_DECIMAL_BYTES = 16;

function timestamp(isUtc: boolean): Annotation {
  return {
    field_1: PHYSICAL.int64,
    field_6: isUtc ? 10 : undefined,
    field_10: { field_8: { field_1: isUtc, field_2: { field_2: {} } } },
  };
}

/** The second number of each is its converted type in parquet.thrift. */
const LEAVES: Partial<Record<DataType['kind'], Annotation>> = {
  boolean: { field_1: PHYSICAL.boolean },
  byte: { field_1: PHYSICAL.int32, field_6: 15 },
  short: { field_1: PHYSICAL.int32, field_6: 16 },
  integer: { field_1: PHYSICAL.int32, field_6: 17 },
  long: { field_1: PHYSICAL.int64, field_6: 18 },
  float: { field_1: PHYSICAL.float },
  double: { field_1: PHYSICAL.double },
  string: { field_1: PHYSICAL.binary, field_6: 0 },
  binary: { field_1: PHYSICAL.binary },
  date: { field_1: PHYSICAL.int32, field_6: 6 },
  timestamp: timestamp(true),
  timestamp_ntz: timestamp(false),
};

function leafAnnotation(type: DataType): Annotation | undefined {
  if (type.kind !== 'decimal') return LEAVES[type.kind];
  const { precision, scale } = type;
  const width: Annotation =
    precision > 18
      ? { field_1: FIXED_LENGTH, field_2: WIDE_DECIMAL_BYTES }
      : { field_1: precision > 9 ? PHYSICAL.int64 : PHYSICAL.int32 };
  return { ...width, field_6: DECIMAL, field_7: scale, field_8: precision };
}

/** Whether `ownSchema` has a place for a type. Only the engine stores the others. */
export function hasOwnLayout(type: DataType): boolean {
  if (!isNested(type)) return leafAnnotation(type) !== undefined;
  return childTypes(type).length > 0 && childTypes(type).every(hasOwnLayout);
}

function node(name: string, given: Annotation, children: readonly SchemaNode[] = []): SchemaNode {
  const { field_1, field_2, field_3, field_6, field_7, field_8, field_9, field_10 } = given;
  const [field_4, field_5] = [Buffer.from(name), children.length || undefined];
  const element = {
    ...{ field_1, field_2, field_3, field_4, field_5 },
    ...{ field_6, field_7, field_8, field_9, field_10 },
  };
  return { name, element, children };
}

/** `fields` have their names in the file. */
export function ownSchema(fields: readonly Field[], idOf?: FieldIds): SchemaNode {
  const members = (all: readonly Field[]): SchemaNode[] =>
    all.map((field) => value(field.name, field.type, { field_9: idOf?.(field) }));
  const value = (name: string, type: DataType, given: Annotation = {}): SchemaNode => {
    const own = { field_3: OPTIONAL, ...given };
    const repeating = (kind: number, inner: string, children: SchemaNode[]): SchemaNode =>
      node(name, { ...own, field_6: kind }, [node(inner, { field_3: REPEATED }, children)]);
    switch (type.kind) {
      case 'struct':
        return node(name, own, members(type.fields));
      case 'array':
        return repeating(LIST, 'list', [value('element', type.element)]);
      case 'map':
        return repeating(MAP, 'key_value', [
          value('key', type.key, { field_3: REQUIRED }),
          value('value', type.value),
        ]);
      default:
        return node(name, { ...own, ...leafAnnotation(type) });
    }
  };
  return node('schema', {}, members(fields));
}

/** What a new file of these fields starts from. */
export function ownFooter(fields: readonly Field[], idOf?: FieldIds): Footer {
  return {
    schema: ownSchema(fields, idOf),
    rowGroups: [],
    properties: new Map(),
    createdBy: Buffer.from('Silt'),
    hasOrderedBounds: true,
  };
}
