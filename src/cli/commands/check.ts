import type { Command } from 'commander';
import { checkNamed } from '../../api/table/check.js';
import { tableNamed } from '../../api/table/opening.js';
import { counted } from '../../errors.js';
import { addCommand, supervised, withLakehouse } from '../common.js';
import type { CommonOptions } from '../common.js';
import { print, printable } from '../terminal.js';

export function addCheckCommand(program: Command): void {
  addCommand(
    program,
    'check <table>',
    "Verify a table's log, checkpoints, files and statistics.",
    `
  silt check orders
  silt check s3://bucket/orders`,
  ).action((argument: string, options: CommonOptions) =>
    withLakehouse(options, async (lake) => {
      const { version, numFiles, problems } = await supervised(({ signal, onProgress }) =>
        checkNamed(lake.caller, tableNamed(argument), { signal, onProgress }),
      );
      for (const { message } of problems) await print(`${printable(message)}\n`);
      await print(
        `Checked version ${version} and ${counted(numFiles, 'data file')}: ${counted(problems.length, 'problem')}.\n`,
      );
      if (problems.length > 0) process.exitCode = 1;
    }),
  );
}
