import type { ComponentChildren, JSX } from "preact";
import type { RunOutline } from "../graph/replay_data.ts";
import { Icon } from "../icons.tsx";
import { END, START } from "../../model/text/diagram.ts";
import type { Status } from "../../model/trace/summary.ts";
import { runShortcut } from "../browser/shortcuts.ts";
import type { DrawnNode } from "./drawing.ts";
import { badgeText, type Phase, type Visits } from "./marks.ts";

interface DiagramNodeProps {
  node: DrawnNode;
  run: RunOutline;
  index: number;
  phase: Phase | undefined;
  visits: Visits | undefined;
  onSelect: (byKey: boolean) => void;
  onFocus: (element: Element) => void;
  children: ComponentChildren;
}

/** How far a badge may reach past its node. */
export const BADGE_REACH = 22;

export function DiagramNode(props: DiagramNodeProps): JSX.Element {
  const { node: { id, x, y, corner: [right, top] }, run, phase, visits, onSelect } = props;
  const isRunning = run.currentNode === id;
  const status = shownStatus(props);
  const sign = isRunning ? "running" : visits?.trouble;
  const numbers = visits && badgeText(visits.numbers);
  const badgeWidth = numbers ? Math.max(17, 10 + numbers.length * 5.4) : 0;
  // It lies as far outside the node as it may, to keep clear of the arrows that come from above.
  const badgeOffset = Math.min(badgeWidth / 2 - 9, BADGE_REACH - badgeWidth / 2);
  const select = (): void => onSelect(true);
  const control = visits && {
    role: "button" as const,
    tabindex: 0,
    "aria-description": sign === "warning" ? "Tool error" : sign,
    onClick: () => onSelect(false),
    onKeyDown: (event: KeyboardEvent) => runShortcut(event, { Enter: select }),
    onFocus: ({ currentTarget }: FocusEvent) => {
      const element = currentTarget as Element;
      if (element.matches(":focus-visible")) props.onFocus(element);
    },
  };

  return (
    <g
      class={id === START || id === END ? "node is-terminal" : "node"}
      transform={`translate(${x} ${y})`}
      data-id={id}
      data-phase={phase}
      data-status={isRunning ? "running" : status === "completed" ? undefined : status}
      data-running={isRunning || undefined}
      {...control}
    >
      <g class="node-shape">{props.children}</g> {numbers && (
        <g
          class="node-badge"
          transform={`translate(${right + badgeOffset} ${top})`}
        >
          <rect x={-badgeWidth / 2} y={-8.5} width={badgeWidth} height={17} rx={8.5} />
          <text y={3.5} text-anchor="middle">{numbers}</text>
        </g>
      )}
      {sign && (
        <g
          class="node-sign"
          data-status={sign === "warning" ? "failed" : sign}
          transform={`translate(${-right + 1} ${top})`}
        >
          <circle r={9.5} />
          <svg x={-8} y={-8} width={16} height={16}>
            <Icon name={sign} />
          </svg>
        </g>
      )}
    </g>
  );
}

/** The node's status in the selected step, or in a step that ran in parallel with it. */
function shownStatus(
  { run: { steps }, index, phase, visits }: DiagramNodeProps,
): Status | undefined {
  if (phase === "current") return steps[index].status;
  if (phase !== "parallel") return undefined;
  return visits?.numbers.map((number) => steps[number - 1])
    .findLast(({ group }) => group === steps[index].group)?.status;
}
