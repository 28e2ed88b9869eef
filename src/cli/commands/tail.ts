import type { Command } from 'commander';
import type { StreamOptions } from '../../api/stream/options.js';
import { hasCode } from '../../errors.js';
import { addCommand, supervised, versionOrTime, withFlagNames, withLakehouse } from '../common.js';
import type { CommonOptions } from '../common.js';
import { formatOption, printRows } from '../output.js';
import type { OutputOptions } from '../output.js';

type TailOptions = CommonOptions &
  OutputOptions &
  StreamOptions & { readonly from?: string; readonly into?: string; readonly appId?: string };

const OPTION_NAMES = /\b(changeFeed|ignoreDeletes|skipChangeCommits|allowSchemaChange|appId)\b/g;

function startOf({ from, follow, into }: TailOptions, latest: number): StreamOptions {
  if (from === undefined)
    return follow && into === undefined ? { startingVersion: latest + 1 } : {};
  if (from === 'snapshot') return {};
  const start = versionOrTime(from);
  return typeof start === 'number' ? { startingVersion: start } : { startingTimestamp: start };
}

async function tail(argument: string, options: TailOptions, signal: AbortSignal): Promise<void> {
  const { changeFeed, ignoreDeletes, skipChangeCommits, allowSchemaChange, follow, checkpoint } =
    options;
  await withLakehouse(options, async (lake) => {
    const table = await lake.table(argument);
    const rules = { changeFeed, ignoreDeletes, skipChangeCommits, allowSchemaChange };
    const stream = table.readStream({
      ...rules,
      ...startOf(options, table.version),
      follow,
      checkpoint,
      signal,
    });
    if (follow)
      process.stderr.write(
        `The table is at version ${table.version}. Following it until Ctrl-C.\n`,
      );
    const { into, appId = '' } = options;
    if (into !== undefined) await stream.pipeTo(await lake.table(into), { appId });
    else for await (const rows of stream) await printRows(stream.columns, [rows], options);
  });
}

async function run(argument: string, options: TailOptions): Promise<void> {
  try {
    await supervised(({ signal }) => tail(argument, options, signal));
  } catch (error) {
    // Ctrl-C is how a follower is meant to end.
    if (!options.follow || !hasCode(error, 'OPERATION_CANCELED'))
      throw withFlagNames(error, OPTION_NAMES);
    process.exitCode = 130;
  }
}

export function addTailCommand(program: Command): void {
  addCommand(
    program,
    'tail <table>',
    "Print a table's new rows as they are committed.",
    `
  silt tail orders                            rows from now on
  silt tail orders --from 0 --change-feed     every change, then new ones
  silt tail orders --into archive --app-id a1 keep another table up to date
  silt tail orders --no-follow --checkpoint ./seen --format jsonl`,
  )
    .option(
      '--from <start>',
      'a version, a time, or snapshot for the whole table first (default: now, or snapshot with --no-follow or --into)',
    )
    .option('--no-follow', 'stop once caught up')
    .option('--change-feed', 'print updates and deletes too; the table must record them')
    .option('--checkpoint <dir>', 'keep the position here, and go on from it')
    .option(
      '--into <table>',
      'append the rows to this table, each exactly once, and do not print them',
    )
    .option('--app-id <name>', 'with --into, the name under which that table keeps the position')
    .option('--ignore-deletes', 'pass over commits that only delete rows')
    .option('--skip-change-commits', 'pass over commits that update or delete rows')
    .option('--allow-schema-change', 'go on when the columns change')
    .addOption(formatOption('how to print the rows', ['table', 'jsonl']))
    .action(run);
}
