import type { Command } from 'commander';
import { rowsToJson } from '../../api/formats.js';
import type { Action, AddFile, RemoveFile } from '../../protocol/actions.js';
import { parseSchema } from '../../protocol/schema.js';
import { physicalRowCount } from '../../protocol/statistics.js';
import { typeName } from '../../protocol/types.js';
import { addCommand, tableReference, wholeNumber, withLakehouse } from '../common.js';
import type { CommonOptions } from '../common.js';
import { print, printable } from '../terminal.js';

/** A heading, then labelled details. Those with no value are left out. */
type Description = [heading: string, details?: Record<string, unknown>];

function describeFile(file: AddFile | RemoveFile): Description {
  const bounds = (section: string): unknown =>
    file.stats &&
    new RegExp(`"${section}":(\\{.*?\\})(?=,"(?:maxValues|nullCount|tightBounds)"|\\}$)`).exec(
      file.stats,
    )?.[1];
  return [
    file.path,
    {
      partition: file.partitionValues,
      bytes: file.size,
      rows: physicalRowCount(file),
      'deleted rows': file.deletionVector?.cardinality,
      min: bounds('minValues'),
      max: bounds('maxValues'),
      'data change': file.dataChange ? undefined : 'no',
    },
  ];
}

function describeAction(action: Action): Description {
  const { commitInfo, protocol, metaData, add, remove, txn } = action;
  const file = add ?? remove;
  if (file) return describeFile(file);
  if (commitInfo) {
    const time = commitInfo.inCommitTimestamp ?? commitInfo.timestamp;
    const {
      operation = '',
      operationParameters: parameters,
      operationMetrics: metrics,
      readVersion,
      engineInfo: engine,
      userMetadata: note,
    } = commitInfo;
    return [
      operation,
      {
        time: typeof time === 'number' ? new Date(time).toJSON() : time,
        parameters,
        metrics,
        'read version': readVersion,
        engine,
        note,
      },
    ];
  }
  if (protocol)
    return [
      `reader ${protocol.minReaderVersion}, writer ${protocol.minWriterVersion}`,
      { features: protocol.writerFeatures },
    ];
  if (metaData) {
    const columns = parseSchema(metaData.schemaString).fields.map(
      ({ name, type, nullable }) => `${name} ${typeName(type)}${nullable ? '' : ' not null'}`,
    );
    return [
      `table ${metaData.id}`,
      {
        columns,
        'partitioned by': metaData.partitionColumns,
        comment: metaData.description,
        properties: metaData.configuration,
      },
    ];
  }
  return [txn ? `${txn.appId} at version ${txn.version}` : rowsToJson(Object.values(action)[0])];
}

function detailText(value: unknown): string {
  if (Array.isArray(value)) return value.join(', ');
  if (value instanceof Object)
    return Object.entries(value)
      .map(([key, item]) => `${key}=${item instanceof Object ? rowsToJson(item) : item}`)
      .join(', ');
  return String(value ?? '');
}

function actionText(action: Action): string {
  const kind = Object.entries(action).find(([, body]) => body)?.[0] ?? '';
  const [heading, details = {}] = describeAction(action);
  const lines = Object.entries(details).flatMap(([label, value]) =>
    detailText(value) ? `${''.padEnd(12)}${label}: ${detailText(value)}` : [],
  );
  return [`${kind.padEnd(11)} ${heading}`, ...lines].map((line) => `${printable(line)}\n`).join('');
}

export function addLogCommand(program: Command): void {
  addCommand(
    program,
    'log <table>',
    "Show a commit's actions.",
    `
  silt log orders                 the latest commit
  silt log ./data/orders 0        the commit that made the table`,
  )
    .argument('[version]', 'default: the latest', wholeNumber)
    .option('--json', 'print one JSON action a line')
    .action(
      (argument: string, wanted: number | undefined, options: CommonOptions & { json?: boolean }) =>
        withLakehouse(options, async (lake) => {
          const table = await lake.table(tableReference(argument));
          const version = wanted ?? table.version;
          const actions = await table.actions(version);
          if (!options.json) await print(`Version ${version}\n`);
          for (const action of actions)
            await print(
              options.json
                ? `${JSON.stringify(action, (_, value) => (typeof value === 'bigint' ? String(value) : value))}\n`
                : actionText(action),
            );
        }),
    );
}
