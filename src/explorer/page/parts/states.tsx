import { CircleAlert, Inbox } from 'lucide-preact';
import type { ComponentChildren, VNode } from 'preact';
import type { Failure } from '../../contract.js';
import type { Loadable } from '../lib/hooks.js';

export function Empty({ title, children }: { title: string; children?: ComponentChildren }): VNode {
  return (
    <div class="empty">
      <Inbox />
      <h3>{title}</h3>
      {children && <p>{children}</p>}
    </div>
  );
}

export function Problem({ failure, retry }: { failure: Failure; retry?: () => void }): VNode {
  const { code, message, position } = failure;
  return (
    <div class="problem" role="alert">
      <CircleAlert />
      <div>
        <p>{message}</p>
        <code>
          {code}
          {position && ` · line ${position.line}, column ${position.column}`}
        </code>
      </div>
      {retry && <button onClick={retry}>Try again</button>}
    </div>
  );
}

export function Skeleton(): VNode {
  return (
    <div class="skeleton" role="status" aria-busy="true" aria-label="Loading">
      <i />
      <i />
      <i />
    </div>
  );
}

/** Shows what has loaded, dimmed while it loads again, or why it has not. */
export function Loaded<T>({
  value,
  children,
}: {
  value: Loadable<T>;
  children: (data: T) => ComponentChildren;
}): VNode {
  if (value.failure) return <Problem failure={value.failure} retry={value.retry} />;
  if (value.data === undefined) return <Skeleton />;
  return (
    <div class="loaded" aria-busy={value.isLoading}>
      {children(value.data)}
    </div>
  );
}
