import type { Command } from 'commander';
import { parse } from 'lossless-json';
import type { Action, AddFile, RemoveFile } from '../../protocol/actions.js';
import { toJson } from '../../protocol/json.js';
import { parseSchema } from '../../protocol/schema.js';
import { physicalRowCount } from '../../protocol/statistics.js';
import { typeName } from '../../protocol/types.js';
import { addCommand, wholeNumber, withLakehouse } from '../common.js';
import type { CommonOptions } from '../common.js';
import { print, printable } from '../terminal.js';

/** A heading, then labelled details. Those with no value are left out. */
type Description = [heading: string, details?: Record<string, unknown>];

/** With every digit of a decimal kept. Statistics that are not JSON are ignored, as a reader would. */
function statisticsOf({ stats }: AddFile | RemoveFile): Record<string, unknown> {
  try {
    return { ...(parse(stats ?? '{}') as object) };
  } catch {
    return {};
  }
}

function describeFile(file: AddFile | RemoveFile): Description {
  const { minValues, maxValues } = statisticsOf(file);
  return [
    file.path,
    {
      partition: file.partitionValues,
      bytes: file.size,
      rows: physicalRowCount(file),
      'deleted rows': file.deletionVector?.cardinality,
      min: minValues && toJson(minValues),
      max: maxValues && toJson(maxValues),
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
  return [txn ? `${txn.appId} at version ${txn.version}` : toJson(Object.values(action)[0])];
}

function detailText(value: unknown): string {
  if (Array.isArray(value)) return value.join(', ');
  if (value instanceof Object)
    return Object.entries(value)
      .map(([key, item]) => `${key}=${item instanceof Object ? toJson(item) : item}`)
      .join(', ');
  return String(value ?? '');
}

/** Fits the longest usual kind of action, and a space. */
const KIND_WIDTH = 12;

function actionText(action: Action): string {
  const kind = Object.entries(action).find(([, body]) => body)?.[0] ?? '';
  const [heading, details = {}] = describeAction(action);
  const lines = Object.entries(details).flatMap(([label, value]) =>
    detailText(value) ? `${' '.repeat(KIND_WIDTH)}${label}: ${detailText(value)}` : [],
  );
  return [`${kind.padEnd(KIND_WIDTH - 1)} ${heading}`, ...lines]
    .map((line) => `${printable(line)}\n`)
    .join('');
}

async function run(
  argument: string,
  wanted: number | undefined,
  options: CommonOptions & { readonly json?: boolean },
): Promise<void> {
  await withLakehouse(options, async (lake) => {
    const table = await lake.table(argument);
    const version = wanted ?? table.version;
    const actions = await table.actions(version);
    if (!options.json) await print(`Version ${version}\n`);
    for (const action of actions)
      await print(options.json ? `${toJson(action)}\n` : actionText(action));
  });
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
    .action(run);
}
