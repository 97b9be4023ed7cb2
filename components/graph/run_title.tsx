import type { JSX } from "preact";
import { isReconnecting } from "../browser/mod.ts";
import { Icon } from "../icons.tsx";
import type { RunOutline } from "./replay_data.ts";

/** The link from a child run back to the step that called it. */
export interface Caller {
  label: string;
  href: string;
}

/** Whether the page follows new spans. "idle" means that it stopped after a long silence. */
export type Following = "no" | "live" | "idle";

interface RunTitleProps {
  run: RunOutline;
  caller: Caller | undefined;
  following: Following;
}

export function RunTitle({ run, caller, following }: RunTitleProps): JSX.Element {
  return (
    <div class="run-title">
      {caller && (
        <>
          <a class="run-caller" href={caller.href}>
            <Icon name="left" />
            <span class="truncate">{caller.label}</span>
          </a>
          <span class="faint" aria-hidden="true">/</span>
        </>
      )}
      <h2 class="truncate">{run.graphName ?? "Graph"}</h2>
      {run.inferred && (
        <span class="badge" title="The trace has no diagram. This one is drawn from its spans.">
          Inferred from the spans
        </span>
      )}
      <span class="run-following" role="status">
        {following === "live" && (isReconnecting.value
          ? <span class="badge" data-status="paused">Reconnecting</span>
          : (
            <span class="badge" data-status="running">
              <span class="live-dot" />Live
            </span>
          ))}
        {following === "idle" && (
          <>
            No spans for ten minutes. <a class="link" href="">Reload</a>
          </>
        )}
      </span>
    </div>
  );
}
