import { comparisonsOf, missesGoal, ratioText, sizeText } from './results.js';
import type { Comparison, MeasuredRow } from './results.js';

const PEER = 'delta-rs';
const [WIDTH, LABEL_WIDTH, RIGHT_MARGIN] = [900, 470, 56];
const [TOP, ROW_HEIGHT, BAR_HEIGHT, BOTTOM] = [84, 19, 11, 16];

/** It has its own background, since an image cannot tell the colour of the page around it. */
const STYLE = `svg { --paper: #fff; --ink: #1f2328; --faint: #59636e; --grid: #d1d9e0; --met: #0969da; --missed: #bc6c00; font: 12px system-ui, sans-serif }
@media (prefers-color-scheme: dark) { svg { --paper: #0d1117; --ink: #e6edf3; --faint: #9198a1; --grid: #30363d; --met: #4493f8; --missed: #d29922 } }
text { fill: var(--ink) } .title { font-size: 15px; font-weight: 600 } .note { fill: var(--faint) }
.paper { fill: var(--paper) } .met { fill: var(--met) } .missed { fill: var(--missed) }
.grid { stroke: var(--grid) } .even { stroke: var(--faint) } .goal { stroke: var(--ink); stroke-width: 1.5 }`;

type Bar = Comparison & { readonly title: string };
type Axis = (ratio: number) => number;

function element(name: string, attributes: Record<string, string | number>, text = ''): string {
  const pairs = Object.entries(attributes).map(
    ([key, value]) => `${key}="${typeof value === 'number' ? +value.toFixed(1) : value}"`,
  );
  return `<${name} ${pairs.join(' ')}>${text.replaceAll('&', '&amp;').replaceAll('<', '&lt;')}</${name}>`;
}

function bar(row: Bar, y: number, xOf: Axis): string[] {
  const { title, ratio, goal = 1 } = row;
  const [left, right] = [xOf(Math.min(ratio, 1)), xOf(Math.max(ratio, 1))];
  return [
    element('text', { x: LABEL_WIDTH - 12, y: y + 4, 'text-anchor': 'end' }, title),
    element('rect', {
      class: missesGoal(row) ? 'missed' : 'met',
      x: left,
      y: y - BAR_HEIGHT / 2,
      width: Math.max(right - left, 1),
      height: BAR_HEIGHT,
    }),
    element('line', { class: 'goal', x1: xOf(goal), x2: xOf(goal), y1: y - 7, y2: y + 7 }),
    element('text', { x: WIDTH - 12, y: y + 4, 'text-anchor': 'end' }, ratioText(ratio)),
  ];
}

function gridLine(ratio: number, x: number, bottom: number): string[] {
  return [
    element('line', {
      class: ratio === 1 ? 'even' : 'grid',
      x1: x,
      x2: x,
      y1: TOP - 12,
      y2: bottom,
    }),
    element('text', { class: 'note', x, y: TOP - 18, 'text-anchor': 'middle' }, `${ratio}x`),
  ];
}

const LEGEND = [
  element('rect', { class: 'met', x: 16, y: 40, width: 11, height: 11 }),
  element('text', { class: 'note', x: 32, y: 50 }, 'Goal met'),
  element('rect', { class: 'missed', x: 104, y: 40, width: 11, height: 11 }),
  element('text', { class: 'note', x: 120, y: 50 }, 'Goal missed'),
  element('line', { class: 'goal', x1: 214, x2: 214, y1: 39, y2: 53 }),
  element('text', { class: 'note', x: 222, y: 50 }, 'Goal'),
];

/** A bar for each workload's ratio to delta-rs, on a logarithmic axis. */
export function chart(measured: readonly MeasuredRow[]): string {
  const rows = measured.flatMap((row) =>
    comparisonsOf(row)
      .filter(({ peer }) => peer === PEER)
      .map((each) => ({ ...each, title: `${row.workload.title} (${sizeText(row)})` })),
  );
  const powers = rows.flatMap(({ ratio, goal = 1 }) => [Math.log2(ratio), Math.log2(goal)]);
  const [low, high] = [Math.floor(Math.min(0, ...powers)), Math.ceil(Math.max(1, ...powers))];
  const xOf: Axis = (ratio) =>
    LABEL_WIDTH + ((Math.log2(ratio) - low) / (high - low)) * (WIDTH - LABEL_WIDTH - RIGHT_MARGIN);
  // Every second power of two, so that the labels do not touch.
  const ticks = Array.from({ length: high - low + 1 }, (_, index) => low + index)
    .filter((power) => power % 2 === 0)
    .map((power) => 2 ** power);
  const height = TOP + (rows.length - 0.5) * ROW_HEIGHT + BOTTOM;
  const title = `How many times as fast as ${PEER} Silt is`;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${height}" width="${WIDTH}" role="img" aria-label="${title}">`,
    `<style>${STYLE}</style>`,
    element('rect', { class: 'paper', width: WIDTH, height, rx: 6 }),
    element('text', { class: 'title', x: 16, y: 27 }, title),
    ...LEGEND,
    ...ticks.flatMap((ratio) => gridLine(ratio, xOf(ratio), height - BOTTOM)),
    ...rows.flatMap((row, index) => bar(row, TOP + index * ROW_HEIGHT, xOf)),
    '</svg>\n',
  ].join('\n');
}
