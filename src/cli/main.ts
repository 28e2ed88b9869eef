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
import { reportError } from './terminal.js';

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

// A reader such as `head` may stop listening early, which is no failure.
process.stdout.on('error', (error) => process.exit(hasCode(error, 'EPIPE') ? 0 : 1));

program.parseAsync().catch((error: unknown) => {
  reportError(error);
  process.exitCode = hasCode(error, 'OPERATION_CANCELED') ? 130 : 1;
});
