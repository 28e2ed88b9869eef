import { readFile } from 'node:fs/promises';
import { text as readText } from 'node:stream/consumers';
import { InvalidArgumentError, Option } from 'commander';
import type { Command } from 'commander';
import { messageOf, SiltError } from '../../errors.js';
import { addCommand, withLakehouse } from '../common.js';
import type { CommonOptions } from '../common.js';
import { formatOfFile, FORMATS } from '../output.js';
import { runScript } from '../run-script.js';
import type { ScriptOptions } from '../run-script.js';

type SqlOptions = CommonOptions & ScriptOptions & { readonly execute?: string };

function addParameter(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const equals = text.indexOf('=');
  if (equals < 1) throw new InvalidArgumentError('It must be NAME=VALUE.');
  return { ...earlier, [text.slice(0, equals)]: text.slice(equals + 1) };
}

async function readScript(file: string): Promise<string> {
  try {
    return file === '-' ? await readText(process.stdin) : await readFile(file, 'utf8');
  } catch (cause) {
    throw new SiltError(
      'PATH_NOT_FOUND',
      `Cannot read the script ${file}: ${messageOf(cause)}. To run a statement, put -e before it.`,
      { cause },
    );
  }
}

async function run(file: string | undefined, options: SqlOptions): Promise<void> {
  if (options.output) formatOfFile(options.output);
  const sources = [file && (await readScript(file)), options.execute].filter(
    (source) => source !== undefined,
  );
  await withLakehouse(options, async (lake) => {
    if (sources.length === 0 && process.stdin.isTTY)
      return (await import('../shell.js')).runShell(lake, options);
    await runScript(
      lake,
      sources.length > 0 ? sources.join('\n;\n') : await readScript('-'),
      options,
    );
    if (lake.inTransaction)
      throw new SiltError(
        'TRANSACTION_NOT_COMMITTED',
        'The script ended inside a transaction, which was rolled back. End it with COMMIT.',
      );
  });
}

export function addSqlCommand(program: Command): void {
  addCommand(
    program,
    'sql [file]',
    'Run SQL from a file, from -e or from standard input, or open a shell.',
    `
  silt sql examples/tour.sql
  silt sql -e "SELECT * FROM orders VERSION AS OF 3" --format json
  silt sql -e "SELECT * FROM orders WHERE city = :city" --param city=Oslo
  silt sql -e 'SELECT * FROM delta.\`/data/orders\`' --output orders.parquet`,
  )
    .option('-e, --execute <sql>', 'the SQL to run (after the file, if there is one)')
    .addOption(
      new Option('-f, --format <format>', 'all but table print the last result only')
        .choices(FORMATS)
        .default('table'),
    )
    .option('-o, --output <file>', 'save the last result as .parquet, .csv, .json or .jsonl')
    .option(
      '-p, --param <name=value>',
      'a string for a :name marker; may be repeated',
      addParameter,
    )
    .addOption(
      new Option(
        '--remote <sc://host:port>',
        'run queries and heavy writes on a Spark cluster',
      ).env('SILT_REMOTE'),
    )
    .option('--echo', 'print each statement before its result')
    .option('--raw-csv', 'do not guard text that a spreadsheet would run as a formula')
    .action(run);
}
