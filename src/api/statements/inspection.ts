import type { Value } from '../../engine/values/decode.js';
import { SiltError } from '../../errors.js';
import {
  describeDetail,
  DETAIL_COLUMNS,
  HISTORY_COLUMNS,
  historyOf,
} from '../../operations/inspect.js';
import { clusteringColumns } from '../../protocol/clustering.js';
import type { TableDefinition } from '../../protocol/table-definition.js';
import { findField, LONG, STRING, typeName } from '../../protocol/types.js';
import type { Field } from '../../protocol/types.js';
import type { InspectionStatement } from '../../sql/statements/inspection.js';
import { callSyntax, selectAllFrom } from '../../sql/syntax.js';
import type { TableName } from '../../sql/syntax.js';
import { nameOf, toUrl } from '../../storage/location.js';
import { requirePath } from '../../table/columns.js';
import { NO_RESULT, recordsOutcome, rowsOutcome } from '../outcome.js';
import type { Handlers } from '../outcome.js';
import type { StatementContext } from '../statement-context.js';

const DESCRIPTION_COLUMNS = { col_name: STRING, data_type: STRING, comment: STRING };

function describeField({
  name,
  type,
  metadata,
}: Pick<Field, 'name' | 'type'> & Partial<Field>): Value[] {
  return [
    name,
    (metadata?.__CHAR_VARCHAR_TYPE_STRING as string | undefined) ?? typeName(type),
    (metadata?.comment as string | undefined) ?? null,
  ];
}

/** The stored properties, with the protocol spelled as properties too. */
function propertiesOf({ metadata, protocol }: TableDefinition): [string, string][] {
  const features = (protocol.writerFeatures ?? []).map((name): [string, string] => [
    `delta.feature.${name}`,
    'supported',
  ]);
  const versions = {
    'delta.minReaderVersion': String(protocol.minReaderVersion),
    'delta.minWriterVersion': String(protocol.minWriterVersion),
  };
  return [...Object.entries({ ...metadata.configuration, ...versions }), ...features].sort(
    ([a], [b]) => (a < b ? -1 : 1),
  );
}

async function columnsOf(
  { analyzer }: StatementContext,
  table: TableName,
): Promise<readonly Pick<Field, 'name' | 'type'>[]> {
  return (await analyzer.query(selectAllFrom({ kind: 'table', ...table }, table.at))).output;
}

