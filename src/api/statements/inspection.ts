import type { NamespaceEntry } from '../../catalog/catalog-store.js';
import { describeLineage } from '../../catalog/lineage.js';
import { SiltError } from '../../errors.js';
import {
  describeDetail,
  describeHistory,
  DETAIL_COLUMNS,
  HISTORY_COLUMNS,
} from '../../operations/inspect.js';
import type { TableDefinition } from '../../protocol/table-definition.js';
import { arrayOf, field, findField, INT, LONG, STRING, TIMESTAMP } from '../../protocol/types.js';
import type { Field } from '../../protocol/types.js';
import type { InspectionStatement } from '../../sql/statements/inspection.js';
import { callSyntax, selectAllFrom } from '../../sql/syntax.js';
import type { QuerySyntax, TableName } from '../../sql/syntax.js';
import { nameOf, toUrl } from '../../storage/location.js';
import { requirePath } from '../../table/columns.js';
import { NO_RESULT, recordsOutcome, rowsOutcome } from '../outcome.js';
import type { Handlers } from '../outcome.js';
import type { StatementContext } from '../statement-context.js';
import {
  describeColumns,
  describeExtended,
  describeField,
  DESCRIPTION_COLUMNS,
  propertiesOf,
} from './descriptions.js';

const INFO_COLUMNS = { info_name: STRING, info_value: STRING };
const LINEAGE_COLUMNS = {
  direction: STRING,
  depth: INT,
  source: STRING,
  sourceType: STRING,
  sourceLocation: STRING,
  sourceVersion: LONG,
  target: STRING,
  targetLocation: STRING,
  targetVersion: LONG,
  operation: STRING,
  timestamp: TIMESTAMP,
  numCommits: LONG,
  numFiles: LONG,
  files: arrayOf(STRING),
};

async function definitionOf(context: StatementContext, table: TableName): Promise<TableDefinition> {
  return (await context.begin((await context.names.table(table)).log)).table;
}

async function columnsOfQuery(
  { analyzer }: StatementContext,
  query: QuerySyntax,
): Promise<Field[]> {
  return (await analyzer.query(query)).output.map(({ name, type }) => field(name, type));
}

function columnsOf(context: StatementContext, table: TableName): Promise<Field[]> {
  return columnsOfQuery(context, selectAllFrom({ kind: 'table', ...table }, table.at));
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
    return rowsOutcome(DESCRIPTION_COLUMNS, [
      ...describeColumns(snapshot),
      ...(extended ? describeExtended(table, found) : []),
    ]);
  },

  async describeSchema({ names }, { name, extended }) {
    const fullName = names.qualify(name, 2);
    await names.assertExists(fullName);
    const [catalog, schema] = fullName as [string, string];
    const entry = new Map(await names.children([catalog])).get(schema) as NamespaceEntry;
    const properties = Object.entries(entry.properties ?? {}).map((pair) => `(${pair.join(',')})`);
    return rowsOutcome(INFO_COLUMNS, [
      ['Catalog Name', catalog],
      ['Namespace Name', schema],
      ['Comment', entry.comment ?? ''],
      ...(extended
        ? [['Properties', properties.length > 0 ? `(${properties.join(', ')})` : '']]
        : []),
    ]);
  },

  async describeColumn(context, { table: reference, column }) {
    const table = await definitionOf(context, reference);
    const values = describeField(requirePath(table.schema, column).at(-1)!);
    return rowsOutcome(
      INFO_COLUMNS,
      Object.keys(DESCRIPTION_COLUMNS).map((name, index) => [name, values[index] ?? 'NULL']),
    );
  },

  /** Every statement looks for new commits, so there is nothing to refresh. */
  async refreshTable(context, { table }) {
    await columnsOf(context, table);
    return NO_RESULT;
  },

  async describeQuery(context, { query }) {
    return rowsOutcome(
      DESCRIPTION_COLUMNS,
      (await columnsOfQuery(context, query)).map(describeField),
    );
  },

  async describeDetail(context, { table }) {
    const located = await context.names.table(table);
    const { snapshot } = await context.begin(located.log);
    return recordsOutcome(DETAIL_COLUMNS, [await describeDetail(context.job, snapshot, located)]);
  },

  async describeHistory({ job, names }, { table, limit }) {
    const { log } = await names.table(table);
    return recordsOutcome(HISTORY_COLUMNS, await describeHistory(job, log, limit));
  },

  async describeLineage({ job, names }, { table, direction }) {
    const { log } = await names.table(table);
    return recordsOutcome(
      LINEAGE_COLUMNS,
      await describeLineage(job, names.warehouse, log, direction),
    );
  },

  async showProperties(context, { table, key }) {
    const properties = propertiesOf(await definitionOf(context, table));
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
    const table = await definitionOf(context, reference);
    if (table.partitionFields.length === 0)
      throw new SiltError(
        'DELTA_SHOW_PARTITION_IN_NON_PARTITIONED_TABLE',
        `${reference.parts.join('.')} is not partitioned.`,
      );
    const stray = values.find(
      ({ column }) => !findField(table.partitionFields, column.parts.join('.')),
    );
    if (stray)
      throw new SiltError(
        'DELTA_SHOW_PARTITION_IN_NON_PARTITIONED_COLUMN',
        `${stray.column.parts.join('.')} is not a partition column. Those are ${table.partitionFields.map(({ name }) => name).join(', ')}.`,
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
