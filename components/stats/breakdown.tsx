import type { VNode } from "preact";
import { commonestScores, measuresOf } from "../../model/stats/measures.ts";
import type { Stats } from "../../model/stats/views.ts";
import { keylessName } from "../../model/stats/wording.ts";
import { counted, formatCount } from "../../model/text/format.ts";
import { listAddress } from "../../model/views/addresses.ts";
import { type PageScope, statsAddress } from "../../model/views/stats_addresses.ts";
import { Icon } from "../icons.tsx";
import { FigureCells } from "./figure_cells.tsx";

const DIMENSIONS = {
  model: "Model",
  tool: "Tool",
  node: "Node",
  service: "Service",
  agent: "Agent",
  user: "User",
  tag: "Tag",
  prompt: "Prompt",
  source: "Source",
  meta: "Metadata",
};
const SHOWN_SCORES = 3;

interface BreakdownProps {
  stats: Stats;
  scope: PageScope;
  sort: string | undefined;
}

export function Breakdown({ stats, scope, sort }: BreakdownProps): VNode {
  const { groups, groupCount, counts, total, previous } = stats;
  const by = stats.by!;
  const address = (by: string, sort?: string): string =>
    `${statsAddress("/stats", scope, { by, sort })}#breakdown`;
  const measures = measuresOf(
    counts === "calls" ? "Calls" : "Runs",
    commonestScores(total, SHOWN_SCORES),
  );
  const [family] = by.split(".");
  return (
    <section id="breakdown" class="panel" aria-labelledby="breakdown-title">
      <div class="panel-header breakdown-header">
        <h2 id="breakdown-title">By</h2>
        <nav class="tabs" aria-label="Group by">
          {Object.entries(DIMENSIONS).map(([name, title]) => (
            <a key={name} href={address(name, sort)} aria-current={name === family || undefined}>
              {title}
            </a>
          ))}
        </nav>
      </div>
      {groups.every(({ key }) => key === null) && counts === "runs" || groups.length === 0
        ? (
          <p class="panel-body faint">
            None of these runs has a {by === "meta" ? "metadata key" : by}.
          </p>
        )
        : by === "meta"
        ? (
          <p class="panel-body actions">
            <span class="muted">Pick a key:</span>
            {groups.map(({ key, count }) =>
              key !== null && (
                <a key={key} class="button" href={address(`meta.${key}`, sort)}>
                  {key} <span class="faint">{formatCount(count)}</span>
                </a>
              )
            )}
          </p>
        )
        : (
          <div class="table-scroll" tabIndex={0}>
            <table class="table groups" aria-label={`The figures by ${by}`}>
              <thead>
                <tr>
                  <th scope="col">
                    {DIMENSIONS[by as keyof typeof DIMENSIONS] ?? by.replace(/^meta\./, "")}
                  </th>
                  {measures.map(({ title, order }, at) => {
                    const isSorted = order === (sort ?? "count");
                    return (
                      <th
                        key={at}
                        scope="col"
                        class="number"
                        aria-sort={isSorted ? "descending" : undefined}
                      >
                        {order
                          ? (
                            <a class="sort-link" href={address(by, order)}>
                              {isSorted && <Icon name="down" />}
                              {title}
                            </a>
                          )
                          : title}
                      </th>
                    );
                  })}
                </tr>
              </thead>
              <tbody>
                {groups.map((group) => {
                  const name = group.key === null
                    ? keylessName(by, counts)
                    : group.key.trim() || '""';
                  return (
                    <tr key={group.key}>
                      <th scope="row" class="truncate">
                        {group.q
                          ? (
                            <a
                              class="link"
                              href={listAddress(group.q)}
                              title={`${name}: ${counted(group.runs, "run")}`}
                            >
                              {name}
                            </a>
                          )
                          : name}
                      </th>
                      <FigureCells
                        measures={measures}
                        figures={group}
                        previous={group.previous}
                        errorsQ={group.errorsQ}
                      />
                    </tr>
                  );
                })}
              </tbody>
            </table>
          </div>
        )}
      <p class="panel-note faint">
        {groups.length < groupCount && `The first ${groups.length} of ${formatCount(groupCount)}. `}
        {counts === "calls" && by !== "model" &&
          `A ${by}'s tokens and cost are those of the model calls inside it. `}
        {previous
          ? "Changes are from the period of the same length before."
          : "There is no earlier period with runs to compare with."}
      </p>
    </section>
  );
}
