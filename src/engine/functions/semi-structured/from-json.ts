import { SiltError } from '../../../errors.js';
import {
  containsType,
  isInterval,
  isNested,
  STRING,
  structOf,
  typeName,
} from '../../../protocol/types.js';
import type { DataType, StructType } from '../../../protocol/types.js';
import type { Binding, CallSite, Form } from '../../../sql/function.js';
import { member, packStruct } from '../../emit/fragments.js';
import { quoteString, raise } from '../../emit/quote.js';
import { ifPresent, once } from '../../emit/variables.js';
import { argumentAs } from '../toolkit/arguments.js';
import { mismatch, unsupported } from '../toolkit/errors.js';
import { readDocument } from './json-read.js';
import type { JsonReader } from './json-read.js';
import {
  checkDepth,
  optionsArgument,
  schemaArgument,
  textContext,
  TIME_OPTIONS,
  timeReaders,
} from './text-options.js';

/** These matter only to files, or to inferring a schema. */
const IGNORED_OPTIONS = ['multiLine', 'primitivesAsString', 'prefersDecimal'];

function checkSchema(type: DataType): void {
  if (!isNested(type) && type.kind !== 'variant')
    throw mismatch(
      'INVALID_JSON_SCHEMA',
      `The schema in from_json must be a struct, an array, a map or a variant, not ${typeName(type)}.`,
    );
  if (containsType(type, (part) => part.kind === 'map' && part.key.kind !== 'string'))
    throw mismatch(
      'INVALID_JSON_MAP_KEY_TYPE',
      `The keys of a JSON map are strings, so from_json cannot give ${typeName(type)}.`,
    );
  checkDepth('from_json', type);
  if (containsType(type, isInterval))
    throw unsupported('from_json cannot read intervals. Read strings and cast them.');
}

function failing(json: string, wanted: DataType): string {
  const message = `concat(left(${json}, 200), ${quoteString(` is not JSON for ${typeName(wanted)}.`)})`;
  return raise('MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION', message, wanted);
}

/** Fills the field at `index` with the whole text, where that does not fit the other fields. */
function readRecord(sql: string, type: StructType, index: number, reader: JsonReader): string {
  const others = structOf(type.fields.toSpliced(index, 1));
  return once(sql, (text) => {
    const fits = `TRY(${readDocument(text, others, { ...reader, malformed: failing })}) IS NOT NULL`;
    return ifPresent(readDocument(text, others, reader), (row) =>
      packStruct(
        type.fields.map(({ name }) => name),
        others.fields
          .map((_, at) => member(row, at))
          .toSpliced(index, 0, `CASE WHEN NOT (${fits}) THEN ${text} END`),
      ),
    );
  });
}

/** Where the schema has its field for malformed texts, or -1. */
function corruptFieldOf(type: DataType, name = '_corrupt_record'): number {
  const fields = type.kind === 'struct' ? type.fields : [];
  const index = fields.findIndex((field) => field.name === name);
  if (index >= 0 && fields[index]!.type.kind !== 'string')
    throw new SiltError(
      'INVALID_CORRUPT_RECORD_TYPE',
      `The field ${name} must be a string, not ${typeName(fields[index]!.type)}.`,
    );
  if (index >= 0 && fields.length === 1)
    throw unsupported(`The schema in from_json needs a field besides ${name}.`);
  return index;
}

export function bindFromJson(site: CallSite): Binding {
  const type = schemaArgument(site, 1);
  checkSchema(type);
  const options = optionsArgument(site, 2, [
    'mode',
    'columnNameOfCorruptRecord',
    ...IGNORED_OPTIONS,
    ...TIME_OPTIONS,
  ]);
  const mode = options.get('mode')?.toUpperCase() ?? 'PERMISSIVE';
  if (mode !== 'PERMISSIVE' && mode !== 'FAILFAST')
    throw unsupported(`The mode of from_json is PERMISSIVE or FAILFAST, not ${mode}.`);
  const corruptAt = corruptFieldOf(type, options.get('columnnameofcorruptrecord'));
  const form: Form = ([sql], context) => {
    const reader = {
      ...textContext(context, type),
      ...(mode === 'FAILFAST' && { malformed: failing }),
    };
    return corruptAt < 0
      ? readDocument(sql!, type, reader)
      : readRecord(sql!, type as StructType, corruptAt, reader);
  };
  return {
    label: ([text]) => (type.kind === 'map' ? 'entries' : `from_json(${text})`),
    args: [argumentAs(site, 0, STRING), ...timeReaders(site, type, options)],
    type,
    form,
  };
}
