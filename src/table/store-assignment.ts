import { allOf, call, guard } from '../engine/functions/registry.js';
import { messageText } from '../engine/message-text.js';
import { SiltError } from '../errors.js';
import type { ErrorCode } from '../errors.js';
import { plainType } from '../protocol/columns.js';
import { canWiden } from '../protocol/type-widening.js';
import { findField, isNested, sameName, sameType, typeName } from '../protocol/types.js';
import type { DataType, Field, MapType, StringType, StructType } from '../protocol/types.js';
import { canCast, castTo } from '../sql/coercion.js';
import { describeName } from '../sql/describe.js';
import { fieldOf, intLiteral, literal, stringLiteral } from '../sql/expression.js';
import type { Expression } from '../sql/expression.js';
import { asDeclared, hasLengthLimit } from './declared-types.js';
import { nullWhere, overElements, structFrom } from './nested-values.js';

/**
 * How a value meets a column's type.
 * - `position`: struct fields in order, as in INSERT.
 * - `name`: struct fields by name, and all must be there, as in UPDATE and MERGE.
 * - `partial`: by name, and those missing are NULL or keep their old value, as with schema evolution.
 * - `lossless`: as `partial`, but only conversions that lose nothing, as for a data frame.
 */
export type Matching = 'position' | 'name' | 'partial' | 'lossless';

interface Place {
  readonly path: readonly string[];
  readonly matching: Matching;
  /** The value being replaced. */
  readonly old?: Expression;
}

const STRUCT_MISMATCH: Readonly<Record<Matching, ErrorCode>> = {
  position: 'DELTA_INSERT_COLUMN_ARITY_MISMATCH',
  name: 'DELTA_UPDATE_SCHEMA_MISMATCH_EXPRESSION',
  partial: 'DELTA_METADATA_MISMATCH',
  lossless: 'DELTA_METADATA_MISMATCH',
};

function mismatch(
  from: DataType,
  to: DataType,
  { path, matching }: Place,
  advice: string,
): SiltError {
  return new SiltError(
    matching === 'lossless'
      ? 'DELTA_FAILED_TO_MERGE_FIELDS'
      : 'DATATYPE_MISMATCH.CAST_WITHOUT_SUGGESTION',
    `The column ${describeName(path)} is ${typeName(to)}, and cannot store a value of type ${typeName(from)}. ${advice}`,
  );
}

/** CHAR is padded with spaces. */
function limitLength(text: Expression, { limit }: StringType, { path }: Place): Expression {
  if (!limit) return text;
  const length = intLiteral(limit.length);
  const fitted = limit.kind === 'char' ? call('rpad', text, length, stringLiteral(' ')) : text;
  const rule = `The column ${describeName(path)} is ${limit.kind.toUpperCase()}(${limit.length}), but a row has the longer value '`;
  const message = messageText([rule, { value: text }, "'."]);
  return guard(
    fitted,
    call('>', call('length', text), length),
    'DELTA_EXCEED_CHAR_VARCHAR_LIMIT',
    message,
  );
}

/** For each field of `to`, the index of the field of `from` that fills it, or -1. */
function matchFields(from: StructType, to: StructType, place: Place): number[] {
  const { matching, path } = place;
  const fail = (detail: string): never => {
    throw new SiltError(
      STRUCT_MISMATCH[matching],
      `The column ${describeName(path)} is ${typeName(to)}, but the value ${detail}.`,
    );
  };
  if (matching === 'position') {
    if (from.fields.length !== to.fields.length) fail(`has ${from.fields.length} field(s)`);
    return to.fields.map((_, index) => index);
  }
  const extra = from.fields.find(({ name }) => !findField(to.fields, name));
  if (extra) fail(`also has the field ${extra.name}. Turn on schema evolution to add it`);
  return to.fields.map(({ name }) => {
    const index = from.fields.findIndex((member) => sameName(member.name, name));
    return index < 0 && matching === 'name' ? fail(`lacks the field ${name}`) : index;
  });
}

function storeStruct(value: Expression, to: StructType, place: Place): Expression {
  const { path, matching, old } = place;
  const sources = matchFields(value.type as StructType, to, place);
  const members = to.fields.map(({ name, type }, index) => {
    const before = old && fieldOf(old, index);
    if (sources[index]! < 0) return before ?? literal(null, plainType(type));
    return storeIn(fieldOf(value, sources[index]!), type, {
      path: [...path, name],
      matching,
      old: before,
    });
  });
  const origins = old && sources.includes(-1) ? [value, old] : [value];
  return nullWhere(
    allOf(origins.map((origin) => call('isnull', origin))),
    structFrom(to.fields, members),
  );
}

function storeMap(value: Expression, to: MapType, { path, matching }: Place): Expression {
  const parts = [
    { name: 'key', type: to.key },
    { name: 'value', type: to.value },
  ];
  const storeEntry = (entry: Expression): Expression =>
    structFrom(
      parts,
      parts.map(({ name, type }, index) =>
        storeIn(fieldOf(entry, index), type, { path: [...path, name], matching }),
      ),
    );
  return call(
    'map_from_entries',
    overElements('transform', call('map_entries', value), storeEntry),
  );
}

function storeIn(value: Expression, to: DataType, place: Place): Expression {
  const from = value.type;
  const { path, matching } = place;
  // Such a value is always NULL, but may raise an error on the way, as assert_true does.
  if (from.kind === 'void')
    return value.kind === 'literal' ? literal(null, plainType(to)) : castTo(value, plainType(to));
  if (sameType(from, to) && !hasLengthLimit(to)) return value;
  if (from.kind === to.kind && isNested(to)) {
    if (to.kind === 'struct') return storeStruct(value, to, place);
    if (to.kind === 'map') return storeMap(value, to, place);
    return overElements('transform', value, (element) =>
      storeIn(element, to.element, { path: [...path, 'element'], matching }),
    );
  }
  if (matching === 'lossless' && !sameType(from, to) && !canWiden(from, to))
    throw mismatch(from, to, place, 'Cast the value, or overwrite the table with overwriteSchema.');
  if (!canCast(from, to)) throw mismatch(from, to, place, 'Convert the value first.');
  const cast = castTo(value, plainType(to), 'store');
  return to.kind === 'string' ? limitLength(cast, to, place) : cast;
}

/** A value converted for a column or field. One that does not fit fails; none is wrapped or cut. */
export function storeAs(
  value: Expression,
  field: Field,
  matching: Matching = 'name',
  old?: Expression,
): Expression {
  return storeIn(value, asDeclared(field).type, { path: [field.name], matching, old });
}
