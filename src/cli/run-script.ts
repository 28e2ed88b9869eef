import type { Lakehouse } from '../api/lakehouse.js';
import { supervised } from './common.js';
import { printRows, saveResult } from './output.js';
import type { OutputOptions } from './output.js';
import { print, printableLines, unlessReaderLeft } from './terminal.js';

export interface ScriptOptions extends OutputOptions {
  readonly output?: string;
  readonly echo?: boolean;
  readonly param?: Readonly<Record<string, string>>;
}

/** People see every result; a program or a file gets the last one. The script runs to its end even if nobody is reading. */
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
      if (options.echo && showsAll)
        await print(`\n${printableLines(text)};\n`).catch(unlessReaderLeft);
      if (isLast && options.output) await saveResult(cursor, options.output, options.rawCsv);
      else if (isLast || showsAll)
        await printRows(cursor.columns, cursor.batches(), options, clearProgress).catch(
          unlessReaderLeft,
        );
      else await cursor.discard();
    }
  }, controller);
}
