import { InvalidArgumentError, Option } from 'commander';
import type { Command } from 'commander';
import { Lakehouse } from '../api/lakehouse.js';
import type { OpenOptions } from '../api/options.js';
import { defaultWarehouse, tableNamed } from '../api/table/opening.js';
import { SiltError } from '../errors.js';
import { nameText } from '../sql/quote.js';
import { ProgressBar } from './progress.js';

export interface CommonOptions {
  readonly warehouse?: string;
  readonly memoryLimit?: string;
  readonly threads?: number;
  readonly tempDir?: string;
  readonly remote?: string;
  readonly unityUrl?: string;
}

const WHOLE_NUMBER = /^\d{1,15}$/;

export function wholeNumber(text: string): number {
  if (WHOLE_NUMBER.test(text)) return Number(text);
  throw new InvalidArgumentError('It must be a whole number.');
}

/** Starts a command that has the options which all share. */
export function addCommand(
  program: Command,
  usage: string,
  description: string,
  examples: string,
): Command {
  return program
    .command(usage)
    .description(description)
    .option(
      '-w, --warehouse <dir>',
      'a folder or cloud URL (default: $SILT_WAREHOUSE, else ./warehouse)',
    )
    .option('--memory-limit <size>', 'spill to disk beyond this, such as 2GB')
    .option('--threads <count>', 'use at most this many cores', wholeNumber)
    .option('--temp-dir <dir>', 'where to spill')
    .addOption(
      new Option(
        '--unity-url <url>',
        'attach a Unity Catalog server, with the token in $SILT_UNITY_TOKEN',
      ).env('SILT_UNITY_URL'),
    )
    .addHelpText('after', `\nExamples:${examples}`);
}

/** The token is not an argument, which other users of the machine could see. */
export function openOptionsOf({
  memoryLimit,
  threads,
  tempDir,
  remote,
  unityUrl,
}: CommonOptions): OpenOptions {
  return {
    memoryLimit,
    threads,
    tempDir,
    ...(remote && { remote }),
    ...(unityUrl && { unity: { url: unityUrl, token: process.env.SILT_UNITY_TOKEN || undefined } }),
  };
}

export async function withLakehouse<T>(
  options: CommonOptions,
  work: (lake: Lakehouse) => Promise<T>,
): Promise<T> {
  const shared = await Lakehouse.open(
    options.warehouse ?? defaultWarehouse(),
    openOptionsOf(options),
  );
  const session = shared.session();
  try {
    return await work(session);
  } finally {
    await session.close();
    await shared.close();
  }
}

export interface Supervision {
  readonly signal: AbortSignal;
  readonly onProgress: ProgressBar['update'];
  readonly clearProgress: () => void;
}

/** Runs work with a progress bar. The first Ctrl-C cancels it cleanly; a second ends the process. */
export async function supervised<T>(
  work: (supervision: Supervision) => Promise<T>,
  controller = new AbortController(),
): Promise<T> {
  const bar = new ProgressBar();
  const cancel = (): void => controller.abort();
  process.once('SIGINT', cancel);
  try {
    return await work({
      signal: controller.signal,
      onProgress: bar.update,
      clearProgress: bar.clear,
    });
  } finally {
    bar.clear();
    process.off('SIGINT', cancel);
  }
}

/** A TABLE argument, as SQL writes it. */
export function tableReference(argument: string): string {
  return tableNamed(argument).parts.map(nameText).join('.');
}

/** Such as `--merge-schema` for `mergeSchema`. */
export function flagOf(option: string): string {
  return `--${option.replace(/[A-Z]/g, '-$&').toLowerCase()}`;
}

/** Errors name the library's options, which are flags here. */
export function withFlagNames(error: unknown, options: RegExp): unknown {
  if (error instanceof SiltError) error.message = error.message.replace(options, flagOf);
  return error;
}

/** A whole number is a version, and anything else a time. */
export function versionOrTime(text: string): number | string {
  return WHOLE_NUMBER.test(text) ? Number(text) : text;
}
