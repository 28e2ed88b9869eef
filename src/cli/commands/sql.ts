import { isUtf8 } from 'node:buffer';
import { readFile } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { InvalidArgumentError, Option } from 'commander';
import type { Command } from 'commander';
import { messageOf, SiltError } from '../../errors.js';
import { addCommand, withLakehouse } from '../common.js';
import type { CommonOptions } from '../common.js';
import { addOutputOptions } from '../output.js';
import { runScript } from '../run-script.js';
import type { ScriptOptions } from '../run-script.js';

type SqlOptions = CommonOptions & ScriptOptions & { readonly execute?: string };

function addParameter(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const equals = text.indexOf('=');
  if (equals < 1) throw new InvalidArgumentError('It must be NAME=VALUE.');
  return { ...earlier, [text.slice(0, equals)]: text.slice(equals + 1) };
}

async function readBytes(file: string): Promise<Buffer> {
  try {
    return await (file === '-' ? buffer(process.stdin) : readFile(file));
  } catch (cause) {
    throw new SiltError(
      'PATH_NOT_FOUND',
      `Cannot read the script ${file}: ${messageOf(cause)}. To run a statement, put -e before it.`,
      { cause },
    );
  }
}

async function readScript(file: string): Promise<string> {
  const bytes = await readBytes(file);
  if (isUtf8(bytes)) return new TextDecoder().decode(bytes);
  throw new SiltError(
    'MALFORMED_CHARACTER_CODING',
    `${file === '-' ? 'Standard input' : file} is not UTF-8 text. Save it as UTF-8.`,
  );
}

async function run(file: string | undefined, options: SqlOptions): Promise<void> {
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
  const command = addCommand(
    program,
    'sql [file]',
    'Run SQL from a file, from -e or from standard input, or open a shell.',
    `
  silt sql script.sql --echo
  silt sql -e "SELECT * FROM orders VERSION AS OF 3" --format json
  silt sql -e "SELECT * FROM orders WHERE city = :city" --param city=Oslo
  silt sql -e 'SELECT * FROM delta.\`/data/orders\`' --output orders.parquet`,
  )
    .option('-e, --execute <sql>', 'the SQL to run (after the file, if there is one)')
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
    .option('--echo', 'print each statement before its result');
  addOutputOptions(command).action(run);
}
