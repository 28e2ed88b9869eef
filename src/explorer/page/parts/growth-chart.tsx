import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import UPlot from 'uplot';
import type { Growth } from '../../../protocol/survey.js';
import { bytes, compact, count, time } from '../lib/format.js';

const HEIGHT = 150;
const BINARY_STEPS = Array.from({ length: 55 }, (_, power) => 2 ** power);
const WHOLE_STEPS = Array.from({ length: 16 }, (_, power) =>
  (power > 0 ? [1, 2, 2.5, 5] : [1, 2, 5]).map((step) => step * 10 ** power),
).flat();

/** A canvas needs the colour itself, which depends on the theme. */
function colourOf(element: HTMLElement, name: string): string {
  element.style.outlineColor = `var(${name})`;
  return getComputedStyle(element).outlineColor;
}

/** The fields that tell apart ticks which are at least so many milliseconds from each other. */
const TIME_FIELDS: readonly (readonly [number, Intl.DateTimeFormatOptions])[] = [
  [28 * 86_400_000, { year: 'numeric', month: 'short' }],
  [86_400_000, { month: 'short', day: 'numeric' }],
  [3_600_000, { weekday: 'short', hour: '2-digit', minute: '2-digit' }],
  [1000, { timeStyle: 'medium' }],
  [0, { minute: '2-digit', second: '2-digit', fractionalSecondDigits: 3 }],
];

const timeLabels: UPlot.Axis.DynamicValues = (_plot, ticks, _axis, _space, step) => {
  const format = new Intl.DateTimeFormat(undefined, {
    hourCycle: 'h23',
    ...TIME_FIELDS.find(([least]) => step >= least)![1],
  });
  return ticks.map((tick) => format.format(tick));
};

interface ChartProps {
  readonly growth: Growth;
  readonly measure: 'rows' | 'bytes';
  readonly byTime: boolean;
}

function optionsFor(
  host: HTMLElement,
  { measure, byTime }: ChartProps,
  onPoint: (index?: number) => void,
): UPlot.Options {
  const colour = (name: string) => () => colourOf(host, name);
  const axis = {
    stroke: colour('--muted'),
    font: `11px ${getComputedStyle(host).fontFamily}`,
    ticks: { show: false },
  };
  const isRows = measure === 'rows';
  return {
    width: host.clientWidth,
    height: HEIGHT,
    ms: 1,
    padding: [10, 24, 0, 0],
    legend: { show: false },
    cursor: { y: false },
    scales: { x: { time: byTime }, y: { range: (_, _least, most) => [0, (most || 1) * 1.1] } },
    axes: [
      {
        ...axis,
        grid: { show: false },
        size: 28,
        space: 80,
        ...(byTime ? { values: timeLabels } : { incrs: WHOLE_STEPS }),
      },
      {
        ...axis,
        size: 56,
        space: 28,
        grid: { stroke: colour('--line'), width: 1 },
        incrs: isRows ? WHOLE_STEPS : BINARY_STEPS,
        values: (_, ticks) => ticks.map(isRows ? compact : bytes),
      },
    ],
    series: [
      {},
      {
        stroke: colour(isRows ? '--accent' : '--sand'),
        fill: colour(isRows ? '--accent-wash' : '--sand-wash'),
        width: 2,
        paths: UPlot.paths.stepped!({ align: 1 }),
        points: { show: (plot) => plot.data[0].length === 1 },
      },
    ],
    hooks: { setCursor: [({ cursor }) => onPoint(cursor.idx ?? undefined)] },
  };
}

export function GrowthChart(props: ChartProps): VNode {
  const { growth, measure, byTime } = props;
  const host = useRef<HTMLDivElement>(null);
  const [pointed, setPointed] = useState<number>();
  useLayoutEffect(() => {
    const element = host.current!;
    const plot = new UPlot(
      optionsFor(element, props, setPointed),
      [byTime ? growth.times : growth.versions, growth[measure]],
      element,
    );
    const resizes = new ResizeObserver(() =>
      plot.setSize({ width: element.clientWidth, height: HEIGHT }),
    );
    const themes = new MutationObserver(() => plot.redraw());
    resizes.observe(element);
    themes.observe(document.documentElement, { attributeFilter: ['data-theme'] });
    return () => {
      resizes.disconnect();
      themes.disconnect();
      plot.destroy();
    };
  }, [growth, byTime]);
  const index = pointed ?? growth.versions.length - 1;
  return (
    <figure>
      <figcaption>
        <strong>
          {measure === 'rows' ? `${count(growth.rows[index])} rows` : bytes(growth.bytes[index])}
        </strong>
        <span class="muted">
          version {growth.versions[index]} · {time(growth.times[index])}
        </span>
      </figcaption>
      <div ref={host} role="img" aria-label={`Chart of ${measure}`} />
    </figure>
  );
}
