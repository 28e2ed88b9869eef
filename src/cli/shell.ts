import { readFile, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import path from 'node:path';
import { createInterface } from 'node:readline/promises';
import type { Lakehouse } from '../api/lakehouse.js';
import { messageOf } from '../errors.js';
import { tokenize } from '../sql/parser/lexer.js';
import { complete } from './completion.js';
import { runScript } from './run-script.js';
import type { ScriptOptions } from './run-script.js';
import { reportError } from './terminal.js';

const HISTORY_FILE = path.join(homedir(), '.silt_history');
const HISTORY_LINES = 1000;
const MAX_ROWS_SHOWN = 1000;
const HELP = `End a statement with a semicolon. Tab completes names, and the arrow keys recall history.
Ctrl-C cancels a statement. Ctrl-D or exit leaves.
Try: SHOW TABLES;  DESCRIBE HISTORY name;  %fs ls path
`;

function stateOf(input: string): 'empty' | 'unfinished' | 'ready' {
  try {
    const last = tokenize(input).at(-2);
    if (!last) return 'empty';
    return last.key === ';' || last.kind === 'command' ? 'ready' : 'unfinished';
  } catch (error) {
    return messageOf(error).includes('never closed') ? 'unfinished' : 'ready';
  }
}

export async function runShell(lake: Lakehouse, options: ScriptOptions): Promise<void> {
  let input = '';
  let running: AbortController | undefined;
  let isClosed = false;
  let history = (await readFile(HISTORY_FILE, 'utf8').catch(() => ''))
    .split('\n')
    .filter(Boolean)
    .reverse();
  const terminal = createInterface({
    input: process.stdin,
    output: process.stdout,
    history,
    historySize: HISTORY_LINES,
    completer: (line) => complete(lake, input + line),
  });
  const prompt = (): void => {
    terminal.setPrompt(input ? '  ... ' : lake.inTransaction ? 'silt* ' : 'silt> ');
    if (!isClosed) terminal.prompt();
  };
  terminal.on('history', (lines) => (history = lines));
  terminal.on('close', () => (isClosed = true));
  terminal.on('SIGINT', () => {
    if (running) return running.abort();
    input = '';
    terminal.write(null, { ctrl: true, name: 'e' });
    terminal.write(null, { ctrl: true, name: 'u' });
    process.stdout.write('^C\n');
    prompt();
  });

  process.stdout.write('Silt SQL. End statements with a semicolon; type help or exit.\n');
  prompt();
  for await (const line of terminal) {
    const word = input
      ? undefined
      : /^\s*[.\\]?(exit|quit|q|help)\s*;?\s*$/i.exec(line)?.[1]!.toLowerCase();
    if (word && word !== 'help') break;
    if (word) process.stdout.write(HELP);
    else input += `${line}\n`;
    const state = stateOf(input);
    if (state === 'ready') {
      running = new AbortController();
      await runScript(lake, input, { ...options, maxRows: MAX_ROWS_SHOWN }, running).catch(
        reportError,
      );
      running = undefined;
    }
    if (state !== 'unfinished') input = '';
    prompt();
  }
  terminal.close();
  if (lake.inTransaction) process.stderr.write('The open transaction was rolled back.\n');
  // History holds users' data, so it is private; and a read-only home is no reason to fail.
  await writeFile(HISTORY_FILE, `${history.toReversed().join('\n')}\n`, { mode: 0o600 }).catch(
    () => undefined,
  );
}
