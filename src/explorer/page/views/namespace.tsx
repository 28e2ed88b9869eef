import type { VNode } from 'preact';
import type { CatalogChild } from '../../../api/served/shapes.js';
import { bytes, count, time } from '../lib/format.js';
import { useCall, useLake, useQuery } from '../lib/hooks.js';
import { DEFAULT_CATALOG } from '../lib/sql.js';
import { browseUrl } from '../lib/urls.js';
import { Pager } from '../parts/controls.js';
import { Header, Table } from '../parts/layout.js';
import { Empty, Loaded, Problem } from '../parts/states.js';
import { KIND_ICONS } from '../shell/tree.js';

const PAGE_SIZE = 20;
const SCHEMAS_OPENED = 3;

function TableRow({ table, kind }: { table: string[]; kind: CatalogChild['kind'] }): VNode {
  const { data, failure } = useCall('overview', { table });
  const Icon = KIND_ICONS[kind];
  const totals = data?.kind === 'table' ? data : undefined;
  return (
    <tr>
      <td class="title">
        <a class="named" href={browseUrl(table)}>
          <Icon />
          {table[2]}
        </a>
      </td>
      <td class={failure ? 'bad clip' : 'muted clip'}>{failure?.message ?? data?.comment}</td>
      <td class="number">{totals && count(totals.rows)}</td>
      <td class="number">{totals && bytes(totals.bytes)}</td>
      <td class="muted">{totals && time(totals.modifiedAt)}</td>
    </tr>
  );
}

function Tables({ schema, isOneOfMany }: { schema: string[]; isOneOfMany?: boolean }): VNode {
  const { writable } = useLake().about;
  const pageKey = `${schema.join('.')}.offset`;
  const offset = useQuery().numberIn(pageKey) ?? 0;
  return (
    <Loaded value={useCall('children', { parent: schema })}>
      {(children) =>
        children.length === 0 && isOneOfMany ? (
          <p class="note">No tables yet.</p>
        ) : children.length === 0 ? (
          <Empty title="No tables yet">
            {writable ? (
              <>
                <a href="/upload">Upload a file</a>, or create one in the{' '}
                <a href="/sql">SQL editor</a>.
              </>
            ) : (
              <>
                Create one with <code>silt sql</code>, or start again with{' '}
                <code>silt ui --write</code>.
              </>
            )}
          </Empty>
        ) : (
          <>
            <Table headings={['Name', 'Comment', '#Rows', '#Size', 'Last changed']}>
              {children.slice(offset, offset + PAGE_SIZE).map(({ name, kind }) => (
                <TableRow key={name} table={[...schema, name]} kind={kind} />
              ))}
            </Table>
            <Pager name={pageKey} total={children.length} size={PAGE_SIZE} />
          </>
        )
      }
    </Loaded>
  );
}

function Tiles({ parent, entries }: { parent: string[]; entries: readonly CatalogChild[] }): VNode {
  return (
    <div class="tiles">
      {entries.map(({ name, kind, problem }) => {
        if (problem) return <Problem failure={{ code: name, message: problem }} />;
        const Icon = KIND_ICONS[kind];
        return (
          <a class="card named" href={browseUrl([...parent, name])}>
            <Icon />
            {name}
            <small>{kind}</small>
          </a>
        );
      })}
    </div>
  );
}

/** The first few schemas show their tables, and the rest are links. */
function Schemas({ catalog }: { catalog: string }): VNode {
  return (
    <Loaded value={useCall('children', { parent: [catalog] })}>
      {(schemas) => (
        <>
          {schemas.length === 0 && <Empty title="No schemas" />}
          {schemas.slice(0, SCHEMAS_OPENED).map(({ name }) => (
            <section class="card" key={name}>
              <header>
                <h2>
                  <a class="named" href={browseUrl([catalog, name])}>
                    <KIND_ICONS.schema />
                    {name}
                  </a>
                </h2>
                <span class="muted">{catalog}</span>
              </header>
              <Tables schema={[catalog, name]} isOneOfMany={schemas.length > 1} />
            </section>
          ))}
          <Tiles parent={[catalog]} entries={schemas.slice(SCHEMAS_OPENED)} />
        </>
      )}
    </Loaded>
  );
}

function Home(): VNode {
  return (
    <>
      <Header title="Warehouse" badges={<code class="muted">{useLake().about.location}</code>} />
      <Loaded value={useCall('children', { parent: [] })}>
        {(catalogs) => <Tiles parent={[]} entries={catalogs.length > 1 ? catalogs : []} />}
      </Loaded>
      <Schemas catalog={DEFAULT_CATALOG} />
    </>
  );
}

export function NamespaceView({ parent }: { parent: string[] }): VNode {
  if (parent.length === 0) return <Home />;
  return (
    <>
      <Header
        title={parent.at(-1)!}
        within={parent.slice(0, -1)}
        badges={<span class="badge">{parent.length === 1 ? 'Catalog' : 'Schema'}</span>}
      />
      {parent.length === 1 ? (
        <Schemas catalog={parent[0]!} />
      ) : (
        <section class="card">
          <Tables schema={parent} />
        </section>
      )}
    </>
  );
}
