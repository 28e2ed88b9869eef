import { once } from 'node:events';
import type { Command } from 'commander';
import { addCommand, openOptionsOf, wholeNumber } from '../common.js';
import type { CommonOptions } from '../common.js';

type UiOptions = CommonOptions & { readonly port?: number; readonly write?: boolean };

async function run(target: string | undefined, options: UiOptions): Promise<void> {
  const { startExplorer } = await import('../../explorer/server.js');
  const { warehouse, port, write } = options;
  const explorer = await startExplorer({
    ...openOptionsOf(options),
    target,
    warehouse,
    port,
    write,
  });
  const stopped = Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
  console.log(explorer.url);
  console.error(
    `Open that URL to explore${write ? ', with changes allowed' : ', read-only'}. Ctrl-C stops.`,
  );
  await stopped;
  await explorer.close();
}

export function addUiCommand(program: Command): void {
  addCommand(
    program,
    'ui [warehouse-or-table]',
    'Explore tables, their history and their files in a web browser.',
    `
  silt ui
  silt ui ./warehouse --write
  silt ui s3://bucket/orders --port 4040`,
  )
    .option(
      '--port <number>',
      'listen on this port of 127.0.0.1 (default: any free one)',
      wholeNumber,
    )
    .option('--write', 'allow changes: SQL writes, uploads, OPTIMIZE, VACUUM and RESTORE')
    .action(run);
}
