import {
  elementScroll,
  observeElementOffset,
  observeElementRect,
  Virtualizer,
} from '@tanstack/virtual-core';
import type { RefObject, VNode } from 'preact';
import { useId, useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { TextResult } from '../../../api/served/shapes.js';
import { count, isNumericType } from '../lib/format.js';
import { CopyButton } from './controls.js';

const ROW_HEIGHT = 30;
const HEADER_HEIGHT = 46;
const GUTTER_WIDTH = 56;
const ROWS_MEASURED = 100;
const CHARACTER_WIDTH = 7.7;
const COLUMN = { padding: 28, narrowest: 80, widest: 400, typeCharacters: 16 };
const CHARACTERS_SHOWN = 200;
const MOVES: Readonly<Record<string, readonly [rows: number, columns: number]>> = {
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
  PageUp: [-15, 0],
  PageDown: [15, 0],
  Home: [-Infinity, 0],
  End: [Infinity, 0],
};

function widthsOf({ columns, rows }: TextResult): number[] {
  const sample = rows.slice(0, ROWS_MEASURED);
  return columns.map(({ name, type }, index) => {
    const longest = Math.max(
      name.length,
      Math.min(type.length, COLUMN.typeCharacters),
      ...sample.map((row) => (row[index] ?? 'NULL').length),
    );
    return Math.min(
      Math.max(longest * CHARACTER_WIDTH + COLUMN.padding, COLUMN.narrowest),
      COLUMN.widest,
    );
  });
}

function useVirtualizer(
  scroller: RefObject<HTMLElement | null>,
  horizontal: boolean,
  size: number,
  estimateSize: (index: number) => number,
): Virtualizer<HTMLElement, Element> {
  const [, redraw] = useState({});
  const [virtualizer] = useState(() => {
    const start = horizontal ? GUTTER_WIDTH : HEADER_HEIGHT;
    return new Virtualizer<HTMLElement, Element>({
      count: size,
      horizontal,
      estimateSize,
      overscan: horizontal ? 2 : 10,
      paddingStart: start,
      scrollPaddingStart: start,
      getScrollElement: () => scroller.current,
      observeElementRect,
      observeElementOffset,
      scrollToFn: elementScroll,
      onChange: () => redraw({}),
    });
  });
  useLayoutEffect(() => virtualizer._didMount(), []);
  useLayoutEffect(() => virtualizer._willUpdate());
  return virtualizer;
}

function VirtualGrid({ result }: { result: TextResult }): VNode {
  const { columns, rows } = result;
  const scroller = useRef<HTMLDivElement>(null);
  const activeId = useId();
  const [widths] = useState(() => widthsOf(result));
  const down = useVirtualizer(scroller, false, rows.length, () => ROW_HEIGHT);
  const across = useVirtualizer(scroller, true, columns.length, (index) => widths[index]!);
  const [active, setActive] = useState<readonly [row: number, column: number]>();
  const changeColumn = columns.findIndex(({ name }) => name === '_change_type');
  const onKeyDown = (event: KeyboardEvent): void => {
    const move = MOVES[event.key];
    if (!move || rows.length === 0) return;
    event.preventDefault();
    const [row, column] = [rows.length, columns.length].map((size, axis) =>
      active ? Math.min(Math.max(active[axis]! + move[axis]!, 0), size - 1) : 0,
    ) as [number, number];
    setActive([row, column]);
    down.scrollToIndex(row);
    across.scrollToIndex(column);
  };
  const cells = across.getVirtualItems().map(({ index, start, size }) => ({
    index,
    props: {
      'aria-colindex': index + 1,
      class: isNumericType(columns[index]!.type) ? 'number' : undefined,
      style: { left: `${start}px`, width: `${size}px` },
    },
  }));
  const chosen = active && (rows[active[0]]![active[1]] ?? 'NULL');
  return (
    <>
      <div
        class="grid"
        ref={scroller}
        role="grid"
        tabIndex={0}
        aria-label="Rows"
        aria-rowcount={rows.length + 1}
        aria-colcount={columns.length}
        aria-activedescendant={active && activeId}
        onKeyDown={onKeyDown}
      >
        <div style={{ height: `${down.getTotalSize()}px`, width: `${across.getTotalSize()}px` }}>
          <div role="row" class="head" aria-rowindex={1}>
            <b />
            {cells.map(({ index, props }) => (
              <div role="columnheader" {...props} title={columns[index]!.type}>
                {columns[index]!.name}
                <small>{columns[index]!.type}</small>
              </div>
            ))}
          </div>
          {down.getVirtualItems().map(({ index: row, start }) => (
            <div
              role="row"
              key={row}
              aria-rowindex={row + 2}
              data-change={rows[row]![changeColumn]}
              style={{ top: `${start}px` }}
            >
              <b>{count(row + 1)}</b>
              {cells.map(({ index, props }) => {
                const isActive = active?.[0] === row && active[1] === index;
                return (
                  <div
                    role="gridcell"
                    key={index}
                    {...props}
                    id={isActive ? activeId : undefined}
                    aria-selected={isActive}
                    onClick={() => setActive([row, index])}
                  >
                    {rows[row]![index]?.slice(0, CHARACTERS_SHOWN) ?? <i>NULL</i>}
                  </div>
                );
              })}
            </div>
          ))}
        </div>
      </div>
      {rows.length === 0 && <p class="note">No rows.</p>}
      {active && (
        <div class="cell">
          <strong>{columns[active[1]]!.name}</strong>
          <pre tabIndex={0}>{chosen}</pre>
          <CopyButton text={chosen!} label="Copy value" />
        </div>
      )}
    </>
  );
}

/** Draws only the rows and columns in sight. A new result starts again at the top. */
export function Grid({ result }: { result: TextResult }): VNode {
  return <VirtualGrid key={useMemo(() => Symbol(), [result])} result={result} />;
}
