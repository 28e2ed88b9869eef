import type { VNode } from 'preact';
import { plural } from '../../lib/format.js';
import { useCall } from '../../lib/hooks.js';
import { sqlTable } from '../../lib/sql.js';
import { DownloadButton } from '../../parts/controls.js';
import { Grid } from '../../parts/grid.js';
import { Card } from '../../parts/layout.js';
import { Loaded } from '../../parts/states.js';
import type { TabProps } from './props.js';

const SAMPLE_ROWS = 1000;

export function Sample({ table, version }: Omit<TabProps, 'overview'>): VNode {
  const sql = `SELECT * FROM ${sqlTable(table, version)} LIMIT ${SAMPLE_ROWS}`;
  const sample = useCall('query', { sql });
  return (
    <Card
      title="Sample rows"
      tools={
        sample.data && (
          <>
            <span class="muted">{plural(sample.data.rows.length, 'row')}</span>
            <DownloadButton sql={sql} name={`${table[2]}-sample`} />
          </>
        )
      }
    >
      <Loaded value={sample}>{(result) => <Grid result={result} />}</Loaded>
    </Card>
  );
}
