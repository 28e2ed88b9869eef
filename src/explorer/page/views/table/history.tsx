import { ChevronLeft, ChevronRight, Flag } from 'lucide-preact';
import type { VNode } from 'preact';
import type { CommitSummary } from '../../../../protocol/survey.js';
import { metric, time, words } from '../../lib/format.js';
import { useCall, useQuery } from '../../lib/hooks.js';
import { browseUrl } from '../../lib/urls.js';
import { Segments, VersionInput } from '../../parts/controls.js';
import { GrowthChart } from '../../parts/growth-chart.js';
import { Card } from '../../parts/layout.js';
import { Empty, Loaded } from '../../parts/states.js';
import type { TabProps } from './props.js';

const PAGE_SIZE = 50;
const METRICS_SHOWN = 3;
const TONES = [
  [/DELETE|TRUNCATE|RESTORE/, 'bad'],
  [/UPDATE|MERGE/, 'sand'],
  [/WRITE|CREATE|COPY|CLONE/, 'accent'],
] as const;

export function CheckpointBadge(): VNode {
  return (
    <span class="badge accent">
      <Flag />
      Checkpoint
    </span>
  );
}

/** Counts of changed rows say the most, then counts of files. */
function rank(metricName: string): number {
  if (/Copied|Source|Matched|Target(?!Rows)/.test(metricName)) return 3;
  if (/Rows/.test(metricName)) return 0;
  return /Files$/.test(metricName) ? 1 : 2;
}

function headline({ operationMetrics }: CommitSummary): [string, string | null][] {
  return Object.entries(operationMetrics ?? {})
    .filter(([name, value]) => value !== '0' && !/Ms$/.test(name))
    .sort(([a], [b]) => rank(a) - rank(b))
    .slice(0, METRICS_SHOWN);
}

function Entry({ table, commit }: { table: string[]; commit: CommitSummary }): VNode {
  const { version, operation, timestamp, userMetadata, hasCheckpoint } = commit;
  return (
    <li data-tone={TONES.find(([pattern]) => pattern.test(operation ?? ''))?.[1]}>
      <a href={browseUrl([...table, 'history', version])}>
        <code class="version">{version}</code>
        <i />
        <div class="row">
          <strong>{operation ?? 'Commit'}</strong>
          {hasCheckpoint && <CheckpointBadge />}
          {userMetadata && <q>{userMetadata}</q>}
        </div>
        <div class="row metrics">
          {headline(commit).map(([name, value]) => (
            <span>
              <b>{metric(name, value)}</b> {words(name).replace(/^target | bytes$/g, '')}
            </span>
          ))}
        </div>
        <time dateTime={timestamp} title={timestamp}>
          {time(timestamp)}
        </time>
      </a>
    </li>
  );
}

export function History({ table, overview: { latestVersion } }: TabProps): VNode {
  const { query, numberIn, update } = useQuery();
  const from = Math.min(numberIn('from') ?? latestVersion, latestVersion);
  const commits = useCall('commits', { table, version: from, limit: PAGE_SIZE });
  const growth = useCall('growth', { table });
  const byTime = query.by !== 'version';
  const goTo = (version: number): void =>
    update({ from: version < latestVersion ? version : undefined });
  return (
    <>
      <Card
        title="Rows and size"
        tools={
          <Segments
            label="Axis"
            value={byTime}
            options={[
              [true, 'By time'],
              [false, 'By version'],
            ]}
            onChange={(chosen) => update({ by: chosen ? undefined : 'version' })}
          />
        }
      >
        <div class="charts">
          <Loaded value={growth}>
            {(data) =>
              data.versions.length === 0 ? (
                <Empty title="The log has no commits to chart" />
              ) : (
                (['rows', 'bytes'] as const).map((measure) => (
                  <GrowthChart growth={data} measure={measure} byTime={byTime} />
                ))
              )
            }
          </Loaded>
        </div>
      </Card>
      <Card
        title="Commits"
        tools={
          latestVersion >= PAGE_SIZE && (
            <>
              <VersionInput
                label="From version"
                value={from}
                latest={latestVersion}
                onChange={goTo}
              />
              <button
                class="icon"
                aria-label="Newer"
                disabled={from === latestVersion}
                onClick={() => goTo(from + PAGE_SIZE)}
              >
                <ChevronLeft />
              </button>
              <button
                class="icon"
                aria-label="Older"
                disabled={from < PAGE_SIZE || (commits.data?.length ?? 0) < PAGE_SIZE}
                onClick={() => goTo(from - PAGE_SIZE)}
              >
                <ChevronRight />
              </button>
            </>
          )
        }
      >
        <Loaded value={commits}>
          {(list) =>
            list.length === 0 ? (
              <Empty title="These commits have been cleaned up" />
            ) : (
              <ol class="timeline">
                {list.map((commit) => (
                  <Entry key={commit.version} table={table} commit={commit} />
                ))}
              </ol>
            )
          }
        </Loaded>
      </Card>
    </>
  );
}
