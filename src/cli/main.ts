import { Command } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { hasCode } from '../errors.js';
import { addCheckCommand } from './commands/check.js';
import { addDiffCommand } from './commands/diff.js';
import { addImportCommand } from './commands/import.js';
import { addLineageCommand } from './commands/lineage.js';
import { addLogCommand } from './commands/log.js';
import { addSqlCommand } from './commands/sql.js';
import { addTailCommand } from './commands/tail.js';
import { addTypesCommand } from './commands/types.js';
import { addUiCommand } from './commands/ui.js';
import { reportError, unlessReaderLeft } from './terminal.js';

const program = new Command('silt')
  .description('Delta Lake tables from the command line.')
  .version(manifest.version)
  .showHelpAfterError('Add --help for usage and examples.')
  .addHelpText(
    'after',
    `
Examples:
  silt sql                                  open a shell
  silt sql -e "SELECT * FROM orders"        run a statement
  silt import orders.csv --into orders      load a file
  silt ui                                   explore tables in a browser
  silt log orders 3                         show what version 3 did
  silt COMMAND --help                       options and more examples`,
  );

for (const add of [
  addSqlCommand,
  addImportCommand,
  addUiCommand,
  addLogCommand,
  addDiffCommand,
  addTailCommand,
  addLineageCommand,
  addCheckCommand,
  addTypesCommand,
])
  add(program);

// `print` reports a failed write to its caller.
process.stdout.on('error', () => undefined);

program
  .parseAsync()
  .catch(unlessReaderLeft)
  .catch((error: unknown) => {
    reportError(error);
    process.exitCode = hasCode(error, 'OPERATION_CANCELED') ? 130 : 1;
  });
