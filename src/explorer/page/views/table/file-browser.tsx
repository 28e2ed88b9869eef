import { X } from 'lucide-preact';
import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { useQuery } from '../../lib/hooks.js';
import { Segments, Select } from '../../parts/controls.js';
import { Card } from '../../parts/layout.js';
import { FileList, partitionLabel, PartitionList } from './file-lists.js';
import type { FileRequest } from './file-lists.js';
import type { TabProps } from './props.js';

const PAGE_SIZE = 50;
const TYPING_PAUSE_MS = 350;
const ORDERS = [
  ['partition', 'partition'],
  ['size', 'size'],
  ['time', 'newest'],
  ['range', 'range'],
] as const;

function Predicate({
  value,
  example,
  onChange,
}: {
  value: string;
  example: string;
  onChange: (text: string) => void;
}): VNode {
  const [draft, setDraft] = useState<string>();
  useEffect(() => {
    if (draft === undefined) return undefined;
    const timer = setTimeout(() => {
      onChange(draft);
      setDraft(undefined);
    }, TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [draft]);
  return (
    <label class="field grow">
      <span>WHERE</span>
      <input
        class="mono"
        aria-label="Predicate"
        spellcheck={false}
        placeholder={`See which files a filter skips, such as ${example} IS NULL`}
        value={draft ?? value}
        onInput={({ currentTarget }) => setDraft(currentTarget.value)}
      />
    </label>
  );
}

export function FileBrowser({
  table,
  version,
  overview: { partitionColumns, boundedColumns },
}: TabProps): VNode {
  const { query, numberIn, update } = useQuery();
  const removed = query.state === 'removed';
  const byPartition = query.list === 'partitions';
  const paging = { table, version, removed, offset: numberIn('offset') ?? 0, limit: PAGE_SIZE };
  const partition = query.partition
    ? (JSON.parse(query.partition) as (string | null)[])
    : undefined;
  const { where = '', column, show, order } = query;
  const request = {
    ...paging,
    partition,
    column,
    show,
    order,
    where: removed ? undefined : where.trim(),
  } as FileRequest;
  const choose = (name: string, replace?: boolean) => (value: string | undefined) =>
    update({ [name]: value, offset: undefined }, replace);
  return (
    <Card
      title="Files"
      tools={
        <>
          {partitionColumns.length > 0 && (
            <Segments
              label="List"
              value={query.list}
              options={[
                [undefined, 'Each file'],
                ['partitions', 'By partition'],
              ]}
              onChange={choose('list')}
            />
          )}
          <Segments
            label="State"
            value={query.state}
            options={[
              [undefined, 'Live'],
              ['removed', 'Removed'],
            ]}
            onChange={choose('state')}
          />
        </>
      }
    >
      {byPartition ? (
        <PartitionList request={paging} partitionColumns={partitionColumns} />
      ) : (
        <>
          <div class="row toolbar">
            {partition && (
              <button
                aria-label="Show every partition"
                onClick={() => choose('partition')(undefined)}
              >
                {partitionLabel(partitionColumns, partition)}
                <X />
              </button>
            )}
            {!removed && (
              <Predicate
                value={where}
                example={boundedColumns[0] ?? 'id'}
                onChange={choose('where', true)}
              />
            )}
            <Select
              label="Range of"
              value={column ?? ''}
              options={[['', 'no column'], ...boundedColumns.map((name) => [name, name] as const)]}
              onChange={choose('column')}
            />
            <Select
              label="Sort by"
              value={order ?? 'partition'}
              options={ORDERS}
              onChange={choose('order')}
            />
          </div>
          <FileList request={request} partitionColumns={partitionColumns} />
        </>
      )}
    </Card>
  );
}
