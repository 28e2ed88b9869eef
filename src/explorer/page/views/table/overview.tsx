import type { VNode } from 'preact';
import type { Publishing, TableOverview } from '../../../../api/served/shapes.js';
import type { SchemaNode } from '../../../../protocol/survey.js';
import { bytes, count, plural, time } from '../../lib/format.js';
import { CopyButton } from '../../parts/controls.js';
import { Card, Facts, Table } from '../../parts/layout.js';
import type { TabProps } from './props.js';

const ON_VIOLATION = { fail: 'Refuses the write', drop: 'Drops the row', count: 'Counts the row' };

function SchemaRows({
  nodes,
  overview,
  parents = [],
}: {
  nodes: readonly SchemaNode[];
  overview: TableOverview;
  parents?: readonly string[];
}): VNode {
  return (
    <>
      {nodes.map(({ name, type, rules, comment, children }) => {
        const path = [...parents, name];
        return (
          <>
            <tr>
              <td
                class={parents.length > 0 ? 'nested' : 'name'}
                style={{ '--depth': parents.length }}
              >
                {name}
              </td>
              <td>
                <code class="type">{type}</code>
              </td>
              <td class="wrap">
                <div class="row">
                  {overview.partitionColumns.includes(path.join('.')) && (
                    <span class="badge accent">Partition</span>
                  )}
                  {overview.clusteringColumns.includes(path.join('.')) && (
                    <span class="badge accent">Clustering</span>
                  )}
                  {rules.map((rule) => (
                    <code class="badge">{rule}</code>
                  ))}
                  {comment && <span class="muted">{comment}</span>}
                </div>
              </td>
            </tr>
            <SchemaRows nodes={children} overview={overview} parents={path} />
          </>
        );
      })}
    </>
  );
}

function publishingText({ mode, publishedVersion, heldVersions }: Publishing): string {
  if (mode === 'AUTO') return 'Live: other engines see each commit';
  const seen = publishedVersion < 0 ? 'no table yet' : `version ${publishedVersion}`;
  return `Paused: other engines see ${seen}, with ${plural(heldVersions, 'commit')} waiting`;
}

function Details({ overview }: { overview: TableOverview }): VNode {
  const { location, features } = overview;
  return (
    <Card title="Details">
      <Facts
        entries={[
          ['Format', `Delta, ${overview.isManaged ? 'managed' : 'external'}`],
          [
            'Location',
            <div class="copyable">
              <code>{location}</code>
              <CopyButton text={location} label="Copy location" />
            </div>,
          ],
          ['Publishing', publishingText(overview.publishing)],
          ['Created', overview.createdAt && time(overview.createdAt)],
          ['Changed', time(overview.modifiedAt)],
          ['Protocol', `Reader ${overview.readerVersion}, writer ${overview.writerVersion}`],
          [
            'Features',
            features.length > 0 && (
              <div class="row">
                {features.map((name) => (
                  <span class="badge">{name}</span>
                ))}
              </div>
            ),
          ],
          ['Table id', <code>{overview.id}</code>],
        ]}
      />
    </Card>
  );
}

export function Overview({ overview }: TabProps): VNode {
  const { comment, schema, constraints } = overview;
  const properties = Object.entries(overview.properties);
  return (
    <>
      {comment && <p class="lead">{comment}</p>}
      <Facts
        kind="figures"
        entries={[
          ['Rows', count(overview.rows)],
          ['Size', bytes(overview.bytes)],
          ['Files', count(overview.files)],
          ['Columns', count(schema.length)],
        ]}
      />
      <div class="columns">
        <div class="stack">
          <Card title="Schema">
            <Table headings={['Column', 'Type', 'Rules and comment']}>
              <SchemaRows nodes={schema} overview={overview} />
            </Table>
          </Card>
          {constraints.length > 0 && (
            <Card title="Constraints">
              <Table headings={['Name', 'Condition', 'When broken']}>
                {constraints.map(({ name, condition, onViolation }) => (
                  <tr>
                    <td class="name">{name}</td>
                    <td class="wrap">
                      <code>{condition}</code>
                    </td>
                    <td class="muted">{ON_VIOLATION[onViolation]}</td>
                  </tr>
                ))}
              </Table>
            </Card>
          )}
        </div>
        <div class="stack">
          <Details overview={overview} />
          <Card title="Properties">
            {properties.length > 0 ? (
              <Facts kind="facts keys" entries={properties} />
            ) : (
              <p class="note">None are set.</p>
            )}
          </Card>
        </div>
      </div>
    </>
  );
}
