import { SquareTerminal, Undo2 } from 'lucide-preact';
import type { VNode } from 'preact';
import { centreOnCurrent, useCall, useQuery } from '../lib/hooks.js';
import { shortName, sqlName, sqlTable } from '../lib/sql.js';
import { browseUrl, withQuery } from '../lib/urls.js';
import { ChangeButton } from '../parts/change-dialog.js';
import { VersionInput } from '../parts/controls.js';
import { Card, Header } from '../parts/layout.js';
import { Empty, Loaded } from '../parts/states.js';
import { Commit } from './table/commit.js';
import { Compare } from './table/compare.js';
import { Files } from './table/files.js';
import { History } from './table/history.js';
import { LineageGraph } from './table/lineage.js';
import { Overview } from './table/overview.js';
import type { TabProps } from './table/props.js';
import { Sample } from './table/sample.js';
import { Statistics } from './table/statistics.js';

const TABS = new Map<string, (props: TabProps) => VNode>([
  ['overview', Overview],
  ['data', Sample],
  ['statistics', Statistics],
  ['history', History],
  ['compare', Compare],
  ['files', Files],
  ['lineage', LineageGraph],
]);
const VIEW_TABS = ['overview', 'data'];
const VERSIONED_TABS = ['overview', 'data', 'statistics', 'files'];

export function TableView({
  table,
  tab = 'overview',
  item,
}: {
  table: string[];
  tab?: string;
  item?: string;
}): VNode {
  const { numberIn, update, href } = useQuery();
  const version = numberIn('version');
  const overview = useCall('overview', { table, version });
  const { data } = overview;
  const known = data?.kind === 'table' ? data : undefined;
  const Tab = TABS.get(tab);
  return (
    <>
      <Header
        title={table[2]!}
        within={table.slice(0, 2)}
        badges={
          data && (
            <>
              <span class="badge">
                {known ? (known.isManaged ? 'Managed' : 'External') : 'View'}
              </span>
              {known?.publishing.mode === 'PAUSED' && (
                <span class="badge sand">Publishing paused</span>
              )}
            </>
          )
        }
      >
        {known && VERSIONED_TABS.includes(tab) && (
          <VersionInput
            label="Version"
            value={known.version}
            latest={known.latestVersion}
            onChange={(chosen) =>
              update({
                version: chosen === known.latestVersion ? undefined : chosen,
                offset: undefined,
              })
            }
          />
        )}
        <a
          class="button"
          href={withQuery('/sql', {
            q: `SELECT *\nFROM ${sqlTable(shortName(table), version)}\nLIMIT 100`,
          })}
        >
          <SquareTerminal />
          Query
        </a>
      </Header>
      <nav ref={centreOnCurrent} class="tabs" aria-label="Views">
        {(data?.kind === 'view' ? VIEW_TABS : [...TABS.keys()]).map((name) => (
          <a
            href={browseUrl([...table, name], {
              version: VERSIONED_TABS.includes(name) ? version : undefined,
            })}
            aria-current={name === tab ? 'page' : undefined}
          >
            {name[0]!.toUpperCase() + name.slice(1)}
          </a>
        ))}
      </nav>
      {version !== undefined && version !== known?.latestVersion && (
        <div class="banner">
          <span>
            You are looking at version {version}
            {known && ` of ${known.latestVersion}`}.{' '}
            <a href={href({ version: undefined })}>Go to the latest</a>
          </span>
          {known && (
            <ChangeButton sql={`RESTORE TABLE ${sqlName(table)} TO VERSION AS OF ${version}`}>
              <Undo2 />
              Restore
            </ChangeButton>
          )}
        </div>
      )}
      <Loaded value={overview}>
        {(found) => {
          if (found.kind === 'view')
            return tab === 'data' ? (
              <Sample table={table} />
            ) : (
              <Card title="Definition">
                {found.comment && <p class="note">{found.comment}</p>}
                <pre class="text">{found.query}</pre>
              </Card>
            );
          const props = { table, version, overview: found };
          if (tab === 'history' && /^\d+$/.test(item ?? ''))
            return <Commit key={item} {...props} version={Number(item)} />;
          return Tab ? <Tab {...props} /> : <Empty title="There is no such view" />;
        }}
      </Loaded>
    </>
  );
}
