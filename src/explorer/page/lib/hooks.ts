import { createContext } from 'preact';
import { useLocation } from 'preact-iso/router';
import { useContext, useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Answers, Call, Failure, RequestOf } from '../../contract.js';
import { call, failureOf } from './client.js';
import { withQuery } from './urls.js';
import type { Query } from './urls.js';

export interface Lake {
  readonly about: Answers['about'];
  /** Says that something changed, and has every view load again. */
  readonly changed: (message?: string) => void;
}

export const LakeContext = createContext<Lake>(undefined as never);
/** Goes up whenever what was loaded may be out of date. */
export const RevisionContext = createContext(0);

export const useLake = (): Lake => useContext(LakeContext);

export interface Loadable<T> {
  /** While it loads again, this is the last answer. */
  readonly data?: T;
  readonly failure?: Failure;
  readonly isLoading: boolean;
  readonly retry: () => void;
}

/** Loads whenever `key` changes, and cancels what it no longer needs. With no key it loads nothing. */
export function useLoad<T>(
  key: string | undefined,
  load: (signal: AbortSignal) => Promise<T>,
): Loadable<T> {
  const [attempt, setAttempt] = useState(0);
  const revision = useContext(RevisionContext);
  const wanted = key && `${revision} ${attempt} ${key}`;
  const [state, setState] = useState<{ key?: string; data?: T; failure?: Failure }>({});
  useLayoutEffect(() => {
    if (!wanted) return undefined;
    const controller = new AbortController();
    const settle = (outcome: typeof state): void =>
      void (controller.signal.aborted || setState({ key: wanted, ...outcome }));
    load(controller.signal).then(
      (data) => settle({ data }),
      (error: unknown) => settle({ failure: failureOf(error) }),
    );
    return () => controller.abort();
  }, [wanted]);
  const isLoading = wanted !== undefined && state.key !== wanted;
  return {
    data: wanted ? state.data : undefined,
    failure: wanted && !isLoading ? state.failure : undefined,
    isLoading,
    retry: () => setAttempt(attempt + 1),
  };
}

export function useCall<C extends Call>(
  name: C,
  request: RequestOf<C> | undefined,
): Loadable<Answers[C]> {
  return useLoad(request && name + JSON.stringify(request), (signal) =>
    call(name, request!, signal),
  );
}

export interface Task {
  readonly isRunning: boolean;
  readonly failure?: Failure;
  readonly start: (work: (signal: AbortSignal) => Promise<void>) => void;
  readonly cancel: () => void;
}

/** Work that a person starts. Starting again, or leaving the view, cancels it. */
export function useTask(): Task {
  const [state, setState] = useState<Pick<Task, 'isRunning' | 'failure'>>({ isRunning: false });
  const current = useRef<AbortController | undefined>(undefined);
  useEffect(() => () => current.current?.abort(), []);
  const cancel = (): void => current.current?.abort();
  const start: Task['start'] = (work) => {
    cancel();
    const controller = (current.current = new AbortController());
    const finish = (failure?: Failure): void =>
      void (current.current === controller && setState({ isRunning: false, failure }));
    setState({ isRunning: true });
    work(controller.signal).then(
      () => finish(),
      (error: unknown) =>
        finish(
          controller.signal.aborted
            ? { code: 'OPERATION_CANCELED', message: 'Cancelled.' }
            : failureOf(error),
        ),
    );
  };
  return { ...state, start, cancel };
}

/** A ref for a sideways scroller, which brings its current item to the middle. */
export function centreOnCurrent(scroller: HTMLElement | null): void {
  const item = scroller?.querySelector('[aria-current]')?.getBoundingClientRect();
  if (!scroller || !item) return;
  const frame = scroller.getBoundingClientRect();
  scroller.scrollLeft += (item.left + item.right - frame.left - frame.right) / 2;
}

export interface QueryState {
  readonly query: Readonly<Record<string, string | undefined>>;
  readonly numberIn: (name: string) => number | undefined;
  /** This view's URL with other parameters. */
  readonly href: (changes: Query) => string;
  readonly update: (changes: Query, replace?: boolean) => void;
}

/** A view keeps its state in its URL. */
export function useQuery(): QueryState {
  const { path, query, route } = useLocation();
  const href = (changes: Query): string => withQuery(path, { ...query, ...changes });
  return {
    query,
    numberIn: (name) => (/^\d{1,15}$/.test(query[name] ?? '') ? Number(query[name]) : undefined),
    href,
    update: (changes, replace) => route(href(changes), replace),
  };
}