export const INSPECTION_HANDLERS: Handlers<InspectionStatement> = {
  async describeTable(context, { table: reference, extended }) {
    const isTemporary = context.names.temporaryView(reference) !== undefined;
    const isFile = (await context.names.pathIn(reference, 'parquet', 'json', 'csv')) !== undefined;
    const found = isTemporary || isFile ? undefined : await context.names.require(reference);
    if (found?.kind !== 'table')
      return rowsOutcome(
        DESCRIPTION_COLUMNS,
        (await columnsOf(context, reference)).map(describeField),
      );
    const { table, snapshot } = await context.begin(found.log);
    const rows = table.schema.fields.map(describeField);
    if (table.partitionFields.length > 0)
      rows.push(
        ['# Partition Information', '', ''],
        ['# col_name', 'data_type', 'comment'],
        ...table.partitionFields.map(describeField),
      );
    const clustering = clusteringColumns(table, snapshot.state.domains).map((path) => ({
      ...path.at(-1)!,
      name: path.map(({ name }) => name).join('.'),
    }));
    if (clustering.length > 0)
      rows.push(
        ['# Clustering Information', '', ''],
        ['# col_name', 'data_type', 'comment'],
        ...clustering.map(describeField),
      );
    const details = {
      Name: found.name?.join('.'),
      Type: found.managed ? 'MANAGED' : 'EXTERNAL',
      Comment: table.metadata.description,
      Location: found.url,
      Provider: 'delta',
      'Table Properties': `[${propertiesOf(table)
        .map((pair) => pair.join('='))
        .join(',')}]`,
    };
    if (extended)
      rows.push(
        ['', '', ''],
        ['# Detailed Table Information', '', ''],
        ...Object.entries(details).flatMap(([key, value]) => (value ? [[key, value, '']] : [])),
      );
    return rowsOutcome(DESCRIPTION_COLUMNS, rows);
  },

  async describeColumn(context, { table: reference, column }) {
    const { table } = await context.begin((await context.names.table(reference)).log);
    const values = describeField(requirePath(table.schema, column).at(-1)!);
    return rowsOutcome(
      { info_name: STRING, info_value: STRING },
      Object.keys(DESCRIPTION_COLUMNS).map((name, index) => [name, values[index] ?? 'NULL']),
    );
  },

  /** Every statement looks for new commits, so there is nothing to refresh. */
  async refreshTable(context, { table }) {
    await columnsOf(context, table);
    return NO_RESULT;
  },

  async describeQuery({ analyzer }, { query }) {
    return rowsOutcome(
      DESCRIPTION_COLUMNS,
      (await analyzer.query(query)).output.map(describeField),
    );
  },

  async describeDetail(context, { table }) {
    const located = await context.names.table(table);
    const { snapshot } = await context.begin(located.log);
    return recordsOutcome(DETAIL_COLUMNS, [await describeDetail(context.job, snapshot, located)]);
  },

  async describeHistory({ names }, { table, limit }) {
    return recordsOutcome(HISTORY_COLUMNS, await historyOf((await names.table(table)).log, limit));
  },

  async showProperties(context, { table, key }) {
    const properties = propertiesOf(
      (await context.begin((await context.names.table(table)).log)).table,
    );
    const asked = properties.find(([name]) => name === key) ?? [
      key!,
      `Table ${table.parts.join('.')} does not have property: ${key}`,
    ];
    return rowsOutcome({ key: STRING, value: STRING }, key === undefined ? properties : [asked]);
  },

  async showColumns(context, { table }) {
    return rowsOutcome(
      { col_name: STRING },
      (await columnsOf(context, table)).map(({ name }) => [name]),
    );
  },

  async showPartitions(context, { table: reference, values }) {
    const { table } = await context.begin((await context.names.table(reference)).log);
    if (table.partitionFields.length === 0)
      throw new SiltError(
        'DELTA_SHOW_PARTITION_IN_NON_PARTITIONED_TABLE',
        'The table is not partitioned.',
      );
    const stray = values.find(
      ({ column }) => !findField(table.partitionFields, column.parts.join('.')),
    );
    if (stray)
      throw new SiltError(
        'DELTA_SHOW_PARTITION_IN_NON_PARTITIONED_COLUMN',
        `${stray.column.parts.join('.')} is not a partition column.`,
        { at: stray.column.at },
      );
    const tests = values.map(({ column, value }) => callSyntax('<=>', [column, value], column.at));
    const items = table.partitionFields.map(
      ({ name }) => ({ kind: 'name', parts: [name], at: reference.at }) as const,
    );
    const body = {
      ...selectAllFrom({ kind: 'table', ...reference }, reference.at),
      where:
        tests.length > 0
          ? tests.reduce((all, each) => callSyntax('and', [all, each], each.at))
          : undefined,
      distinct: true,
      items,
    };
    return {
      plan: await context.analyzer.query({
        kind: 'ordered',
        body,
        orderBy: items.map((expression) => ({ expression, descending: false, nullsFirst: true })),
      }),
    };
  },

  async list({ names, environment: { storage } }, { path }) {
    const location = names.warehouse.locate(path);
    const shown = /^dbfs:/i.test(path) ? path.replace(/\/+$/, '') : toUrl(location);
    const columns = { path: STRING, name: STRING, size: LONG, modificationTime: LONG };
    const file = await storage.head(location);
    if (file)
      return rowsOutcome(columns, [
        [shown, nameOf(location), BigInt(file.size), BigInt(file.modificationTime)],
      ]);
    const entries = await storage.list(location);
    if (entries.length === 0) throw new SiltError('PATH_NOT_FOUND', `There is nothing at ${path}.`);
    return rowsOutcome(
      columns,
      entries.map(({ name, isFolder, size, modificationTime, location: child }) => {
        const slash = isFolder ? '/' : '';
        return [
          (shown.startsWith('file:') ? toUrl(child) : `${shown}/${name}`) + slash,
          name + slash,
          BigInt(isFolder ? 0 : size),
          BigInt(modificationTime),
        ];
      }),
    );
  },
};
