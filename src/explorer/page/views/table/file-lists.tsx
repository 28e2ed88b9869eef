import type { VNode } from 'preact';
import type { FilePage, ListedFile } from '../../../../protocol/survey.js';
import type { RequestOf } from '../../../contract.js';
import { bytes, count, plural, time } from '../../lib/format.js';
import { useCall, useQuery } from '../../lib/hooks.js';
import { Pager, Segments } from '../../parts/controls.js';
import { Table } from '../../parts/layout.js';
import { Empty, Loaded } from '../../parts/states.js';

export type FileRequest = RequestOf<'files'>;

export function partitionLabel(
  columns: readonly string[],
  values: readonly (string | null)[],
): string {
  return columns.map((name, index) => `${name} = ${values[index] ?? 'NULL'}`).join(', ');
}

function Skipping({ totals }: { totals: NonNullable<FilePage['skipping']> }): VNode {
  const { query, update } = useQuery();
  const { read, byPartition, byStatistics } = totals;
  return (
    <div class="skipping">
      <div>
        <p>
          <strong>
            Reads {count(read)} of {plural(read + byPartition + byStatistics, 'file')}
          </strong>{' '}
          <span class="muted">
            {bytes(totals.bytesRead)} of {bytes(totals.bytes)} · {count(byPartition)} skipped by
            partition, {count(byStatistics)} by statistics
          </span>
        </p>
        <div class="track">
          <i style={{ width: `${(read / (read + byPartition + byStatistics || 1)) * 100}%` }} />
        </div>
      </div>
      <Segments
        label="Show"
        value={query.show}
        options={[
          [undefined, 'All'],
          ['read', 'Read'],
          ['skipped', 'Skipped'],
        ]}
        onChange={(show) => update({ show, offset: undefined })}
      />
    </div>
  );
}

function FileRow({
  file,
  partitionColumns,
  request,
  isJudged,
}: {
  file: ListedFile;
  partitionColumns: readonly string[];
  request: FileRequest;
  isJudged: boolean;
}): VNode {
  const { path, range, skippedBy, deletedRows } = file;
  return (
    <tr class={skippedBy ? 'skipped' : undefined}>
      {isJudged && (
        <td>
          <span
            class={skippedBy ? 'badge' : 'badge accent'}
            title={skippedBy ? `Skipped by ${skippedBy}` : undefined}
          >
            {skippedBy ? 'Skipped' : 'Read'}
          </span>
        </td>
      )}
      <td class="clip" title={`${path}\n${time(file.time)}`}>
        <code>{path.slice(path.lastIndexOf('/') + 1)}</code>
      </td>
      {partitionColumns.length > 0 && (
        <td class="muted">{partitionLabel(partitionColumns, file.partition)}</td>
      )}
      <td class="number">{bytes(file.bytes)}</td>
      <td class="number">{count(file.rows)}</td>
      <td class="number">
        {deletedRows !== null && (
          <span class="badge sand" title="Rows hidden by a deletion vector">
            {count(deletedRows)}
          </span>
        )}
      </td>
      {request.column === undefined ? (
        <td class="muted">{time(file.time)}</td>
      ) : (
        <td class="range">
          {range ? (
            <>
              <div class="track">
                <i
                  style={{
                    left: `${range.start * 99}%`,
                    width: `${(range.end - range.start) * 99 + 1}%`,
                  }}
                />
              </div>
              <div class="bounds">
                <code title={range.min}>{range.min}</code>
                <code title={range.max}>{range.max}</code>
              </div>
            </>
          ) : (
            <span class="muted">Not in the log</span>
          )}
        </td>
      )}
    </tr>
  );
}

export function FileList({
  request,
  partitionColumns,
}: {
  request: FileRequest;
  partitionColumns: readonly string[];
}): VNode {
  const { column, removed } = request;
  return (
    <Loaded value={useCall('files', request)}>
      {({ items, total, skipping }) => (
        <>
          {skipping && <Skipping totals={skipping} />}
          {total === 0 ? (
            <Empty title={removed ? 'No removed files' : 'No files'} />
          ) : (
            <Table
              headings={[
                !!skipping && '',
                'File',
                partitionColumns.length > 0 && 'Partition',
                '#Size',
                '#Rows',
                '#Deleted',
                column === undefined ? (removed ? 'Removed' : 'Written') : `Range of ${column}`,
              ]}
            >
              {items.map((file) => (
                <FileRow
                  file={file}
                  partitionColumns={partitionColumns}
                  request={request}
                  isJudged={!!skipping}
                />
              ))}
            </Table>
          )}
          <Pager total={total} size={request.limit} />
        </>
      )}
    </Loaded>
  );
}

export function PartitionList({
  request,
  partitionColumns,
}: {
  request: RequestOf<'partitions'>;
  partitionColumns: readonly string[];
}): VNode {
  const { href } = useQuery();
  return (
    <Loaded value={useCall('partitions', request)}>
      {({ items, total }) => {
        const largest = Math.max(1, ...items.map((item) => item.bytes));
        return total === 0 ? (
          <Empty title="No partitions" />
        ) : (
          <>
            <Table headings={['Partition', '#Files', '#Rows', '#Size', '']}>
              {items.map(({ values, files, rows, bytes: size }) => (
                <tr>
                  <td>
                    <a
                      href={href({
                        list: undefined,
                        offset: undefined,
                        partition: JSON.stringify(values),
                      })}
                    >
                      {partitionLabel(partitionColumns, values)}
                    </a>
                  </td>
                  <td class="number">{count(files)}</td>
                  <td class="number">{count(rows)}</td>
                  <td class="number">{bytes(size)}</td>
                  <td class="range">
                    <div class="track">
                      <i style={{ width: `${(size / largest) * 100}%` }} />
                    </div>
                  </td>
                </tr>
              ))}
            </Table>
            <Pager total={total} size={request.limit} />
          </>
        );
      }}
    </Loaded>
  );
}
