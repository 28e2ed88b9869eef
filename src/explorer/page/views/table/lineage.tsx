import { FileText, Table2 } from 'lucide-preact';
import type { VNode } from 'preact';
import type { Lineage } from '../../../../api/served/shapes.js';
import { call } from '../../lib/client.js';
import { centreOnCurrent, useLoad } from '../../lib/hooks.js';
import { browseUrl } from '../../lib/urls.js';
import { Card } from '../../parts/layout.js';
import { Empty, Loaded } from '../../parts/states.js';
import type { TabProps } from './props.js';

const NODE = { width: 190, height: 56 };
const LABEL_CHARACTER_WIDTH = 6.4;

interface Point {
  readonly x: number;
  readonly y: number;
}

interface Drawing {
  readonly width: number;
  readonly height: number;
  readonly nodes: readonly (Lineage['nodes'][number] & Point)[];
  readonly edges: readonly (Point & {
    readonly operation: string;
    readonly points: readonly Point[];
  })[];
}

async function drawingOf(table: string[], signal: AbortSignal): Promise<Drawing> {
  const [{ nodes, edges }, { graphlib, layout }] = await Promise.all([
    call('lineage', { table }, signal),
    import('@dagrejs/dagre'),
  ]);
  const graph = new graphlib.Graph({ multigraph: true }).setGraph({
    rankdir: 'LR',
    nodesep: 24,
    ranksep: 50,
    marginx: 24,
    marginy: 32,
  });
  // Ids are keys of the graph's plain objects, so they are kept apart from names such as `constructor`.
  const keyOf = (id: string): string => `#${id}`;
  for (const node of nodes) graph.setNode(keyOf(node.id), { ...node, ...NODE });
  edges.forEach(({ source, target, operation }, index) =>
    graph.setEdge(
      keyOf(source),
      keyOf(target),
      { operation, width: operation.length * LABEL_CHARACTER_WIDTH, height: 16, labelpos: 'c' },
      String(index),
    ),
  );
  layout(graph);
  return {
    ...graph.graph(),
    nodes: graph.nodes().map((key) => graph.node(key)),
    edges: graph.edges().map((edge) => graph.edge(edge)),
  };
}

function curve([start, ...rest]: readonly Point[]): string {
  return rest.reduce((path, { x, y }, index) => {
    const last = rest[index - 1] ?? start!;
    const middle = (last.x + x) / 2;
    return `${path}C${middle},${last.y} ${middle},${y} ${x},${y}`;
  }, `M${start!.x},${start!.y}`);
}

function Graph({
  drawing: { width, height, nodes, edges },
  current,
}: {
  drawing: Drawing;
  current: string;
}): VNode {
  return (
    <div class="graph" ref={centreOnCurrent} tabIndex={0}>
      <div style={{ width: `${width}px`, height: `${height}px` }}>
        <svg
          width={width}
          height={height}
          role="img"
          aria-label="Arrows from sources to the tables made from them"
        >
          <marker
            id="arrow"
            viewBox="0 0 8 8"
            refX="8"
            refY="4"
            markerWidth="6"
            markerHeight="6"
            orient="auto"
          >
            <path d="M0,0 8,4 0,8z" />
          </marker>
          {edges.map(({ points }) => (
            <path class="edge" d={curve(points)} marker-end="url(#arrow)" />
          ))}
          {edges.map(({ operation, x, y }) => (
            <text x={x} y={y}>
              {operation}
            </text>
          ))}
        </svg>
        {nodes.map(({ id, name, isFiles, x, y }) => {
          const cut = id.lastIndexOf(name ? '.' : '/');
          return (
            <a
              class="card"
              href={name && browseUrl([...name, 'lineage'])}
              title={id}
              aria-current={id === current ? 'page' : undefined}
              style={{
                left: `${x - NODE.width / 2}px`,
                top: `${y - NODE.height / 2}px`,
                width: `${NODE.width}px`,
                height: `${NODE.height}px`,
              }}
            >
              {isFiles ? <FileText /> : <Table2 />}
              <div>
                <strong>{id.slice(cut + 1)}</strong>
                <small>{id.slice(0, Math.max(cut, 0))}</small>
              </div>
            </a>
          );
        })}
      </div>
    </div>
  );
}

export function LineageGraph({ table }: TabProps): VNode {
  const name = table.join('.');
  return (
    <Card title="Lineage">
      <Loaded value={useLoad(name, (signal) => drawingOf(table, signal))}>
        {(drawing) =>
          drawing.edges.length > 0 ? (
            <Graph drawing={drawing} current={name} />
          ) : (
            <Empty title="No lineage yet">
              It appears when Silt writes this table from other tables or files, or writes others
              from it.
            </Empty>
          )
        }
      </Loaded>
    </Card>
  );
}
