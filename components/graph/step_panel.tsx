import type { JSX } from "preact";
import { formatCount, formatMillis } from "../../model/text/format.ts";
import { spanAddress, timelineAddress } from "../../model/views/addresses.ts";
import { Icon, type IconName } from "../icons.tsx";
import { StatusLabel } from "../status.tsx";
import { TryAgain } from "../try_again.tsx";
import type { RunPlace } from "../../model/views/graph_addresses.ts";
import { CallList, ChildRuns } from "./calls.tsx";
import { RunNotices, StepNotices } from "./notices.tsx";
import type { Replay } from "./replay.ts";
import type { RunOutline, StepDetail } from "./replay_data.ts";
import { StepViews } from "./step_views.tsx";

interface StepPanelProps {
  place: RunPlace;
  run: RunOutline;
  replay: Replay;
  /** The step to show, which lags behind the replay's while that one loads. */
  index: number;
  detail: StepDetail | undefined;
  error: string | undefined;
  retry(): void;
}

export function StepPanel(
  { place, run, replay, index, detail, error, retry }: StepPanelProps,
): JSX.Element {
  const step = run.steps[index];
  if (!step) {
    return (
      <section class="step-panel" aria-label="Selected step">
        <div class="step-body">
          <RunNotices run={run} />
          <p class="diff-empty">
            {run.live ? "Waiting for the first step." : "The run ended before its first step."}
          </p>
        </div>
      </section>
    );
  }

  const peers = step.parallel
    ? run.steps.filter(({ group, attempt }) => group === step.group && attempt === 1).length - 1
    : 0;
  return (
    <section class="step-panel" aria-label="Selected step" aria-busy={index !== replay.index}>
      <div class="run-title">
        <h2 class="truncate">
          <span class="faint number">Step {formatCount(index + 1)}</span> {step.node}
        </h2>
        <StatusLabel status={step.status} badge />
        {step.durationMs !== null && (
          <span class="faint number">{formatMillis(step.durationMs)}</span>
        )}
        <span class="step-links">
          {link(
            "timeline",
            "Show this step among all spans",
            timelineAddress(place.traceId, step.spanId),
          )}
          {link("open", "Open this step's span", spanAddress(place.traceId, step.spanId))}
        </span>
      </div>
      <div class="step-body" key={step.spanId} tabIndex={0}>
        {index === run.steps.length - 1 && <RunNotices run={run} />}
        {detail
          ? (
            <>
              <StepNotices step={step} detail={detail} />
              <ChildRuns place={place} runs={detail.childRuns} />
              <StepViews
                place={place}
                replay={replay}
                index={index}
                detail={detail}
                peers={peers}
                isCall={step.type !== "node"}
              />
              <CallList place={place} detail={detail} />
            </>
          )
          : (
            <p class="diff-empty" role="status">
              {error ? `The step could not be loaded. ${error}` : "Loading a large step…"}{" "}
              {error && <TryAgain retry={retry} />}
              <a href={spanAddress(place.traceId, step.spanId)}>Open its span</a>
            </p>
          )}
      </div>
    </section>
  );
}

function link(icon: IconName, name: string, href: string): JSX.Element {
  return (
    <a class="button quiet square" href={href} aria-label={name} title={name}>
      <Icon name={icon} />
    </a>
  );
}
