import type { VNode } from "preact";
import { listAddress } from "../components/addresses.ts";
import { Icon } from "../components/icons.tsx";
import { FirstTrace } from "../components/list/first_trace.tsx";
import { TraceColumns, TraceRow } from "../components/list/trace_row.tsx";
import { SearchNoMatch } from "../components/search_no_match.tsx";
import { formatCount } from "../model/format.ts";
import { runShortcut, usePageShortcuts } from "./input/shortcuts.ts";
import { focusRow } from "./list/place.ts";
import type { Results } from "./list/results.ts";
import { useResults } from "./list/use_results.ts";

const down = (): void => focusRow(1);
const up = (): void => focusRow(-1);

/** The trace list, which searches as you type and gains rows as spans arrive. */
export default function TraceList(
  { initial, origin }: { initial: Results; origin: string },
): VNode {
  const { results, showHeld, searching, toggleSearch, problem, live, setLive } = useResults(
    initial,
  );
  const { search: { q, cursor }, traces, older, incomplete } = results;
  usePageShortcuts({ j: down, k: up });
  return (
    <>
      <div class="list-header" aria-busy={searching}>
        <h1>Traces</h1>
        <span class="faint truncate" role="status">{!results.problem && describe(results)}</span>
        <div class="actions needs-script">
          {incomplete && !problem && (
            <button type="button" class="button" onClick={toggleSearch}>
              {searching ? "Stop searching" : "Search on"}
            </button>
          )}
          <button
            type="button"
            class="button live-switch"
            role="switch"
            aria-checked={live}
            title={live ? "Stop adding new traces" : "Add new traces as they arrive"}
            onClick={() => setLive(!live)}
          >
            Live
          </button>
        </div>
      </div>
      {problem && (
        <div class="callout list-problem" data-status="paused" role="alert">
          <Icon name="warning" />
          <p>{problem}</p>
        </div>
      )}
      {showHeld && (
        <button type="button" class="button primary list-held" onClick={showHeld}>
          <Icon name="up" />Show new traces
        </button>
      )}
      {traces.length > 0 && (
        <table class="table traces" aria-label="Traces">
          <thead>
            <TraceColumns />
          </thead>
          <tbody onKeyDown={(event) => runShortcut(event, { ArrowDown: down, ArrowUp: up })}>
            {traces.map((trace) => <TraceRow key={trace.traceId} trace={trace} />)}
          </tbody>
        </table>
      )}
      {traces.length === 0 && !cursor && !problem && !incomplete &&
        (q.trim() ? <SearchNoMatch q={q} /> : <FirstTrace origin={origin} />)}
      {(cursor || older) && !(incomplete && searching) && (
        <nav class="list-pages" aria-label="Pages">
          {cursor && (
            <a class="button" href={listAddress(q)}>
              <Icon name="first" />Newest traces
            </a>
          )}
          {older && (
            <a class="button" href={listAddress(q, older)} rel="next">
              Older traces<Icon name="right" />
            </a>
          )}
        </nav>
      )}
    </>
  );
}

function describe(
  { search: { q, cursor }, traces: { length }, older, incomplete }: Results,
): string {
  const noun = length === 1 ? "trace" : "traces";
  const count = length === 0 ? "No" : formatCount(length);
  if (incomplete) {
    return `${count} ${noun} so far, with ${
      Math.floor(incomplete.searched * 100)
    }% of all searched`;
  }
  const rows = cursor ? `${count} older` : older ? `The newest ${count}` : count;
  return `${rows} ${noun}${q.trim() && ` matching “${q.trim()}”`}`;
}
