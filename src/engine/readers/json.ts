import { hasCode, messageOf, SiltError } from '../../errors.js';
import { arrayOf, field, findField, isNested, STRING, structOf } from '../../protocol/types.js';
import type { DataType } from '../../protocol/types.js';
import { mapConcurrently, PARALLEL_REQUESTS } from '../../storage/concurrency.js';
import { member, packStruct } from '../emit/fragments.js';
import { nativeCast } from '../emit/quote.js';
import { mapList, once } from '../emit/variables.js';
import { jsonParts } from '../functions/semi-structured/json-text.js';
import type { Job } from '../job.js';
import { readGroups, withOffsets } from './source.js';
import type { Conversion, LocalFile, ReadRequest, TextColumn, TextSource } from './source.js';
import {
  fileArguments,
  fileItems,
  findRecord,
  isGzip,
  MAX_RECORD_BYTES,
  recordsOf,
} from './text-file.js';
import { example } from './survey.js';
import type { Example } from './survey.js';
import type { TextRecord } from './text-file.js';

/** What the engine finds at one place in all the records: a type's name, a list or an object. */
type Shape = string | readonly [Shape] | { readonly [key: string]: Shape };

/** How to read one place in the records. */
interface Reader {
  /** The shape to ask of the engine, which has text at every leaf so that no digit is lost. */
  readonly shape: Shape;
  conversion(conversionOf: (column: TextColumn) => Conversion): Conversion;
}

interface Place {
  readonly path: readonly string[];
  readonly sql: string;
  readonly isList: boolean;
}

const MALFORMED = 'MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION';
const MAX_FIELDS = 10_000;
const MAX_DEPTH = 50;

const isList = (shape: Shape): shape is readonly [Shape] => Array.isArray(shape);

class Readers {
  readonly columns: TextColumn[] = [];

  constructor(private readonly infers: boolean) {}

  read(shape: Shape, known: DataType | undefined, place: Place): Reader {
    if (this.columns.length > MAX_FIELDS || place.path.length > MAX_DEPTH)
      throw new SiltError(
        'UNABLE_TO_INFER_SCHEMA',
        `The JSON has more than ${MAX_FIELDS} different fields, or nests more than ${MAX_DEPTH} deep. Read ${place.path[0]} as a MAP or VARIANT through the option schemaHints.`,
      );
    if (isList(shape) && (!known || known.kind === 'array'))
      return this.list(shape[0], known?.element, place);
    if (typeof shape === 'object' && !isList(shape) && (!known || known.kind === 'struct'))
      return this.struct(shape, known, place);
    const isText = !this.infers || shape === 'VARCHAR';
    return this.leaf(known ?? (isText ? STRING : undefined), shape === 'JSON', place);
  }

  private leaf(type: DataType | undefined, isMixed: boolean, { path, sql, isList }: Place): Reader {
    const column: TextColumn = {
      name: path.join('.'),
      sql,
      isList,
      // Numbers in the company of strings stay as they are written.
      type: type ?? (isMixed ? STRING : undefined),
      locate: (file, value) => {
        const written = [JSON.stringify(value), `:${value}`, `: ${value}`];
        return findRecord(recordsOf(file), ({ text }) =>
          written.some((each) => text.includes(each)),
        ).catch(() => undefined);
      },
    };
    this.columns.push(column);
    const keepsQuotes = type !== undefined && (isNested(type) || type.kind === 'variant');
    return {
      shape: keepsQuotes ? 'JSON' : 'VARCHAR',
      conversion: (conversionOf) => conversionOf(column),
    };
  }

  private list(shape: Shape, known: DataType | undefined, place: Place): Reader {
    const element = this.read(shape, known, {
      ...place,
      sql: place.isList ? `flatten(${place.sql})` : place.sql,
      isList: true,
    });
    return {
      shape: [element.shape],
      conversion(conversionOf) {
        const { type, convert } = element.conversion(conversionOf);
        return { type: arrayOf(type), convert: (list) => mapList(list, convert) };
      },
    };
  }

  members(
    shape: Readonly<Record<string, Shape>>,
    known: DataType | undefined,
    { path, sql, isList }: Place,
  ): [string, Reader][] {
    const seen = new Map<string, string>();
    return Object.entries(shape).map(([key, inner], index) => {
      const other = seen.get(key.toLowerCase());
      if (other !== undefined || key === '')
        throw new SiltError(
          'COLUMN_ALREADY_EXISTS',
          `The JSON has ${key ? `both the keys ${other} and ${key}, but column names ignore case` : 'an empty key, which cannot name a column'}. Rename it${path[0] ? `, or read ${path[0]} as a MAP or VARIANT through the option schemaHints` : ''}.`,
        );
      seen.set(key.toLowerCase(), key);
      const type = known?.kind === 'struct' ? findField(known.fields, key)?.type : undefined;
      return [
        key,
        this.read(inner, type, {
          path: [...path, key],
          isList,
          sql: isList ? mapList(sql, (item) => member(item, index)) : member(sql, index),
        }),
      ];
    });
  }

