import type { VNode } from "preact";
import CopyButton from "../../islands/copy_button.tsx";
import DeletionWatch from "../../islands/deletion_watch.tsx";
import Notes from "../../islands/notes.tsx";
import { formatCount, formatMillis, shortId } from "../../model/text/format.ts";
import type { Note } from "../../model/notes/notes.ts";
import type { Summary } from "../../model/trace/summary.ts";
import { traceTitle } from "../../model/trace/title.ts";
import { threadAddress, timelineAddress } from "../../model/views/addresses.ts";
import { compareAddress } from "../compare/address.ts";
import { CompareWithEdited } from "../compare/edit_link.tsx";
import { DatasetButton } from "../actions/dataset_button.tsx";
import { DeleteButton } from "../actions/delete_button.tsx";
import { DeletedNotice } from "../deleted_notice.tsx";
import { DownloadButton } from "../actions/download_button.tsx";
import { Icon } from "../icons.tsx";
import { SaveAsTest } from "../rerun/links.tsx";
import { ShareButton } from "../actions/share_button.tsx";
import { Cost, Tokens } from "../spend.tsx";
import { Labels, StatusLabel } from "../status.tsx";
import { Time } from "../time.tsx";
import { ContextFigures } from "./context_figures.tsx";
import { Figure } from "./figure.tsx";
import { OutcomeLine } from "./outcome_line.tsx";
import { ScoreFigures } from "./score_figures.tsx";
import type { ShownOutcome } from "../../model/trace/outcome.ts";

/** The heading's data is plain JSON, so that a live page can receive it and render it again. */
export interface Heading {
  summary: Summary;
  outcome: ShownOutcome | null;
  graph: "traced" | "inferred" | null;
  notes: readonly Note[];
}

export type Tab = "graph" | "timeline";

interface TraceHeadingProps extends Heading {
  tab?: Tab;
  /**
   * Whether the page's own stream follows the trace or has seen it deleted. If this is absent, the
   * heading watches for a deletion itself.
   */
  presence?: "followed" | "deleted";
}

/** The header above each view of a trace. */
export function TraceHeading(
  { summary, outcome, graph, notes, tab, presence }: TraceHeadingProps,
): VNode {
  const { traceId, thread } = summary;
  const title = traceTitle(summary);
  const current = (name: Tab): "page" | undefined => name === tab ? "page" : undefined;
  return (
    <header class="trace-header">
      <div class="trace-title">
        <h1 title={title}>{title}</h1>
        <StatusLabel status={summary.status} badge />
        <Labels labels={summary.labels} />
        <CompareWithEdited summary={summary} />
      </div>
      <Notes traceId={traceId} notes={notes} />
      <div class="actions trace-actions">
        <a
          class="button quiet"
          href={compareAddress({ a: traceId })}
          title="Compare with another run"
        >
          <Icon name="compare" />Compare
        </a>
        <SaveAsTest trace={traceId} />
        <DatasetButton trace={traceId} />
        <ShareButton trace={traceId} />
        <DownloadButton trace={traceId} />
        <DeleteButton trace={traceId} />
        <span class="trace-id mono faint" title={`Trace ${traceId}`}>
          {shortId(traceId)}
          <CopyButton text={traceId} label="Copy the trace id" />
        </span>
      </div>
      {presence === "deleted" && <DeletedNotice what="trace" />}
      {!presence && <DeletionWatch traceId={traceId} />}
      {outcome && <OutcomeLine traceId={traceId} outcome={outcome} />}
      <ContextFigures {...summary} />
      <div class="trace-bar">
        <nav class="tabs" aria-label="Views of the trace">
          {(graph || tab === "graph") && (
            <a href={`/traces/${traceId}?graph`} aria-current={current("graph")}>
              <Icon name="run" />Graph
              {graph === "inferred" && <span class="badge">inferred</span>}
            </a>
          )}
          <a href={timelineAddress(traceId)} aria-current={current("timeline")}>
            <Icon name="timeline" />Timeline
          </a>
        </nav>
        <dl class="figures">
          <Figure name="Thread">
            {thread && <a class="link" href={threadAddress(thread, { run: traceId })}>{thread}</a>}
          </Figure>
          <Figure name="Service">{summary.service}</Figure>
          <Figure name="Start">
            <Time iso={summary.startTime} />
          </Figure>
          <Figure name="Duration">{formatMillis(summary.durationMs)}</Figure>
          <Figure name="Spans">{formatCount(summary.spanCount)}</Figure>
          <Figure name="Errors">
            {summary.status !== "failed" && summary.errorSpanId && (
              <a
                class="link"
                href={timelineAddress(traceId, summary.errorSpanId)}
                title={summary.error!}
              >
                {formatCount(summary.errorCount)}
              </a>
            )}
          </Figure>
          <Figure name="Tokens">
            {(summary.inputTokens ?? summary.outputTokens) !== null && <Tokens {...summary} />}
          </Figure>
          <Figure name="Cost">
            {(summary.cost !== null || summary.modelCalls > 0) && <Cost {...summary} />}
          </Figure>
          <ScoreFigures {...summary} />
        </dl>
      </div>
    </header>
  );
}
