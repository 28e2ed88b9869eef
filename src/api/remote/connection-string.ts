import { SiltError } from '../../errors.js';
import { isLoopback } from '../../storage/loopback.js';

export interface ClusterAddress {
  /** `host:port`, the only part that may be shown. */
  readonly target: string;
  readonly usesTls: boolean;
  readonly token?: string;
  readonly userId: string;
  readonly userAgent: string;
  readonly sessionId?: string;
  /** The class of an S3 log store that the user knows to commit with a conditional write. */
  readonly safeLogStore?: string;
  readonly headers: ReadonlyMap<string, string>;
}

const DEFAULT_PORT = '15002';
const FORM = /^sc:\/\/([\w.-]+|\[[\da-f:.]+\])(?::(\d{1,5}))?(?:\/(;.*)?)?$/i;

/** The message never quotes the string, which may hold a token. */
function invalid(problem: string): SiltError {
  return new SiltError(
    'INVALID_CONNECT_URL',
    `The remote connection string ${problem}. Its form is sc://host:15002/;use_ssl=true;token=….`,
  );
}

function parseParameter(pair: string, index: number): [string, string] {
  const [, name, encoded = ''] = /^([\w.-]+)=(.*)$/.exec(pair) ?? [];
  try {
    const value = decodeURIComponent(encoded);
    if (name && /^[ -~]*$/.test(value)) return [name.toLowerCase(), value];
  } catch {
    // It is reported below, like any other parameter that no header can carry.
  }
  throw invalid(
    `has a parameter, number ${index + 1}, that is not name=value in URL-encoded ASCII`,
  );
}

/** Reads Spark Connect's standard string. Parameters that it does not define are sent as headers. */
export function parseConnectionString(text: string): ClusterAddress {
  const [, host, port = DEFAULT_PORT, parameters = ''] = FORM.exec(String(text).trim()) ?? [];
  if (!host || Number(port) > 65_535) throw invalid('is not well formed');
  const headers = new Map(parameters.split(';').filter(Boolean).map(parseParameter));
  const take = (name: string): string | undefined => {
    const value = headers.get(name);
    headers.delete(name);
    return value || undefined;
  };
  const ssl = take('use_ssl')?.toLowerCase() ?? 'false';
  if (ssl !== 'true' && ssl !== 'false')
    throw invalid('has a use_ssl that is neither true nor false');
  const token = take('token');
  return {
    target: `${host}:${port}`,
    usesTls: ssl === 'true' || (token !== undefined && !isLoopback(host)),
    token,
    userId: take('user_id') ?? 'silt',
    userAgent: take('user_agent') ?? 'silt',
    sessionId: take('session_id'),
    safeLogStore: take('safe_log_store'),
    headers,
  };
}
