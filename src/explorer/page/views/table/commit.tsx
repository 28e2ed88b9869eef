import { ChevronRight, GitCompareArrows, Table2, Undo2 } from 'lucide-preact';
import type { VNode } from 'preact';
import type { CommitSummary, LoggedAction } from '../../../../protocol/survey.js';
import { bytes, count, metric, plural, time, words } from '../../lib/format.js';
import { useCall, useQuery } from '../../lib/hooks.js';
import { sqlName } from '../../lib/sql.js';
import { browseUrl } from '../../lib/urls.js';
import { ChangeButton } from '../../parts/change-dialog.js';
import { Pager, Segments } from '../../parts/controls.js';
import { Card, Facts } from '../../parts/layout.js';
import { Loaded } from '../../parts/states.js';
import { CheckpointBadge } from './history.js';
import type { TabProps } from './props.js';

const PAGE_SIZE = 50;

function Summary({ commit }: { commit: CommitSummary }): VNode {
  const metrics = Object.entries(commit.operationMetrics ?? {}).filter(
    ([, value]) => value !== '0',
  );
  const parameters = Object.entries(commit.operationParameters ?? {}).filter(
    ([, value]) => value && value !== '[]' && value !== '{}',
  );
  return (
    <div class="halves">
      <Facts
        entries={[
          [
            'Operation',
            <div class="row">
              <strong>{commit.operation ?? 'Not recorded'}</strong>
              {commit.hasCheckpoint && <CheckpointBadge />}
            </div>,
          ],
          ['Time', time(commit.timestamp)],
          ['User', commit.userName],
          ['Note', commit.userMetadata],
          ['Engine', commit.engineInfo],
          ...parameters.map(([name, value]) => [words(name), <code>{value}</code>] as const),
        ]}
      />
      <div class="row metrics">
        {metrics.map(([name, value]) => (
          <span class="badge">
            <b>{metric(name, value)}</b>
            {words(name)}
          </span>
        ))}
      </div>
    </div>
  );
}

function ActionRow({
  action: { kind, subject, bytes: size, rows, json },
}: {
  action: LoggedAction;
}): VNode {
  return (
    <details class="action">
      <summary>
        <ChevronRight />
        <code class={`badge ${kind === 'add' ? 'accent' : kind === 'remove' ? 'bad' : ''}`}>
          {kind}
        </code>
        <code class="subject">{subject}</code>
        <span class="muted">
          {[rows !== undefined && plural(rows, 'row'), size !== undefined && bytes(size)]
            .filter(Boolean)
            .join(' · ')}
        </span>
      </summary>
      <pre class="text">{json}</pre>
    </details>
  );
}

export function Commit({ table, version, overview }: Required<TabProps>): VNode {
  const { query, numberIn, update } = useQuery();
  const commits = useCall('commits', { table, version, limit: 1 });
  const actions = useCall('actions', {
    table,
    version,
    kind: query.kind,
    offset: numberIn('offset') ?? 0,
    limit: PAGE_SIZE,
  });
  const kinds = Object.entries(actions.data?.counts ?? {}).map(
    ([kind, total]) => [kind, `${kind} ${count(total)}`] as const,
  );
  return (
    <>
      <Card
        title={`Version ${version}`}
        tools={
          <>
            <a class="button" href={browseUrl([...table, 'data'], { version })}>
              <Table2 />
              Rows
            </a>
            {version > 0 && (
              <a
                class="button"
                href={browseUrl([...table, 'compare'], { from: version - 1, to: version })}
              >
                <GitCompareArrows />
                Changes
              </a>
            )}
            {version < overview.latestVersion && (
              <ChangeButton sql={`RESTORE TABLE ${sqlName(table)} TO VERSION AS OF ${version}`}>
                <Undo2 />
                Restore
              </ChangeButton>
            )}
          </>
        }
      >
        <Loaded value={commits}>
          {([commit]) =>
            commit?.version === version ? (
              <Summary commit={commit} />
            ) : (
              <p class="note">The log has no such commit.</p>
            )
          }
        </Loaded>
      </Card>
      <Card
        title="Actions"
        tools={
          <Segments<string | undefined>
            label="Kind"
            value={query.kind}
            options={[[undefined, 'All'], ...kinds]}
            onChange={(kind) => update({ kind, offset: undefined })}
          />
        }
      >
        <Loaded value={actions}>
          {({ items, total }) => (
            <>
              {items.map((action) => (
                <ActionRow key={action.json} action={action} />
              ))}
              <Pager total={total} size={PAGE_SIZE} />
            </>
          )}
        </Loaded>
      </Card>
    </>
  );
}
