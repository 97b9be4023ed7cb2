import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { pageQuery } from "../components/browser/mod.ts";
import { onDemand } from "../components/on_demand.ts";
import type { Details } from "../components/span/details.ts";
import { TraceHeading } from "../components/trace/heading.tsx";
import { usePageShortcuts } from "../components/browser/shortcuts.ts";
import { follow } from "../components/browser/follow.ts";
import { DetailsPane } from "../components/timeline/details_pane.tsx";
import { pageKeys } from "../components/timeline/keys.ts";
import { unpackRows } from "../model/views/packed_rows.ts";
import type { TimelineData } from "../components/timeline/rows.ts";
import { SpanTree } from "../components/timeline/span_tree.tsx";
import { Splitter } from "../components/timeline/splitter.tsx";
import { Toolbar } from "../components/timeline/toolbar.tsx";
import { useTimeline } from "../components/timeline/use_timeline.ts";
import { readView, type View } from "../components/timeline/view.ts";

const totals = onDemand(() => import("../components/timeline/totals.tsx"));
// If the server rendered the totals table, its component must be loaded before hydration.
if (typeof document === "undefined" || readView(pageQuery()).totals) {
  await totals.load();
}

export interface TimelineProps {
  initial: TimelineData;
  view: View;
  /**
   * `details` is the span that is selected at first. `opening` is the one that is selected while
   * the address names none.
   */
  details: Details;
  opening: string;
  /** The store version to follow the trace from, or null when no more spans are expected. */
  version: number | null;
}

/** Every span of a trace as a tree with bars, and the selected one beside it. */
export default function Timeline(
  { initial, view, details, opening, version }: TimelineProps,
): VNode {
  const [{ heading, rows }, setData] = useState(() => ({
    ...initial,
    rows: unpackRows(initial.rows),
  }));
  const [deleted, setDeleted] = useState(false);
  const timeline = useTimeline(details.traceId, rows, view, opening);
  const { selected, tree } = timeline;
  const Totals = totals.use(timeline.view.totals);
  usePageShortcuts(pageKeys(timeline));
  useEffect(() => {
    if (version === null) return;
    return follow(`/traces/${details.traceId}/timeline/live`, version, {
      spans: (data: TimelineData) =>
        setData((shown) => ({ ...data, rows: unpackRows(data.rows, shown.rows) })),
      end: () => setDeleted(true),
    });
  }, []);

  return (
    <>
      <TraceHeading
        {...heading}
        tab="timeline"
        presence={deleted ? "deleted" : version === null ? undefined : "followed"}
      />
      <div class="timeline">
        <div class="timeline-spans">
          <Toolbar timeline={timeline} />
          {timeline.view.totals && Totals
            ? <Totals timeline={timeline} />
            : <SpanTree timeline={timeline} />}
        </div>
        <Splitter />
        <DetailsPane
          row={rows[selected]}
          parent={rows[tree.parents[selected]]?.name}
          initial={details}
          notes={heading.notes}
        />
      </div>
    </>
  );
}
