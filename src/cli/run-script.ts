import type { Lakehouse } from '../api/lakehouse.js';
import { supervised } from './common.js';
import { printRows, saveResult } from './output.js';
import type { OutputOptions } from './output.js';
import { print, printableLines } from './terminal.js';

export interface ScriptOptions extends OutputOptions {
  readonly output?: string;
  readonly echo?: boolean;
  readonly param?: Readonly<Record<string, string>>;
}

/** People see every result; a program or a file gets the last one. */
export function runScript(
  lake: Lakehouse,
  script: string,
  options: ScriptOptions,
  controller?: AbortController,
): Promise<void> {
  return supervised(async ({ clearProgress, ...supervision }) => {
    const showsAll = options.format === 'table' && !options.output;
    for await (const { text, isLast, cursor } of lake.statements(script, {
      ...supervision,
      params: options.param,
    })) {
      clearProgress();
      if (options.echo && showsAll) await print(`\n${printableLines(text)};\n`);
      if (isLast && options.output) await saveResult(cursor, options.output, options.rawCsv);
      else if (isLast || showsAll)
        await printRows(cursor.columns, cursor.batches(), options, clearProgress);
      else await cursor.discard();
    }
  }, controller);
}
