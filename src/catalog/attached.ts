import { SiltError } from '../errors.js';
import { isLoopback } from '../storage/loopback.js';
import type { Environment } from '../storage/storage.js';
import type { UnityCatalog } from './unity/unity-catalog.js';

export interface UnityOptions {
  /** The server or Databricks workspace, such as `https://host`. */
  readonly url: string;
  /** It is kept in memory only, and sent only to that server. */
  readonly token?: string;
}

/** The messages never quote the URL, which may hold a secret by mistake. */
function checkedUrl(options: UnityOptions): URL {
  const refuse = (problem: string): never => {
    throw new SiltError('INVALID_OPTIONS', `The unity option ${problem}.`);
  };
  const { url: text, token, ...others } = Object(options) as UnityOptions;
  if (Object.keys(others).length > 0 || !URL.canParse(text))
    refuse("is { url: 'https://host', token }");
  const url = new URL(text);
  if (!/^https?:$/.test(url.protocol) || url.username || url.password || url.search)
    refuse('needs an http or https URL with no credentials or query in it');
  if (token !== undefined && !/^\s*[!-~]+\s*$/.test(token))
    refuse('has a token that is empty or holds characters that no header can');
  if (token && url.protocol === 'http:' && !isLoopback(url.hostname))
    refuse('would send its token unencrypted. Use an https URL');
  return url;
}

/** Checks the options now, and loads the client on first use. */
export function attachUnity(
  options: UnityOptions | undefined,
  environment: Environment,
): (() => Promise<UnityCatalog>) | undefined {
  if (options === undefined) return undefined;
  const url = checkedUrl(options);
  let loaded: Promise<UnityCatalog> | undefined;
  return () =>
    (loaded ??= import('./unity/unity-catalog.js').then(
      ({ UnityCatalog }) => new UnityCatalog(url, options.token?.trim(), environment),
    ));
}
