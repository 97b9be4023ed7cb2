import type { VNode } from "preact";
import { clip, shortId } from "../../model/text/format.ts";
import type { Summary } from "../../model/trace/summary.ts";
import { traceTitle } from "../../model/trace/title.ts";
import { Labels, StatusLabel } from "../status.tsx";
import { Time } from "../time.tsx";
import { compareAddress } from "./address.ts";

type SideName = "a" | "b";

export function SideTag({ side }: { side: SideName }): VNode {
  return <span class="side-tag" data-side={side}>{side.toUpperCase()}</span>;
}

/** The two runs, of which either may still have to be picked. */
export function RunCards({ a, b }: Record<SideName, Summary | null>): VNode {
  return (
    <div class="run-cards">
      <RunCard side="a" run={a} other={compareAddress({ b: b?.traceId })} isNext />
      <a
        class="button quiet square run-swap"
        href={compareAddress({ a: b?.traceId, b: a?.traceId })}
        aria-label="Swap A and B"
        title="Swap A and B"
      >
        <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
          <path d="M2.5 5.5h11L11 3m2.5 7.5h-11L5 13" />
        </svg>
      </a>
      <RunCard side="b" run={b} other={compareAddress({ a: a?.traceId })} isNext={a !== null} />
    </div>
  );
}

interface RunCardProps {
  side: SideName;
  run: Summary | null;
  /** Where to pick another run for this side. */
  other: string;
  isNext: boolean;
}

function RunCard({ side, run, other, isNext }: RunCardProps): VNode {
  if (!run) {
    return (
      <div class="run-card vacant" data-next={isNext || undefined}>
        <SideTag side={side} />
        <span>{isNext ? "Pick a run below" : "Then the run to compare it with"}</span>
      </div>
    );
  }
  return (
    <div class="run-card">
      <SideTag side={side} />
      <div>
        <a class="run-card-title truncate" href={`/traces/${run.traceId}`}>
          {clip(traceTitle(run), 200)}
        </a>
        <div class="run-card-facts">
          <StatusLabel status={run.status} />
          <RunFacts run={run} />
        </div>
      </div>
      <a class="button quiet" href={other} aria-label={`Change run ${side.toUpperCase()}`}>
        Change
      </a>
    </div>
  );
}

export function RunFacts({ run }: { run: Summary }): VNode {
  return (
    <>
      <Time iso={run.startTime} />
      <code>{shortId(run.traceId)}</code>
      <Labels labels={run.labels} />
    </>
  );
}
