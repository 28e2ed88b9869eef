import { ArrowRight } from 'lucide-preact';
import type { VNode } from 'preact';
import type { SchemaChange } from '../../../../protocol/survey.js';
import { stringText } from '../../../../sql/quote.js';
import { count, plural } from '../../lib/format.js';
import { useCall, useQuery } from '../../lib/hooks.js';
import { sqlName } from '../../lib/sql.js';
import { DownloadButton, Select, VersionInput } from '../../parts/controls.js';
import { Grid } from '../../parts/grid.js';
import { Card, Table } from '../../parts/layout.js';
import { Empty, Loaded } from '../../parts/states.js';
import type { TabProps } from './props.js';

const ROWS_SHOWN = 1000;

function SchemaChanges({ changes }: { changes: readonly SchemaChange[] }): VNode {
  if (changes.length === 0) return <p class="note">The schema is the same in both versions.</p>;
  return (
    <Table headings={['Column', 'Change', 'Before', 'After']}>
      {changes.map(({ column, before, after }) => (
        <tr>
          <td class="name">{column}</td>
          <td>
            {!before ? (
              <span class="badge accent">Added</span>
            ) : !after ? (
              <span class="badge bad">Dropped</span>
            ) : (
              <span class="badge sand">Changed</span>
            )}
          </td>
          {[before, after].map((declared) => (
            <td class="wrap">
              <code>{declared ?? '—'}</code>
            </td>
          ))}
        </tr>
      ))}
    </Table>
  );
}

export function Compare({ table, overview: { latestVersion, schema } }: TabProps): VNode {
  const {
    query: { key },
    numberIn,
    update,
  } = useQuery();
  const to = numberIn('to') ?? latestVersion;
  const from = numberIn('from') ?? Math.max(to - 1, 0);
  const sql = `SELECT _change_type, * EXCEPT (_change_type) FROM table_diff(${stringText(sqlName(table))}, ${from}, ${to}${key ? `, key => array(${stringText(key)})` : ''})`;
  const rows = useCall('query', { sql: `${sql} LIMIT ${ROWS_SHOWN}` });
  const shown = rows.data?.rows.length;
  return (
    <>
      <div class="row">
        <VersionInput
          label="From version"
          value={from}
          latest={latestVersion}
          onChange={(version) => update({ from: version, to })}
        />
        <ArrowRight />
        <VersionInput
          label="To version"
          value={to}
          latest={latestVersion}
          onChange={(version) => update({ from, to: version })}
        />
        <Select
          label="Match rows by"
          value={key ?? ''}
          options={[['', 'every column'], ...schema.map(({ name }) => [name, name] as const)]}
          onChange={(chosen) => update({ key: chosen })}
        />
      </div>
      <Card title="Schema">
        <Loaded value={useCall('schemaChanges', { table, from, to })}>
          {(changes) => <SchemaChanges changes={changes} />}
        </Loaded>
      </Card>
      <Card
        title="Changed rows"
        tools={
          !!shown && (
            <>
              <span class="muted">
                {shown === ROWS_SHOWN ? `First ${count(shown)}` : plural(shown, 'row')}
              </span>
              <DownloadButton sql={sql} name={`${table[2]}-${from}-to-${to}`} />
            </>
          )
        }
      >
        <Loaded value={rows}>
          {(result) =>
            shown ? (
              <Grid result={result} />
            ) : (
              <Empty title="No rows differ">Both versions hold the same rows.</Empty>
            )
          }
        </Loaded>
      </Card>
    </>
  );
}
