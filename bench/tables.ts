// The tables of the performance page.
import {
  comparisonsOf,
  megabytes,
  missesGoal,
  ourFigures,
  ratioText,
  sizeText,
  timeText,
} from './results.js';
import type { Comparison, Figures, MeasuredRow } from './results.js';
import type { Section } from './rows.js';

/** The headings, and then the lines. */
export type Table = [string[], ...string[][]];

function groupsOf<T>(items: readonly T[], keyOf: (item: T) => unknown): T[][] {
  return [...new Set(items.map(keyOf))].map((key) => items.filter((item) => keyOf(item) === key));
}

function goalText({ goal }: Comparison): string {
  return goal ? ratioText(goal) : '';
}

function verdictText(comparison: Comparison): string {
  return `${ratioText(comparison.ratio)}${missesGoal(comparison) ? ' ✗' : ''}`;
}

function bothText({ ours, theirs }: Comparison, figure: 'peakBytes' | 'writtenBytes'): string {
  return `${megabytes(ours[figure])} / ${megabytes(theirs[figure])}`;
}

function factorText(from: Figures, to: Figures, figure: 'seconds' | 'peakBytes'): string {
  return (to[figure] / from[figure]).toFixed(1);
}

/** A line for each peer. The time that the ratio is of comes first. */
function comparedTable(rows: readonly MeasuredRow[]): Table {
  const linesOf = (row: MeasuredRow): string[][] => {
    const times = Object.keys(row.workload.ways).map(
      (way) => `${timeText(row.result.contenders[way]!.seconds)} ${way}`,
    );
    return comparisonsOf(row).map((each, index) => [
      ...[row.workload.title, sizeText(row), times.join('<br>')].map((cell) =>
        index === 0 ? cell : '',
      ),
      `${timeText(each.theirs.seconds)} ${each.peer}`,
      verdictText(each),
      goalText(each),
      bothText(each, 'peakBytes'),
      each.theirs.writtenBytes > 0 ? bothText(each, 'writtenBytes') : '',
    ]);
  };
  return [
    ['Workload', 'Size', 'Silt', 'Peer', 'Ratio', 'Goal', 'Peak MB, Silt / peer', 'MB written'],
    ...rows.flatMap(linesOf),
  ];
}

function aloneTable(rows: readonly MeasuredRow[]): Table {
  return [
    ['Workload', 'Size', 'Time', 'Peak MB'],
    ...rows.map((row) => {
      const { seconds, peakBytes } = ourFigures(row);
      return [row.workload.title, sizeText(row), timeText(seconds), megabytes(peakBytes)];
    }),
  ];
}

/** A column for each shape. A cell has the ratio of each way in, and then Silt's peak memory as a multiple of the peer's. */
function shapesTable(rows: readonly MeasuredRow[]): Table {
  const shapes = groupsOf(rows, ({ shape }) => shape).map(([row]) => row!);
  const cells = rows.flatMap((row) =>
    comparisonsOf(row).map((each) => ({
      ...each,
      shape: row.shape,
      others: Object.keys(row.workload.ways)
        .slice(1)
        .map(
          (way) =>
            `<br>${ratioText(each.theirs.seconds / row.result.contenders[way]!.seconds)} ${way}`,
        ),
      title: `${row.workload.title}${each.peer === 'delta-rs' ? '' : `, against ${each.peer}`}`,
    })),
  );
  return [
    ['Workload', 'Goal', ...shapes.map((row) => `${row.shape!.title}<br>${sizeText(row)}`)],
    ...groupsOf(cells, ({ title }) => title).map((line) => [
      line[0]!.title,
      goalText(line[0]!),
      ...shapes.map(({ shape }) => {
        const cell = line.find((each) => each.shape === shape);
        return cell
          ? `${verdictText(cell)} (${factorText(cell.theirs, cell.ours, 'peakBytes')})${cell.others.join('')}`
          : '';
      }),
    ]),
  ];
}

function growthTable(rows: readonly MeasuredRow[]): Table {
  const pairs = groupsOf(rows, ({ workload }) => workload).filter((pair) => pair.length === 2);
  return [
    ['Workload', 'Size', 'Time', 'Factor', 'Peak MB', 'Factor'],
    ...pairs.map((pair) => {
      const figures = pair.map(ourFigures) as [Figures, Figures];
      return [
        pair[0]!.workload.title,
        pair.map(sizeText).join(' → '),
        figures.map(({ seconds }) => timeText(seconds)).join(' → '),
        factorText(...figures, 'seconds'),
        figures.map(({ peakBytes }) => megabytes(peakBytes)).join(' → '),
        factorText(...figures, 'peakBytes'),
      ];
    }),
  ];
}

export const TABLES: Record<Section, (rows: readonly MeasuredRow[]) => Table> = {
  main: comparedTable,
  small: comparedTable,
  'held-out': comparedTable,
  shapes: shapesTable,
  growth: growthTable,
  alone: aloneTable,
};
