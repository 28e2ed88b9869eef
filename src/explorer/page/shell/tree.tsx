import { ChevronRight, CircleAlert, Database, Eye, Library, Table2 } from 'lucide-preact';
import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { CatalogChild } from '../../../api/served/shapes.js';
import { allTables } from '../lib/client.js';
import { count } from '../lib/format.js';
import { useCall, useLoad } from '../lib/hooks.js';
import { DEFAULT_CATALOG, DEFAULT_SCHEMA } from '../lib/sql.js';
import { browseUrl } from '../lib/urls.js';
import { Loaded } from '../parts/states.js';

export const KIND_ICONS = { catalog: Library, schema: Database, table: Table2, view: Eye };
const MAX_SHOWN = 500;

interface BranchProps {
  readonly parent: string[];
  /** The name that the page shows. */
  readonly current: readonly string[];
}

function Node({
  parent,
  current,
  child: { name, kind },
}: BranchProps & { child: CatalogChild }): VNode {
  const path = [...parent, name];
  const leadsToCurrent = path.every((part, index) => part === current[index]);
  const [isOpen, setOpen] = useState(
    leadsToCurrent || name === DEFAULT_CATALOG || name === DEFAULT_SCHEMA,
  );
  useEffect(() => void (leadsToCurrent && setOpen(true)), [leadsToCurrent]);
  const isLeaf = path.length === 3;
  const Icon = KIND_ICONS[kind];
  const onKeyDown = ({ key }: KeyboardEvent): void =>
    void ((key === 'ArrowRight' || key === 'ArrowLeft') && setOpen(key === 'ArrowRight'));
  return (
    <li>
      <div class="node">
        {!isLeaf && (
          <button
            class="icon"
            tabIndex={-1}
            aria-label={`Expand ${name}`}
            aria-expanded={isOpen}
            onClick={() => setOpen(!isOpen)}
          >
            <ChevronRight />
          </button>
        )}
        <a
          href={browseUrl(path)}
          title={name}
          aria-current={leadsToCurrent && path.length === current.length ? 'page' : undefined}
          onKeyDown={onKeyDown}
        >
          <Icon />
          <span>{name}</span>
        </a>
      </div>
      {isOpen && !isLeaf && <Branch parent={path} current={current} />}
    </li>
  );
}

function Unavailable({
  name,
  problem,
  retry,
}: {
  name: string;
  problem: string;
  retry: () => void;
}): VNode {
  return (
    <li class="hint bad" title={problem}>
      <CircleAlert />
      <span>
        {name} is unavailable.{' '}
        <button class="link" onClick={retry}>
          Try again
        </button>
      </span>
    </li>
  );
}

/** Loads when it is opened, so that a catalog which fails, fails alone. */
export function Branch({ parent, current }: BranchProps): VNode {
  const { data, failure, retry } = useCall('children', { parent });
  return (
    <ul>
      {failure && <Unavailable name="This list" problem={failure.message} retry={retry} />}
      {!failure && !data?.length && (
        <li class="hint" aria-busy={!data}>
          {data ? 'Empty' : 'Loading…'}
        </li>
      )}
      {data
        ?.slice(0, MAX_SHOWN)
        .map((child) =>
          child.problem ? (
            <Unavailable name={child.name} problem={child.problem} retry={retry} />
          ) : (
            <Node key={child.name} parent={parent} current={current} child={child} />
          ),
        )}
      {data && data.length > MAX_SHOWN && (
        <li class="hint">Search for the other {count(data.length - MAX_SHOWN)}</li>
      )}
    </ul>
  );
}

export function Matches({ search }: { search: string }): VNode {
  const terms = search.toLowerCase().split(/\s+/);
  return (
    <Loaded value={useLoad('tables', allTables)}>
      {(tables) => {
        const found = tables.filter((table) =>
          terms.every((term) => table.join('.').includes(term)),
        );
        return (
          <ul>
            {found.length === 0 && <li class="hint">No table matches.</li>}
            {found.slice(0, MAX_SHOWN).map((table) => (
              <li class="node">
                <a href={browseUrl(table)} title={table.join('.')}>
                  <Table2 />
                  <span>{table[2]}</span>
                  <small>{table[1]}</small>
                </a>
              </li>
            ))}
          </ul>
        );
      }}
    </Loaded>
  );
}
