import type { JSX, VNode } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { runShortcut } from "../browser/shortcuts.ts";
import { treeKeys } from "./keys.ts";
import { NO_FILTER } from "./rows.ts";
import { percent, pointerShare, Ruler } from "./ruler.tsx";
import { ROW_HEIGHT, useRowWindow } from "./row_window.ts";
import { SpanRow } from "./span_row.tsx";
import type { Timeline } from "./use_timeline.ts";
import { scaleRange, shareOf, shiftRange, ticksOf } from "./zoom.ts";

/** How many rows the server renders. They fill a screen, and each one delays the page. */
const STATIC_ROWS = 40;
const TICK_PIXELS = 64;

/** The spans as an indented tree with their bars. Only the rows near the screen are drawn. */
export function SpanTree({ timeline }: { timeline: Timeline }): VNode {
  const { tree, visible, selected, range, folded, matches } = timeline;
  const { text, kind, duration, of, sort } = timeline.view;
  const isTree = sort === "tree";
  const scroller = useRef<HTMLDivElement>(null);
  const [tickCount, setTickCount] = useState(5);
  const position = useMemo(() => visible.indexOf(selected), [visible, selected]);
  const onScreen = useRowWindow(scroller, {
    position,
    revealKey: [tree.rows[selected].id, timeline.reveals].join(),
    orderKey: [text, kind, duration, of, sort].join(),
    opensAtTop: !isTree,
    rowCount: tree.rows.length,
  });
  const hasPlace = isTree || timeline.view.span !== null;
  const firstStatic = hasPlace ? Math.max(position - (position % STATIC_ROWS), 0) : 0;
  const [from, to] = onScreen ?? [firstStatic, firstStatic + STATIC_ROWS];
  const positions = visible.slice(from, to).map((_, offset) => from + offset);
  // Assistive technology follows the selected row, so it stays wherever the tree is scrolled.
  if (position >= 0 && position < from) positions.unshift(position);
  if (position >= to) positions.push(position);
  const ticks = ticksOf(range, tickCount);
  const ruler = (): Element => scroller.current!.querySelector(".ruler")!;

  useLayoutEffect(() => {
    const observer = new ResizeObserver(([{ contentRect }]) =>
      setTickCount(Math.max(Math.floor(contentRect.width / TICK_PIXELS), 1))
    );
    observer.observe(ruler());
    return () => observer.disconnect();
  }, []);

  function onClick(event: JSX.TargetedMouseEvent<HTMLElement>): void {
    const target = event.target as Element;
    const row = target.closest<HTMLElement>(".span-row");
    if (!row || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    event.currentTarget.focus({ preventScroll: true });
    const index = Number(row.dataset.index);
    if (isTree && target.closest(".span-fold") && tree.descendants[index] > 0) {
      timeline.toggleFold(index);
    } else if (event.detail === 2) timeline.zoomToRow(index);
    else timeline.select(index, "push");
  }

  function onWheel(event: WheelEvent): void {
    const sideways = event.shiftKey ? event.deltaX || event.deltaY : event.deltaX;
    if (event.ctrlKey || event.metaKey) {
      const factor = Math.exp(Math.min(Math.max(event.deltaY / 100, -0.4), 0.4));
      timeline.zoomTo(scaleRange(range, factor, pointerShare(event, ruler())));
    } else if (
      timeline.view.zoom && (event.shiftKey || Math.abs(sideways) > Math.abs(event.deltaY))
    ) {
      timeline.zoomTo(shiftRange(range, sideways / ruler().clientWidth));
    } else return;
    event.preventDefault();
  }

  const pageLink = (at: number, text: string): VNode | false =>
    at >= 0 && at < visible.length && (
      <a class="button" href={timeline.linkTo({ span: tree.rows[visible[at]].id }).href}>
        {text}
      </a>
    );

  return (
    <div class="span-scroller" data-sort={sort} ref={scroller} onWheel={onWheel}>
      <div class="span-head">
        <span>Span</span>
        {sort === "cost" && <span class="span-amount sorted">Cost</span>}
        {sort === "tokens" && <span class="span-amount sorted">Tokens</span>}
        <a
          {...timeline.linkTo({ sort: sort === "duration" ? "tree" : "duration" })}
          class={sort === "duration" ? "span-duration sorted" : "span-duration"}
          title={sort === "duration" ? "Show the tree" : "Sort by duration"}
        >
          Duration
        </a>
        <Ruler range={range} ticks={ticks} total={timeline.total} onZoom={timeline.zoomTo} />
      </div>
      <div class="span-body" hidden={visible.length === 0}>
        <div class="span-grid">
          {ticks.map(({ moment }) => (
            <span key={moment} style={{ left: percent(shareOf(range, moment)) }} />
          ))}
        </div>
        <div
          class="span-tree"
          role="tree"
          tabIndex={0}
          aria-label="Spans"
          aria-activedescendant={position >= 0 ? `span-${tree.rows[selected].id}` : undefined}
          style={{ "--row": `${ROW_HEIGHT}px`, height: onScreen && visible.length * ROW_HEIGHT }}
          onClick={onClick}
          onKeyDown={(event) => runShortcut(event, treeKeys(timeline))}
        >
          {positions.map((at) => {
            const index = visible[at];
            const row = tree.rows[index];
            return (
              <SpanRow
                key={row.id}
                {...{ row, index, range, sort }}
                traceId={timeline.traceId}
                descendants={isTree ? tree.descendants[index] : 0}
                failures={tree.failures[index]}
                top={onScreen && at * ROW_HEIGHT}
                selected={index === selected}
                folded={isTree && folded.has(row.id)}
                context={matches?.has(index) === false}
              />
            );
          })}
        </div>
      </div>
      {visible.length === 0 && (
        <div class="empty">
          <p>No span matches the filter.</p>
          <button
            type="button"
            class="button"
            onClick={() => timeline.filter(NO_FILTER)}
          >
            Show all spans
          </button>
        </div>
      )}
      {!onScreen && visible.length > STATIC_ROWS && (
        <div class="toolbar">
          {pageLink(from - 1, "Earlier spans")}
          {pageLink(to, "Later spans")}
        </div>
      )}
    </div>
  );
}
