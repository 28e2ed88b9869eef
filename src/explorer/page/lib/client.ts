import type { Answers, Call, Failure, RequestOf } from '../../contract.js';

const TOKEN_KEY = 'silt-token';

class CallError extends Error {
  constructor(readonly failure: Failure) {
    super(failure.message);
  }
}

export function failureOf(error: unknown): Failure {
  if (error instanceof CallError) return error.failure;
  return { code: 'NO_ANSWER', message: 'The explorer did not answer. Is silt ui still running?' };
}

/** Moves the token out of the address bar, so that a view's URL can be copied without it. */
export function adoptToken(): boolean {
  const token = new URLSearchParams(location.hash.slice(1)).get('token');
  if (!token) return false;
  localStorage.setItem(TOKEN_KEY, token);
  history.replaceState(null, '', location.pathname + location.search);
  return true;
}

export async function post<T>(path: string, body: BodyInit, signal?: AbortSignal): Promise<T> {
  const headers = { authorization: `Bearer ${localStorage.getItem(TOKEN_KEY)}` };
  const response = await fetch(`/api/${path}`, { method: 'POST', headers, body, signal });
  if (!response.ok) throw new CallError(await response.json());
  return response.headers.get('content-type')?.startsWith('text/csv')
    ? (response.blob() as T)
    : response.json();
}

export function call<C extends Call>(
  name: C,
  request: RequestOf<C>,
  signal?: AbortSignal,
): Promise<Answers[C]> {
  return post(name, JSON.stringify(request), signal);
}

/** Every table and view that can be listed. A catalog that fails is left out. */
export async function allTables(signal?: AbortSignal, parent: string[] = []): Promise<string[][]> {
  const children = await call('children', { parent }, signal).catch(() => []);
  const names = children.filter(({ problem }) => !problem).map(({ name }) => [...parent, name]);
  return parent.length === 2
    ? names
    : (await Promise.all(names.map((name) => allTables(signal, name)))).flat();
}