  private struct(
    shape: Readonly<Record<string, Shape>>,
    known: DataType | undefined,
    place: Place,
  ): Reader {
    const members = this.members(shape, known, place);
    return {
      shape: shapeOf(members),
      conversion(conversionOf) {
        const parts = members.map(([name, reader]) => ({
          name,
          ...reader.conversion(conversionOf),
        }));
        const pack = (value: string): string =>
          packStruct(
            parts.map(({ name }) => name),
            parts.map(({ convert }, index) => convert(member(value, index))),
          );
        return {
          type: structOf(parts.map(({ name, type }) => field(name, type))),
          convert: (value) => `CASE WHEN ${value} IS NOT NULL THEN ${pack(value)} END`,
        };
      },
    };
  }
}

function shapeOf(members: readonly [string, Reader][]): Shape {
  return Object.fromEntries(members.map(([key, { shape }]) => [key, shape]));
}

function isBroken({ text }: TextRecord): boolean {
  try {
    JSON.parse(text.trim() || '0');
    return false;
  } catch {
    return true;
  }
}

/** The engine's count of lines is not exact, and it does not say which file is not UTF-8. */
async function explained(error: unknown, files: readonly LocalFile[]): Promise<unknown> {
  if (hasCode(error, 'INVALID_UTF8_STRING'))
    for (const file of files) await findRecord(recordsOf(file), () => false);
  const found =
    /Malformed JSON in file "(.*)", at byte \d+ in (line|record)\D* (\d+): ([^.]*)/.exec(
      messageOf(error),
    );
  const file = found && files.find(({ path }) => path === found[1]);
  if (!file) return error;
  const [, , unit, number, cause] = found;
  const broken = await findRecord(recordsOf(file), isBroken);
  const spansLines = !broken || (unit !== 'line' && /^\s*[[{]/.test(broken.text));
  const place = spansLines ? `in or just before ${unit} ${number}` : `on line ${broken.line}`;
  return new SiltError(MALFORMED, `${file.label} is not valid JSON ${place}: ${cause}.`, {
    cause: error,
  });
}

/** Records that make no row, each as a condition and what to say of it. */
const FAULTS = [
  ["NOT starts_with(json, '{')", "where an object with a row's columns should be"],
  [
    once('json_keys(json)', (keys) => `len(${keys}) > list_unique(${keys})`),
    'in which a key is repeated',
  ],
] as const;

async function recordShape(
  job: Job,
  records: string,
  files: readonly LocalFile[],
): Promise<Readonly<Record<string, Shape>>> {
  const items = [
    'json_group_structure(json)',
    ...FAULTS.map(([condition]) => example(condition, 'left(json, 80)')),
  ];
  const sql = `SELECT ${items.map((item) => nativeCast(item, STRING)).join(', ')} FROM (${records})`;
  const [found] = await job
    .query(
      sql,
      items.map(() => STRING),
    )
    .catch(async (error: unknown) => {
      throw await explained(error, files);
    });
  const [shape, ...examples] = (found as (string | null)[]).map((json): unknown =>
    JSON.parse(json ?? 'null'),
  ) as [Shape | null, ...(Example | null)[]];
  for (const [index, fault] of examples.entries())
    if (fault)
      throw new SiltError(
        MALFORMED,
        `${files[fault.file]!.label} holds ${fault.text} ${FAULTS[index]![1]}.`,
      );
  return shape && typeof shape === 'object' && !isList(shape) ? shape : {};
}

/** JSON Lines, arrays of objects, and objects that span lines. */
export async function jsonSource(job: Job, request: ReadRequest): Promise<TextSource> {
  const { options, known } = request;
  const described = await mapConcurrently(request.files, PARALLEL_REQUESTS, async (file) => ({
    ...file,
    isCompressed: await isGzip(file.path),
  }));
  const groups = readGroups(described, ({ isCompressed }) => String(isCompressed));
  const records = withOffsets(groups)
    .map(
      ([group, offset]) =>
        `SELECT json, ${fileItems(group, offset, request).join(', ')} FROM read_json_objects(${fileArguments(group, group[0]!.isCompressed)}, format = 'auto', maximum_object_size = ${MAX_RECORD_BYTES})`,
    )
    .join(' UNION ALL ');
  const files = groups.flat();
  const found = Object.entries(await recordShape(job, records, files));
  const wanted = found.filter(([key]) => !options.schema || findField(options.schema, key));
  const readers = new Readers(options.inferSchema !== false);
  const members = readers.members(Object.fromEntries(wanted), structOf(known), {
    path: [],
    sql: 'parts',
    isList: false,
  });
  return {
    files,
    rows: `SELECT * EXCLUDE (json), ${jsonParts('json', shapeOf(members))} AS parts FROM (${records})`,
    columns: readers.columns,
    separators: [],
    fields: (conversionOf) =>
      members.map(([name, reader], index) => {
        const { type, convert } = reader.conversion(conversionOf);
        return { name, type, sql: convert(member('parts', index)) };
      }),
  };
}
