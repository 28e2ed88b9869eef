import {
  arrayOf,
  BINARY,
  containsType,
  fieldsOf,
  isDatetime,
  isNumeric,
  mapOf,
  STRING,
  structOf,
} from '../../protocol/types.js';
import type { ArrayType, DataType, Field, MapType, StructType } from '../../protocol/types.js';
import { partsOfMember, SHAPE_ONLY } from '../../sql/parts-read.js';
import type { Parts } from '../../sql/parts-read.js';
import { nativeCast, quoteIdentifier, quoteString, sqlType } from '../emit/quote.js';
import { rebasedDate, rebasedTimestamp } from './calendar.js';
import type { LegacyCalendar } from './calendar.js';
import { PHYSICAL } from './pages/format.js';
import { childOf } from './stored-node.js';
import type { StoredNode } from './stored-node.js';

/** How some files store a table's fields. */
export interface Layout {
  /** A field's name in the files, at any depth. */
  readonly storedName?: (field: Field) => string;
  /** Where it gives an id, that finds the field in place of its name. It needs `schema`. */
  readonly fieldId?: (field: Field) => number | undefined;
  /** The files' own schema. Fields for which `needsStoredSchema` holds are misread without it. */
  readonly schema?: StoredNode;
  /** Set if old dates must be converted. It needs `schema`. */
  readonly calendar?: LegacyCalendar;
  /** Whether the files may hold a field in a narrower type. */
  readonly mayBeWidened?: boolean;
  /** Whether every file is known to hold each field that is read, all flat and needing no conversion. */
  readonly isPlain?: boolean;
}

export interface WantedField {
  readonly field: Field;
  /** By default, all of it. */
  readonly parts?: Parts;
}

/** How to have the engine read one value. */
interface Reader {
  /** The type that the engine gives. */
  readonly type: DataType;
  /** Entries of the `schema` option for its parts. Without them the engine casts the stored value. */
  readonly entries?: readonly string[];
  /** Turns what the engine gives into the table's value. */
  readonly convert?: (value: string) => string;
  /** Whether the files are known to hold it, and each struct and variant inside it. */
  readonly isWhole?: boolean;
}

/** The name of a variant inside the struct that `variantCopies` puts around it. */
export const WRAPPED_VARIANT = ' variant ';
const JSON_NULL = "variant_bytes_to_variant(unhex('01000000'))";
const VARIANT_PARTS = structOf(fieldsOf({ metadata: BINARY, value: BINARY }));

const holdsStruct = (type: DataType): boolean =>
  containsType(type, ({ kind }) => kind === 'struct');

const isFixedWidth = (type: DataType): boolean =>
  isNumeric(type) || isDatetime(type) || type.kind === 'boolean';

/**
 * The engine finds a list's elements by a name that differs between writers, and variants by a mark
 * that many omit. And members can be left unread only if it is known which ones a file has.
 */
export function needsStoredSchema(type: DataType): boolean {
  return containsType(type, ({ kind }) => kind === 'variant' || kind === 'struct');
}

export function schemaEntry(key: string, name: string, { type, entries }: Reader): string {
  const children = entries?.length ? `, children: MAP {${entries.join(', ')}}` : '';
  return `${quoteString(key)}: {name: ${quoteString(name)}, type: ${quoteString(sqlType(type))}, default_value: NULL${children}}`;
}

const converted = ({ convert }: Reader, value: string): string => convert?.(value) ?? value;

class Readers {
  /** Names lambda parameters by depth, so that equal layouts give equal SQL. */
  private depth = 0;

  constructor(private readonly layout: Layout) {}

  /** A field's name in a stored group, with its node if the group is known and has it. */
  find(field: Field, group: StoredNode | undefined): { key: string; node?: StoredNode } {
    const id = this.layout.fieldId?.(field);
    const name = this.layout.storedName?.(field) ?? field.name;
    const node = group && childOf(group, id ?? name);
    return { key: node?.name ?? (id === undefined ? name : ` absent ${id} `), node };
  }

  read(type: DataType, node: StoredNode | undefined, parts: Parts = 'all'): Reader {
    if (type.kind === 'struct') return this.struct(type, node, node ? parts : 'all');
    if (!node) return { type, isWhole: type.kind !== 'variant' };
    if (type.kind === 'variant') return variantReader(type, node);
    if (type.kind !== 'array' && type.kind !== 'map')
      return { type, isWhole: true, convert: this.rebasing(type, node) };
    const item = `item${this.depth++}`;
    const reader =
      type.kind === 'array' ? this.list(type, node, item, parts) : this.map(type, node, item);
    this.depth--;
    return { ...reader, isWhole: true };
  }

  private struct(type: StructType, group: StoredNode | undefined, parts: Parts): Reader {
    const found = type.fields.map((field, index) => ({
      field,
      ...this.find(field, group),
      wanted: partsOfMember(parts, index),
    }));
    // Only a stored member tells whether the struct is NULL, and how many a list has.
    const stored = found.filter(({ node }) => node);
    const witness = stored.some(({ wanted }) => wanted)
      ? undefined
      : (stored.find(({ field }) => isFixedWidth(field.type)) ?? stored[0]);
    if (witness) witness.wanted = SHAPE_ONLY;
    const members = found.map(({ field, key, node, wanted }, index) =>
      wanted
        ? { field, key, reader: this.read(field.type, node, wanted) }
        : {
            field,
            key: ` unread ${index} `,
            reader: { ...this.read(field.type, undefined), isWhole: true },
          },
    );
    const convert = (value: string): string =>
      `CASE WHEN ${value} IS NOT NULL THEN struct_pack(${members.map(({ field, reader }, index) => `${quoteIdentifier(field.name)} := ${converted(reader, `struct_extract_at(${value}, ${index + 1})`)}`).join(', ')}) END`;
    return {
      type: structOf(members.map(({ field, reader }) => ({ ...field, type: reader.type }))),
      entries: members.map(({ field, key, reader }) => schemaEntry(key, field.name, reader)),
      convert: members.some(({ reader }) => reader.convert) ? convert : undefined,
      isWhole: group !== undefined && members.every(({ reader }) => reader.isWhole),
    };
  }

