import type { ComponentChildren, VNode } from "preact";
import FilterBar from "../../islands/filter_bar.tsx";
import { type PageScope, statsAddress } from "../../model/views/stats_addresses.ts";
import { Icon } from "../icons.tsx";

const PAGES = {
  "/stats": "Over time",
  "/stats/map": "Graph map",
  "/stats/common": "In common",
} as const;
const PERIODS = { "1h": "Hour", "24h": "Day", "7d": "Week", "30d": "30 days", all: "All time" };

type Path = keyof typeof PAGES;

interface FrameProps {
  path: Path;
  scope: PageScope;
  /** The page's own parameters, which another search or period leaves as they are. */
  params?: Record<string, string | undefined>;
  problem?: string;
  caveats?: readonly string[];
  children: ComponentChildren;
}

/** What the pages of figures share: their tabs, the period, the filters and any warnings. */
export function StatsFrame(
  { path, scope, params, problem, caveats = [], children }: FrameProps,
): VNode {
  return (
    <main id="main" class="stats-page">
      <div class="list-header stats-header">
        <h1>Trends</h1>
        <nav class="tabs" aria-label="Views of the runs">
          {Object.entries(PAGES).map(([href, name]) => (
            <a
              key={href}
              href={statsAddress(href as Path, scope)}
              aria-current={href === path ? "page" : undefined}
            >
              {name}
            </a>
          ))}
        </nav>
        <nav class="button-group stats-periods" aria-label="Period">
          {Object.entries(PERIODS).map(([period, name]) => (
            <a
              key={period}
              class="button"
              href={statsAddress(path, { q: scope.timeless, period }, params)}
              aria-current={period === scope.period || undefined}
            >
              {name}
            </a>
          ))}
        </nav>
      </div>
      <div class="toolbar list-toolbar">
        <FilterBar q={scope.q} path={path} params={{ period: scope.period, ...params }} />
      </div>
      <div class="stats-body">
        {(problem ? [problem] : caveats).map((text) => (
          <div key={text} class="callout" data-status="paused" role={problem ? "alert" : "note"}>
            <Icon name="warning" />
            <p>{text}</p>
          </div>
        ))}
        {children}
      </div>
    </main>
  );
}

export function NoRuns(
  { path, scope, what = "run" }: { path: Path; scope: PageScope; what?: string },
): VNode {
  return (
    <div class="empty">
      <Icon name="search" />
      <h2>No {what} {scope.timeless ? "matches" : "began"} in this period</h2>
      <div class="actions">
        {scope.period !== "all" && (
          <a class="button primary" href={statsAddress(path, { q: scope.timeless, period: "all" })}>
            Look at all time
          </a>
        )}
        {scope.timeless && (
          <a class="button" href={statsAddress(path, { ...scope, q: "" })}>Clear the search</a>
        )}
        <a class="button" href="/">Go to the traces</a>
      </div>
    </div>
  );
}
