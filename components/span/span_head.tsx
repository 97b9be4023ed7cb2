import type { VNode } from "preact";
import Notes from "../../islands/notes.tsx";
import { formatCount, formatDuration } from "../../model/text/format.ts";
import type { Note } from "../../model/notes/notes.ts";
import { spanAddress, timelineAddress } from "../../model/views/addresses.ts";
import { Icon } from "../icons.tsx";
import { CallLinks } from "../rerun/links.tsx";
import { Cost, Tokens } from "../spend.tsx";
import { StatusLabel, TypeIcon } from "../status.tsx";
import { Time } from "../time.tsx";
import { Figure } from "../trace/figure.tsx";
import type { Details } from "./details.ts";

const TYPE_NAMES: Record<Details["type"], string> = {
  run: "Graph run",
  node: "Node",
  agent: "Agent",
  model: "Model call",
  tool: "Tool call",
  other: "Span",
};

/** A span's name, figures and notes. `beside` is set in the timeline's side pane. */
export function SpanHead(
  { details, notes, beside }: { details: Details; notes: readonly Note[]; beside?: boolean },
): VNode {
  const { traceId, spanId, type, status, usage, parent, sections } = details;
  // A parent's usage repeats that of the calls below it, often wrongly.
  const spend = type === "model" ? usage : null;
  const part = (tokens?: number | null): string | null => tokens ? formatCount(tokens) : null;
  return (
    <div class="span-top">
      <div class="span-title">
        <span class="span-type" data-type={type}>
          <TypeIcon type={type} />
        </span>
        <div>
          <h2>{details.name || "(no name)"}</h2>
          <span class="faint">
            {sections.some(({ as }) => as === "documents") ? "Retrieval" : TYPE_NAMES[type]}
            {!beside && parent?.name && (
              <>
                {" in "}
                <a class="link" href={spanAddress(traceId, parent.spanId)}>{parent.name}</a>
              </>
            )}
            {parent?.name === null && ", whose parent has not arrived"}
          </span>
        </div>
        <div class="actions">
          {status !== "completed" && <StatusLabel status={status} badge />}
          {details.hasPrompt && <CallLinks {...details} />}
          {details.hasGraph && (
            <a class="button" href={`/traces/${traceId}?run=${spanId}`}>
              <Icon name="run" />Open graph
            </a>
          )}
          {beside
            ? (
              <a
                class="button quiet square"
                href={spanAddress(traceId, spanId)}
                aria-label="Open the span's page"
                title="Open the span's page (Enter)"
              >
                <Icon name="open" />
              </a>
            )
            : (
              <a class="button" href={timelineAddress(traceId, spanId)}>
                <Icon name="timeline" />Show in timeline
              </a>
            )}
        </div>
      </div>
      <dl class="figures stacked">
        <Figure name="Duration">
          {details.status === "running" ? "running" : formatDuration(details.duration)}
        </Figure>
        {sections.map((section) =>
          section.as === "figure" && (
            <Figure key={section.label} name={section.label}>{section.text}</Figure>
          )
        )}
        <Figure name="Start">
          {details.startTime && <Time iso={details.startTime} precision="clock" />}
        </Figure>
        <Figure name="Agent">{details.agent}</Figure>
        <Figure name="Model">{details.model}</Figure>
        <Figure name="Provider">{details.provider}</Figure>
        <Figure name="Tokens">{spend && <Tokens {...spend} />}</Figure>
        <Figure name="Of which cached">{part(spend?.cachedTokens)}</Figure>
        <Figure name="Written to cache">{part(spend?.cacheWriteTokens)}</Figure>
        <Figure name="Of which reasoning">{part(spend?.reasoningTokens)}</Figure>
        <Figure name="Cost">{type === "model" && <Cost {...details} />}</Figure>
        <Figure name="Finish reason">{details.finishReason}</Figure>
      </dl>
      <Notes traceId={traceId} spanId={spanId} notes={notes} />
    </div>
  );
}
