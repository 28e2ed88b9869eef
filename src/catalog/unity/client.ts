import { hasCode, messageOf, SiltError } from '../../errors.js';
import type { ErrorCode } from '../../errors.js';
import { toJson } from '../../protocol/json.js';
import { backOff } from '../../storage/back-off.js';
import type { Environment } from '../../storage/storage.js';

const API_PATH = '/api/2.1/unity-catalog';
const TIMEOUT_MS = 60_000;
const MAX_TRIES = 4;
/** Starts the pauses between tries at about an eighth of a second. */
const FIRST_BACK_OFF = 7;
const LONGEST_PAUSE_MS = 2000;

/** The server's refusal, by the kinds that callers tell apart. */
function codeOf(status: number, name: string): ErrorCode {
  if (status === 401 || status === 403) return 'CATALOG_ACCESS_DENIED';
  if (status === 404) return 'CATALOG_OBJECT_NOT_FOUND';
  if (status === 409 || name.includes('ALREADY_EXISTS')) return 'CATALOG_CONFLICT';
  return status === 429 || (status >= 500 && status !== 501)
    ? 'CATALOG_UNAVAILABLE'
    : 'CATALOG_REQUEST_REFUSED';
}

interface Refusal {
  readonly error_code?: string;
  readonly message?: string;
  readonly error?: { readonly message?: string };
}

/** Unity Catalog's REST API. */
export class UnityClient {
  readonly #token?: string;
  private readonly base: string;

  constructor(
    private readonly url: URL,
    token: string | undefined,
    private readonly environment: Environment,
  ) {
    this.#token = token;
    this.base = url.origin + url.pathname.replace(/\/+$/, '').replace(API_PATH, '') + API_PATH;
  }

  private failure(code: ErrorCode, text: string): SiltError {
    const advice = code === 'CATALOG_ACCESS_DENIED' ? ' Check the token and its grants.' : '';
    const said = this.#token ? text.replaceAll(this.#token, '…') : text;
    return new SiltError(
      code,
      `Unity Catalog at ${this.url.origin} ${said.replace(/\.$/, '')}.${advice}`,
    );
  }

  /** Sends a request once. */
  async send<T>(method: 'GET' | 'POST' | 'DELETE', path: string, body?: object): Promise<T> {
    let response: Response, text: string;
    try {
      response = await fetch(`${this.base}/${path}`, {
        method,
        body: body && toJson(body),
        headers: {
          ...(body && { 'content-type': 'application/json' }),
          ...(this.#token && { authorization: `Bearer ${this.#token}` }),
        },
        redirect: 'manual',
        signal: AbortSignal.timeout(TIMEOUT_MS),
      });
      text = await response.text();
    } catch (error) {
      throw this.failure(
        'CATALOG_UNAVAILABLE',
        `cannot be reached: ${messageOf((error as Error).cause ?? error)}`,
      );
    }
    const answer = parsed(text);
    if (response.ok && (answer || method !== 'GET')) return answer as T;
    const { error_code: name = '', error, message = error?.message } = (answer ?? {}) as Refusal;
    const code = codeOf(response.status, name);
    // Some other server's "not found" says nothing about the catalog.
    if (!message && (response.ok || response.status === 404))
      throw this.failure(
        'CATALOG_REQUEST_REFUSED',
        `has no ${API_PATH}/${path.split('?')[0]}. Check the URL`,
      );
    throw this.failure(code, `answered HTTP ${response.status}: ${message ?? response.statusText}`);
  }

  /** Sends a request that changes nothing, again if the server is busy or cannot be reached. */
  async ask<T>(method: 'GET' | 'POST', path: string, body?: object): Promise<T> {
    for (let tries = 1; ; tries++) {
      try {
        return await this.send<T>(method, path, body);
      } catch (error) {
        if (!hasCode(error, 'CATALOG_UNAVAILABLE') || tries === MAX_TRIES) throw error;
        await backOff(this.environment, FIRST_BACK_OFF + tries - 1, LONGEST_PAUSE_MS);
      }
    }
  }

  /** Undefined if there is no such object. */
  get<T>(path: string): Promise<T | undefined> {
    return this.ask<T>('GET', path).catch((error: unknown) => {
      if (hasCode(error, 'CATALOG_OBJECT_NOT_FOUND')) return undefined;
      throw error;
    });
  }

  /** Every page of a listing. A page may be empty and still not be the last. */
  async list<T>(kind: string, query: Readonly<Record<string, string>>): Promise<T[]> {
    const pages: T[][] = [];
    const tokens = new Set<string>();
    for (let token: string | undefined; ;) {
      const parameters = new URLSearchParams({ ...query, ...(token && { page_token: token }) });
      const page = await this.get<Record<string, unknown>>(`${kind}?${parameters}`);
      pages.push((page?.[kind] ?? []) as T[]);
      token = page?.next_page_token as string | undefined;
      if (!token) return pages.flat();
      if (tokens.has(token))
        throw this.failure('CATALOG_UNAVAILABLE', `repeats a page of its ${kind}`);
      tokens.add(token);
    }
  }
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
