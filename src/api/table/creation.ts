import { shown, SiltError } from '../../errors.js';
import type { DeltaLog } from '../../log/delta-log.js';
import { createTable } from '../../operations/create.js';
import { plainType } from '../../protocol/columns.js';
import { field, mapFields, structOf } from '../../protocol/types.js';
import type { Field } from '../../protocol/types.js';
import { parseField, parseType } from '../../sql/parser/types.js';
import type { GivenRows } from '../../table/given-rows.js';
import { invalidOptions } from '../option-checks.js';
import type { OpenOptions, RunOptions } from '../options.js';
import { withRows } from '../row-source.js';
import type { RowSource } from '../row-source.js';
import type { StatementContext } from '../statement-context.js';
import { columnSyntax, parseText, propertyTexts } from './arguments.js';
import type { TableProperties } from './arguments.js';

export interface ColumnDefinition {
  readonly name: string;
  /** Spark's name for it, such as `int` or `array<string>`. */
  readonly type: string;
  /** Default true. */
  readonly nullable?: boolean;
  readonly comment?: string;
}

/** `'id BIGINT NOT NULL, name STRING'`, or `{ id: 'bigint', name: 'string' }`, or a list of columns. */
export type SchemaDefinition =
  string | Readonly<Record<string, string>> | readonly ColumnDefinition[];

export interface CreateOptions<T> extends OpenOptions, RunOptions {
  /** Without it, the schema is inferred from `rows`. */
  readonly schema?: SchemaDefinition;
  readonly rows?: RowSource<T>;
  readonly partitionBy?: readonly string[];
  readonly clusterBy?: readonly string[];
  readonly comment?: string;
  readonly properties?: TableProperties;
  /** What to do if a table is there already. Default `error`. */
  readonly mode?: 'error' | 'ignore' | 'overwrite';
}

export const CREATE_KEYS = [
  'schema',
  'rows',
  'partitionBy',
  'clusterBy',
  'comment',
  'properties',
  'mode',
];

export function schemaFields(schema: SchemaDefinition): Field[] {
  if (typeof schema === 'string')
    return parseText(schema, (parser) => parser.commaSeparated(parseField));
  const columns: readonly ColumnDefinition[] = Array.isArray(schema)
    ? schema
    : Object.entries(schema).map(([name, type]) => ({ name, type }));
  return columns.map((column) => {
    if (typeof column?.name !== 'string' || typeof column.type !== 'string')
      throw invalidOptions(
        `A column of a schema has a name and a type in text, such as { name: 'id', type: 'bigint' }, not ${shown(column)}.`,
      );
    const { name, type, nullable = true, comment } = column;
    const [declared, isRequired] = parseText(
      type,
      (parser) => [parseType(parser), parser.accept('NOT', 'NULL')] as const,
    );
    return {
      ...field(name, declared, nullable && !isRequired),
      metadata: comment === undefined ? {} : { comment },
    };
  });
}

function assertAllKnown(fields: readonly Field[]): void {
  mapFields(structOf(fields), (member) => {
    if ((member.type.kind === 'array' ? member.type.element : member.type).kind !== 'void')
      return member;
    throw new SiltError(
      'UNABLE_TO_INFER_SCHEMA',
      `The column ${member.name} has no values to infer its type from. Give a schema.`,
    );
  });
}

export async function createFromOptions<T>(
  context: StatementContext,
  log: DeltaLog,
  options: CreateOptions<T>,
): Promise<void> {
  const { schema, rows: source, mode = 'error', partitionBy = [], clusterBy, comment } = options;
  if (!schema && !source)
    throw new SiltError(
      'UNABLE_TO_INFER_SCHEMA',
      'A new table needs a schema, or rows to infer one from.',
    );
  if (mode === 'ignore' && (await context.begin(log)).snapshot.exists) return;
  const columns = schema ? schemaFields(schema) : undefined;
  const create = async (rows?: GivenRows): Promise<void> => {
    const fields = columns ?? rows!.fields.map(({ name, type }) => field(name, plainType(type)));
    if (!columns) assertAllKnown(fields);
    await createTable(context, log, {
      replace: mode === 'overwrite',
      isManaged: false,
      columns: fields,
      rows,
      partitionBy,
      clusterBy: clusterBy?.map((name) => columnSyntax(name, fields).parts),
      comment,
      properties: propertyTexts(options.properties),
    });
  };
  const wanted = columns ? { known: columns } : { allowsExtra: () => true };
  await (source ? withRows(context.job, source, wanted, create) : create());
}
