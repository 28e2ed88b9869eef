import { TriangleAlert } from 'lucide-preact';
import type { ComponentChildren, VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { ChangePreview } from '../../../api/served/shapes.js';
import type { Failure } from '../../contract.js';
import { call } from '../lib/client.js';
import { bytes, count } from '../lib/format.js';
import { useCall, useLake, useTask } from '../lib/hooks.js';
import { Facts } from './layout.js';
import { Problem, Skeleton } from './states.js';

function Preview({
  preview: { statement, summary, isDestructive, figures, files = [] },
}: {
  preview: ChangePreview;
}): VNode {
  return (
    <section>
      <pre class="code">{statement}</pre>
      <p class={isDestructive ? 'warning' : undefined}>
        {isDestructive && <TriangleAlert />}
        {summary}
      </p>
      {figures.length > 0 && (
        <Facts
          kind="figures"
          entries={figures.map(({ label, value, isBytes }) => [
            label,
            (isBytes ? bytes : count)(value),
          ])}
        />
      )}
      {files.length > 0 && (
        <details>
          <summary>First files to be deleted</summary>
          <pre class="code">{files.join('\n')}</pre>
        </details>
      )}
    </section>
  );
}

interface ConfirmProps {
  readonly previews?: readonly ChangePreview[];
  readonly failure?: Failure;
  readonly isRunning?: boolean;
  readonly onConfirm: () => void;
  readonly onClose: () => void;
}

export function ConfirmDialog({
  previews,
  failure,
  isRunning,
  onConfirm,
  onClose,
}: ConfirmProps): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current!.showModal(), []);
  return (
    <dialog ref={dialog} aria-label="Preview" onClose={onClose}>
      <header>
        <h2>Preview</h2>
        <span class="muted">{isRunning ? 'Running…' : 'Nothing has changed yet'}</span>
      </header>
      <div>
        {previews?.map((preview) => (
          <Preview preview={preview} />
        ))}
        {previews && previews.length > 1 && (
          <p class="muted">
            Each figure is for the tables as they are now, before any of these statements.
          </p>
        )}
        {failure ? <Problem failure={failure} /> : !previews && <Skeleton />}
      </div>
      <footer>
        <button autofocus onClick={() => dialog.current!.close()}>
          Cancel
        </button>
        <button
          class={previews?.some(({ isDestructive }) => isDestructive) ? 'danger' : 'primary'}
          disabled={!previews || isRunning}
          onClick={onConfirm}
        >
          Apply
        </button>
      </footer>
    </dialog>
  );
}

/** Previews a statement, and runs it once that is accepted. */
function ChangeDialog({ sql, onClose }: { sql: string; onClose: () => void }): VNode {
  const { changed } = useLake();
  const { data, failure } = useCall('run', { sql });
  const task = useTask();
  const apply = async (signal: AbortSignal): Promise<void> => {
    await call('run', { sql, confirmed: true }, signal);
    onClose();
    changed(`${sql.split(' ')[0]} finished.`);
  };
  return (
    <ConfirmDialog
      previews={data && 'previews' in data ? data.previews : undefined}
      failure={failure ?? task.failure}
      isRunning={task.isRunning}
      onConfirm={() => task.start(apply)}
      onClose={onClose}
    />
  );
}

/** Shown only where changes are allowed. */
export function ChangeButton({
  sql,
  children,
}: {
  sql: string;
  children: ComponentChildren;
}): VNode | null {
  const [isOpen, setOpen] = useState(false);
  if (!useLake().about.writable) return null;
  return (
    <>
      <button onClick={() => setOpen(true)}>{children}</button>
      {isOpen && <ChangeDialog sql={sql} onClose={() => setOpen(false)} />}
    </>
  );
}
