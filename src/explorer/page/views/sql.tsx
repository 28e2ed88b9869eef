import { ListTree, Play, Square } from 'lucide-preact';
import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { ChangePreview, TextResult } from '../../../api/served/shapes.js';
import { call } from '../lib/client.js';
import { count, plural } from '../lib/format.js';
import { useLake, useQuery, useTask } from '../lib/hooks.js';
import type { Task } from '../lib/hooks.js';
import { ConfirmDialog } from '../parts/change-dialog.js';
import { DownloadButton } from '../parts/controls.js';
import type { SqlEditor } from '../parts/editor.js';
import { Grid } from '../parts/grid.js';
import { Card, Header } from '../parts/layout.js';
import { Empty, Problem, Skeleton } from '../parts/states.js';

const DRAFT_KEY = 'silt-sql';
/** Servers refuse longer URLs. */
const MAX_URL_TEXT = 6000;
const RUN_KEYS = navigator.userAgent.includes('Mac') ? '⌘ Enter' : 'Ctrl Enter';

type Output =
  | { readonly plan: string }
  | { readonly sql: string; readonly previews: readonly ChangePreview[] }
  | {
      readonly sql: string;
      readonly result: TextResult;
      readonly changed: boolean;
      readonly milliseconds: number;
    };

function Results({ output, task }: { output?: Output; task: Task }): VNode {
  const { failure, isRunning } = task;
  if (isRunning)
    return (
      <Card title="Running…">
        <Skeleton />
      </Card>
    );
  if (failure?.code === 'OPERATION_CANCELED')
    return (
      <Card title="Result">
        <Empty title="Cancelled" />
      </Card>
    );
  if (failure) return <Problem failure={failure} />;
  if (!output || 'previews' in output)
    return (
      <Card title="Result">
        <Empty title="Nothing has run yet">
          Press <kbd>{RUN_KEYS}</kbd> to run the script, or just what you have selected.
        </Empty>
      </Card>
    );
  if ('plan' in output)
    return (
      <Card title="Plan">
        <pre class="text" tabIndex={0}>
          {output.plan}
        </pre>
      </Card>
    );
  const { sql, result, changed, milliseconds } = output;
  if (result.columns.length === 0)
    return (
      <Card title="Result">
        <p class="note">Done in {count(milliseconds)} ms.</p>
      </Card>
    );
  return (
    <Card
      title="Result"
      tools={
        <>
          <span class="muted">
            {result.isTruncated && 'First '}
            {plural(result.rows.length, 'row')} · {count(milliseconds)} ms
          </span>
          {!changed && <DownloadButton sql={sql} name="result" />}
        </>
      }
    >
      <Grid result={result} />
    </Card>
  );
}

export function SqlView(): VNode {
  const { about, changed } = useLake();
  const { query, update } = useQuery();
  const host = useRef<HTMLDivElement>(null);
  const [editor, setEditor] = useState<SqlEditor>();
  const [output, setOutput] = useState<Output>();
  const task = useTask();

  const run = (sql: string, confirmed = false): void => {
    setOutput(undefined);
    task.start(async (signal) => {
      const started = Date.now();
      const answer = await call('run', { sql, confirmed }, signal).catch((error: unknown) => {
        // The statements before the one that failed have taken effect.
        if (confirmed) changed();
        throw error;
      });
      setOutput({ sql, ...answer, milliseconds: Date.now() - started });
      if (confirmed) changed('Changes applied.');
    });
  };
  const take = (from: SqlEditor): string => {
    update(
      { q: encodeURIComponent(from.text).length <= MAX_URL_TEXT ? from.text : undefined },
      true,
    );
    return from.take();
  };

  useEffect(() => {
    const opening = import('../parts/editor.js').then(({ SqlEditor }) => {
      // Text from the URL is only shown, so that following a link never runs anything.
      const text = query.q ?? sessionStorage.getItem(DRAFT_KEY) ?? '';
      const opened: SqlEditor = new SqlEditor(host.current ?? document.createElement('div'), {
        text,
        functionNames: about.functionNames,
        onRun: () => run(take(opened)),
      });
      setEditor(opened);
      return opened;
    });
    return () =>
      void opening.then((opened) => {
        sessionStorage.setItem(DRAFT_KEY, opened.text);
        opened.destroy();
      });
  }, []);
  useEffect(() => editor?.mark(task.failure), [task.failure]);

  return (
    <>
      <Header title="SQL editor">
        <button
          disabled={!editor || task.isRunning}
          onClick={() =>
            task.start(async (signal) =>
              setOutput({ plan: await call('plan', { sql: take(editor!) }, signal) }),
            )
          }
        >
          <ListTree />
          Plan
        </button>
        {task.isRunning ? (
          <button class="danger" onClick={task.cancel}>
            <Square />
            Cancel
          </button>
        ) : (
          <button
            class="primary"
            disabled={!editor}
            title={RUN_KEYS}
            onClick={() => run(take(editor!))}
          >
            <Play />
            Run
          </button>
        )}
      </Header>
      <div class="card editor" ref={host} aria-busy={!editor} />
      <div class="results">
        <Results output={output} task={task} />
      </div>
      {output && 'previews' in output && (
        <ConfirmDialog
          previews={output.previews}
          onConfirm={() => run(output.sql, true)}
          onClose={() => setOutput(undefined)}
        />
      )}
    </>
  );
}
