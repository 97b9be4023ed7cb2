import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { formatCount, formatMillis } from "../../model/text/format.ts";
import { Icon } from "../icons.tsx";
import { StatusIcon, StatusLabel, TypeIcon } from "../status.tsx";
import { Windowed } from "../windowed.tsx";
import { graphAddress, type RunPlace } from "../../model/views/graph_addresses.ts";
import { inPage } from "../browser/mod.ts";
import type { Replay } from "./replay.ts";
import type { RunOutline, StepOutline } from "./replay_data.ts";

const ROW_HEIGHT = 46;

interface StepListProps {
  place: RunPlace;
  run: RunOutline;
  replay: Replay;
}

export function StepList({ place, run, replay }: StepListProps): JSX.Element {
  const { steps } = run;
  const list = useRef<HTMLDivElement>(null);
  const groups = useMemo(() => Map.groupBy(steps, ({ group }) => group), [steps]);
  useLayoutEffect(() => showCurrent(list.current!), [replay.index]);

  function row(index: number): JSX.Element {
    const step = steps[index];
    const peers = step.parallel ? groups.get(step.group)! : [];
    return (
      <div
        key={step.spanId}
        role="listitem"
        class={peers.length > 0 ? "is-parallel" : undefined}
        data-last={peers.at(-1) === step || undefined}
      >
        {peers[0] === step && (
          <div class="step-group">
            <Icon name="branch" />
            {formatCount(peers.filter(({ attempt }) => attempt === 1).length)} in parallel
          </div>
        )}
        <a
          class="step"
          href={graphAddress(place, { step: index + 1, view: replay.view })}
          aria-current={index === replay.index ? "step" : undefined}
          tabIndex={index === replay.index ? 0 : -1}
          data-status={step.status}
          data-ahead={index > replay.index || undefined}
          onClick={inPage(() => replay.goTo(index))}
        >
          <span class="step-number number">{index + 1}</span>{" "}
          <span class="step-name truncate">
            {step.type !== "node" && <TypeIcon type={step.type} />}
            {step.node}
          </span>{" "}
          <span class="step-time number">
            {step.durationMs !== null && formatMillis(step.durationMs)}
          </span>{" "}
          <Remark step={step} />
        </a>
      </div>
    );
  }

  const awaited = !steps.some(({ status }) => status === "running") && run.live;
  return (
    <nav class="run-steps" aria-label="Steps">
      <h2 class="run-title">
        Steps <span class="faint number">{formatCount(steps.length)}</span>
      </h2>
      <div class="step-list" ref={list} style={`--digits:${String(steps.length).length}`}>
        <div role="list">
          <Windowed
            count={steps.length}
            rowHeight={ROW_HEIGHT}
            blockSize={25}
            keep={replay.index}
            row={row}
          />
        </div>
        {awaited && (
          <p class="step-awaited">
            <StatusIcon status="running" />
            <span class="truncate">
              {run.currentNode
                ? (
                  <>
                    Running <b>{currentName(run)}</b>
                  </>
                )
                : "Running"}
            </span>
          </p>
        )}
      </div>
    </nav>
  );
}

function currentName({ steps, currentNode }: RunOutline): string | null {
  return steps.find(({ mermaidId }) => mermaidId === currentNode)?.node ?? currentNode;
}

function Remark(
  { step: { status, failedTools, attempt, hint: calls } }: { step: StepOutline },
): JSX.Element | null {
  const hint = [attempt > 1 && `attempt ${attempt}`, calls].filter(Boolean).join(" · ");
  if (status === "completed" && failedTools.length === 0 && !hint) return null;
  const tools = [...new Set(failedTools)].join(", ");
  return (
    <span class="step-remark">
      {status !== "completed" && <StatusLabel status={status} />}{" "}
      {tools && status === "completed" && (
        <span class="status" data-status="failed">
          <Icon name="warning" />Tool error
        </span>
      )} <span class="truncate" title={tools || hint}>{tools || hint}</span>
    </span>
  );
}

/** Scrolls only the list, so that on a narrow screen the page stays on the diagram. */
function showCurrent(list: HTMLElement): void {
  const row = list.querySelector<HTMLElement>("[aria-current]");
  if (!row) return;
  if (list.contains(document.activeElement)) row.focus({ preventScroll: true });
  const [box, view] = [row.getBoundingClientRect(), list.getBoundingClientRect()];
  list.scrollTop += Math.min(0, box.top - view.top - ROW_HEIGHT) ||
    Math.max(0, box.bottom - view.bottom + ROW_HEIGHT);
}
