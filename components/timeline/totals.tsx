import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { Cost } from "../spend.tsx";
import { TypeIcon } from "../status.tsx";
import { breakDown, type Group, type Grouping, GROUPINGS } from "../../model/run/breakdown.ts";
import { counted, formatCount, formatMillis } from "../../model/text/format.ts";
import { totalTokens } from "../../model/trace/spend.ts";
import type { Sort } from "./sorting.ts";
import type { Timeline } from "./use_timeline.ts";

const MAX_GROUPS = 100;
const TITLES: Record<Grouping, string> = { node: "Node", model: "Model", tool: "Tool" };
const AMOUNTS: Record<Exclude<Sort, "tree">, (group: Group) => number | null> = {
  duration: ({ timeMs }) => timeMs,
  cost: ({ cost }) => cost,
  tokens: totalTokens,
};

/** Where the trace's time and cost went, by node, model and tool. */
export default function Totals({ timeline }: { timeline: Timeline }): VNode {
  const { tree: { rows }, view } = timeline;
  const breakdown = useMemo(() => breakDown(rows), [rows]);
  const groupings = GROUPINGS.filter((grouping) => breakdown[grouping].length > 0);
  if (groupings.length === 0) {
    return <p class="empty">This trace has no nodes, model calls or tool calls to add up.</p>;
  }
  const sort = view.sort === "tree" ? "duration" : view.sort;
  const amountOf = (group: Group): number => AMOUNTS[sort](group) ?? -1;
  const sortable = (by: typeof sort, title: string): VNode => (
    <th
      scope="col"
      class={`number totals-${by}`}
      aria-sort={by === sort ? "descending" : undefined}
    >
      <a {...timeline.linkTo({ sort: by })}>{title}</a>
    </th>
  );
  return (
    <div class="totals">
      {groupings.map((grouping) => {
        const groups = breakdown[grouping].toSorted((a, b) => amountOf(b) - amountOf(a));
        return (
          <table key={grouping} class="table" aria-label={`Time and cost by ${grouping}`}>
            {groups.length > MAX_GROUPS && (
              <caption>
                {counted(groups.length - MAX_GROUPS, `more ${grouping}`)} not shown
              </caption>
            )}
            <thead>
              <tr>
                <th scope="col">{TITLES[grouping]}</th>
                <th scope="col" class="number totals-count">
                  {grouping === "node" ? "Steps" : "Calls"}
                </th>
                {sortable("duration", "Time")}
                <th scope="col" class="number totals-mean">Mean</th>
                <th scope="col" class="number totals-slowest">Slowest</th>
                {sortable("tokens", "Tokens")}
                {sortable("cost", "Cost")}
              </tr>
            </thead>
            <tbody>
              {groups.slice(0, MAX_GROUPS).map((group) => (
                <GroupRow key={group.name} {...{ timeline, grouping, group, sort }} />
              ))}
            </tbody>
          </table>
        );
      })}
      <p class="faint">
        Time is how long at least one was running. A node or tool includes all that ran inside it.
      </p>
    </div>
  );
}

interface GroupRowProps {
  timeline: Timeline;
  grouping: Grouping;
  group: Group;
  sort: Sort;
}

function GroupRow({ timeline, grouping, group, sort }: GroupRowProps): VNode {
  const { name, count, errors, running, timeMs, slowestSpanId } = group;
  const share = Math.min(timeMs * 1e6 / timeline.total, 1);
  // Only a model call has a cost of its own.
  const spans = timeline.linkToGroup(
    `${grouping}:${name}`,
    grouping === "model" ? sort : "duration",
  );
  return (
    <tr data-type={grouping}>
      <th scope="row">
        <div>
          <TypeIcon type={grouping} />
          <a {...spans} class="truncate" title={name}>
            {name || "(no name)"}
          </a>
          {errors > 0 && (
            <span class="badge" data-status="failed">{formatCount(errors)} failed</span>
          )}
          {running > 0 && <span class="badge">{formatCount(running)} running</span>}
        </div>
      </th>
      <td class="number totals-count">{formatCount(count)}</td>
      <td class="number totals-duration" style={{ "--share": share }}>
        {formatMillis(timeMs)}{" "}
        <span class="faint">{share > 0 && share < 0.01 ? "<1" : Math.round(share * 100)}%</span>
      </td>
      <td class="number totals-mean">{formatMillis(group.meanMs)}</td>
      <td class="number totals-slowest">
        {slowestSpanId
          ? (
            <a {...timeline.linkTo({ span: slowestSpanId })} class="link">
              {formatMillis(group.slowestMs)}
            </a>
          )
          : formatMillis(null)}
      </td>
      <td class="number totals-tokens">
        {group.tokensPartial && "≥ "}
        {formatCount(totalTokens(group))}
      </td>
      <td class="number totals-cost">
        <Cost {...group} />
      </td>
    </tr>
  );
}
