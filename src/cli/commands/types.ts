import type { Command } from 'commander';
import { typeDeclaration } from '../../api/type-declaration.js';
import { addCommand, withLakehouse } from '../common.js';
import type { CommonOptions } from '../common.js';
import { print } from '../terminal.js';

export function addTypesCommand(program: Command): void {
  addCommand(
    program,
    'types <table>',
    "Print a TypeScript interface for a table's rows.",
    `
  silt types orders > orders.ts
  silt types ./data/orders --name Order`,
  )
    .option('--name <name>', "the interface's name (default: from the table's)")
    .action((argument: string, options: CommonOptions & { name?: string }) =>
      withLakehouse(options, async (lake) => {
        const table = await lake.table(argument);
        const name = options.name ?? argument.split(/[./\\]/).findLast(Boolean) ?? '';
        await print(typeDeclaration(name, table.fields));
      }),
    );
}
