import type { VNode } from 'preact';
import type { ColumnStatistics } from '../../../../protocol/survey.js';
import { nameText } from '../../../../sql/quote.js';
import { count } from '../../lib/format.js';
import { useCall, useQuery } from '../../lib/hooks.js';
import { sqlTable } from '../../lib/sql.js';
import { Segments } from '../../parts/controls.js';
import { Card, Table } from '../../parts/layout.js';
import { Empty, Loaded } from '../../parts/states.js';
import type { TabProps } from './props.js';

type Figures = ColumnStatistics & { readonly distinct?: number };

const FIGURES_OF_A_COLUMN = 4;

function scanSql(source: string, columns: readonly ColumnStatistics[]): string {
  const terms = columns
    .map(({ path }) => path.map(nameText).join('.'))
    .map(
      (name) =>
        `min(${name}), max(${name}), count_if(${name} IS NULL), approx_count_distinct(${name})`,
    );
  return `SELECT ${terms.join(', ')}, count(*) FROM ${source}`;
}

function withScanned(
  columns: readonly ColumnStatistics[],
  row: readonly (string | null)[],
): Figures[] {
  return columns.map((column, index) => {
    const [min = null, max = null, nulls, distinct] = row.slice(index * FIGURES_OF_A_COLUMN);
    return { ...column, min, max, nulls: Number(nulls), distinct: Number(distinct) };
  });
}

function FigureTable({
  columns,
  rows,
}: {
  columns: readonly Figures[];
  rows: number | null;
}): VNode {
  const isScanned = columns[0]?.distinct !== undefined;
  return (
    <Table
      headings={[
        'Column',
        'Type',
        'Minimum',
        'Maximum',
        isScanned && '#Distinct, about',
        '#NULLs',
        '',
      ]}
    >
      {columns.map(({ path, type, min, max, nulls, distinct }) => (
        <tr>
          <td class="name">{path.join('.')}</td>
          <td>
            <code class="type">{type}</code>
          </td>
          {[min, max].map((bound) => (
            <td class="clip half" title={bound ?? undefined}>
              <code>{bound ?? '—'}</code>
            </td>
          ))}
          {isScanned && <td class="number">{count(distinct)}</td>}
          <td class="number">{count(nulls)}</td>
          <td>
            {nulls !== null && !!rows && (
              <div class="track short" title="Share of rows that are NULL">
                <i style={{ width: `${Math.min(nulls / rows, 1) * 100}%` }} />
              </div>
            )}
          </td>
        </tr>
      ))}
    </Table>
  );
}

export function Statistics({ table, version, overview }: TabProps): VNode {
  const { query, update } = useQuery();
  const logged = useCall('statistics', { table, version });
  const isScan = query.from === 'rows';
  const columns = (!logged.isLoading && logged.data?.items) || [];
  const scanned = useCall(
    'query',
    isScan && columns.length > 0 ? { sql: scanSql(sqlTable(table, version), columns) } : undefined,
  );
  return (
    <Card
      title="Column statistics"
      tools={
        <Segments
          label="Source"
          value={isScan}
          options={[
            [false, 'From the log'],
            [true, 'Scan all rows'],
          ]}
          onChange={(scan) => update({ from: scan ? 'rows' : undefined })}
        />
      }
    >
      <Loaded value={logged}>
        {({ items, total }) =>
          items.length === 0 ? (
            <Empty title="No column has a minimum and a maximum" />
          ) : (
            <>
              {isScan ? (
                <Loaded value={scanned}>
                  {({ rows: [row] }) => (
                    <FigureTable columns={withScanned(items, row!)} rows={Number(row!.at(-1))} />
                  )}
                </Loaded>
              ) : (
                <FigureTable columns={items} rows={overview.rows} />
              )}
              {total > items.length && (
                <p class="note">
                  These are the first {items.length} of {count(total)} columns.
                </p>
              )}
              {!isScan && (
                <p class="note">
                  The log cuts long text and times short, and still counts rows that a deletion
                  vector hides. Scan for exact figures.
                </p>
              )}
            </>
          )
        }
      </Loaded>
    </Card>
  );
}
