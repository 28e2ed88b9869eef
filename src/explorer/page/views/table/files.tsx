import { Check, Combine, Lightbulb, Trash2 } from 'lucide-preact';
import type { VNode } from 'preact';
import type { Advice, FileLayout } from '../../../../protocol/survey.js';
import { bytes, compact, count, plural } from '../../lib/format.js';
import { useCall, useLake } from '../../lib/hooks.js';
import { sqlName } from '../../lib/sql.js';
import { ChangeButton } from '../../parts/change-dialog.js';
import { Card, Facts } from '../../parts/layout.js';
import { Loaded } from '../../parts/states.js';
import { FileBrowser } from './file-browser.js';
import type { TabProps } from './props.js';

function remedySql(remedy: NonNullable<Advice['remedy']>, table: readonly string[]): string {
  const name = sqlName(table);
  return {
    optimize: `OPTIMIZE ${name}`,
    purge: `REORG TABLE ${name} APPLY (PURGE)`,
    vacuum: `VACUUM ${name}`,
  }[remedy];
}

function Histogram({ bars }: { bars: FileLayout['histogram'] }): VNode {
  const most = Math.max(1, ...bars.map(({ files }) => files));
  return (
    <ol class="histogram">
      {bars.map(({ from, files }, index) => (
        <li
          title={`${plural(files, 'file')} of ${bytes(from)} ${bars[index + 1] ? `to ${bytes(bars[index + 1]!.from)}` : 'or more'}`}
        >
          <div>
            {files > 0 && (
              <>
                <b>{compact(files)}</b>
                <i style={{ height: `${(files / most) * 80}%` }} />
              </>
            )}
          </div>
          <small>{index % 2 === 1 && bytes(from)}</small>
        </li>
      ))}
    </ol>
  );
}

function AdviceList({
  table,
  given,
  isLatest,
}: {
  table: string[];
  given: readonly Advice[];
  isLatest: boolean;
}): VNode {
  const { writable } = useLake().about;
  // This lists the table's whole folder, so the rest of the view does not wait for it.
  const { data, isLoading, failure } = useCall('reclaimable', isLatest ? { table } : undefined);
  const advice: Advice[] = data?.files
    ? [
        ...given,
        {
          title: `VACUUM would free ${bytes(data.bytes)}`,
          detail: `No version within the retention period needs ${plural(data.files, 'file')} in the table's folder.`,
          remedy: 'vacuum',
        },
      ]
    : [...given];
  return (
    <ul class="advice">
      {advice.map(({ title, detail, remedy }) => (
        <li>
          <Lightbulb />
          <div>
            <strong>{title}</strong>
            <p>
              {detail}{' '}
              {remedy && !writable && (
                <>
                  Run <code>{remedySql(remedy, table)}</code>.
                </>
              )}
            </p>
          </div>
          {remedy === 'purge' && isLatest && (
            <ChangeButton sql={remedySql(remedy, table)}>Purge</ChangeButton>
          )}
        </li>
      ))}
      {isLoading && <li class="muted">Looking for files that VACUUM would delete…</li>}
      {failure && <li class="muted">What VACUUM would free is not known. {failure.message}</li>}
      {advice.length === 0 && !isLoading && (
        <li class="good">
          <Check />
          <div>
            <strong>Nothing to mend</strong>
            <p>The files and partitions of this version look healthy.</p>
          </div>
        </li>
      )}
    </ul>
  );
}

export function Files(props: TabProps): VNode {
  const { table, version, overview } = props;
  const isLatest = overview.version === overview.latestVersion;
  return (
    <>
      <Loaded value={useCall('layout', { table, version })}>
        {(layout) => (
          <>
            <Facts
              kind="figures"
              entries={[
                ['Live files', count(layout.files)],
                ['Average size', bytes(layout.files > 0 ? layout.bytes / layout.files : null)],
                ['Partitions', overview.partitionColumns.length > 0 && count(layout.partitions)],
                [
                  'Deletion vectors',
                  <>
                    {count(layout.filesWithVectors)}
                    {layout.deletedRows > 0 && (
                      <small>hide {plural(layout.deletedRows, 'row')}</small>
                    )}
                  </>,
                ],
                ['Removed files', count(layout.removedFiles)],
              ]}
            />
            <div class="halves">
              <Card title="File sizes">
                <Histogram bars={layout.histogram} />
              </Card>
              <Card
                title="Advice"
                tools={
                  isLatest && (
                    <>
                      <ChangeButton sql={remedySql('optimize', table)}>
                        <Combine />
                        Optimize
                      </ChangeButton>
                      <ChangeButton sql={remedySql('vacuum', table)}>
                        <Trash2 />
                        Vacuum
                      </ChangeButton>
                    </>
                  )
                }
              >
                <AdviceList table={table} given={layout.advice} isLatest={isLatest} />
              </Card>
            </div>
          </>
        )}
      </Loaded>
      <FileBrowser {...props} />
    </>
  );
}