  private list(type: ArrayType, node: StoredNode, item: string, parts: Parts): Reader {
    const repeated = node.isList ? node.children[0]! : node;
    const [only, ...more] = repeated.children;
    const isOneOfOne = only !== undefined && more.length === 0 && !repeated.isList;
    // In legacy lists the repeated node is the element itself, and these names tell the two apart.
    const wrapsElement =
      isOneOfOne &&
      repeated !== node &&
      repeated.name !== 'array' &&
      repeated.name !== `${node.name}_tuple`;
    const element =
      isOneOfOne && !wrapsElement && type.element.kind === 'struct'
        ? this.unwrappedStruct(type.element, repeated)
        : this.read(type.element, isOneOfOne ? only : repeated, parts);
    return {
      type: arrayOf(element.type),
      entries: holdsStruct(element.type)
        ? [schemaEntry(repeated.name, 'element', element)]
        : undefined,
      convert:
        element.convert &&
        ((value) => `list_transform(${value}, lambda ${item}: ${converted(element, item)})`),
    };
  }

  /** The engine takes a repeated struct of one member for that member. */
  private unwrappedStruct({ fields }: StructType, group: StoredNode): Reader {
    const stored = fields.find((field) => this.find(field, group).node);
    const reader = stored ? this.read(stored.type, group.children[0]) : { type: STRING };
    const member = (field: Field, value: string): string =>
      `${quoteIdentifier(field.name)} := ${field === stored ? converted(reader, value) : nativeCast('NULL', field.type)}`;
    return {
      ...reader,
      convert: (value) => `struct_pack(${fields.map((field) => member(field, value)).join(', ')})`,
    };
  }

  private map(type: MapType, node: StoredNode, item: string): Reader {
    const [keys, values] = node.children[0]?.children ?? [];
    const [key, value] = [this.read(type.key, keys), this.read(type.value, values)];
    const entry = `{'key': ${converted(key, `${item}.key`)}, 'value': ${converted(value, `${item}.value`)}}`;
    const read = mapOf(key.type, value.type);
    return {
      type: read,
      entries: holdsStruct(read)
        ? [
            schemaEntry(keys?.name ?? 'key', 'key', key),
            schemaEntry(values?.name ?? 'value', 'value', value),
          ]
        : undefined,
      convert:
        (key.convert ?? value.convert) &&
        ((map) =>
          `map_from_entries(list_transform(map_entries(${map}), lambda ${item}: ${entry}))`),
    };
  }

  private rebasing({ kind }: DataType, node: StoredNode): Reader['convert'] {
    const { calendar } = this.layout;
    if (!calendar?.[node.physicalType === PHYSICAL.int96 ? 'int96' : 'datetimes']) return undefined;
    if (kind === 'date') return rebasedDate;
    if (kind === 'timestamp') return (value) => rebasedTimestamp(value, calendar.timeZone);
    const wasDate = kind === 'timestamp_ntz' && node.physicalType === PHYSICAL.int32;
    return wasDate
      ? (value) => `CAST(${rebasedDate(`CAST(${value} AS DATE)`)} AS TIMESTAMP)`
      : undefined;
  }
}

function variantReader(type: DataType, node: StoredNode): Reader {
  if (node.isVariant) return { type, isWhole: true };
  if (node.children[0]?.name === WRAPPED_VARIANT) {
    return {
      type: structOf(fieldsOf({ variant: type })),
      entries: [schemaEntry(WRAPPED_VARIANT, 'variant', { type })],
      convert: (value) =>
        `CASE WHEN ${value} IS NOT NULL THEN coalesce(struct_extract_at(${value}, 1), ${JSON_NULL}) END`,
    };
  }
  return {
    type: VARIANT_PARTS,
    entries: VARIANT_PARTS.fields.map(({ name, type: part }) =>
      schemaEntry(name, name, { type: part }),
    ),
    convert: (value) =>
      `variant_bytes_to_variant(struct_extract_at(${value}, 1) || struct_extract_at(${value}, 2))`,
    isWhole: true,
  };
}

/** A field's entry in the `schema` option under this name, and the SQL for its value. */
export function columnReader(
  { field, parts }: WantedField,
  name: string,
  layout: Layout,
): { entry: string; value: string } {
  const readers = new Readers(layout);
  const { key, node } = readers.find(field, layout.schema);
  const reader = readers.read(field.type, node, parts);
  // The engine reads only the members that a query uses, but then fails on a file that lacks their
  // parent, and skips the cast from a narrower type. It does not see through TRY.
  const hasMembers = field.type.kind === 'struct' || field.type.kind === 'variant';
  const mustReadWhole = hasMembers && (!reader.isWhole || layout.mayBeWidened);
  return {
    entry: schemaEntry(key, name, reader),
    value: converted(reader, mustReadWhole ? `TRY(${name})` : name),
  };
}
