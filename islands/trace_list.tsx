import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { searchAddress } from "../model/views/addresses.ts";
import { DatasetButton } from "../components/actions/dataset_button.tsx";
import { DeleteButton } from "../components/actions/delete_button.tsx";
import { DownloadButton } from "../components/actions/download_button.tsx";
import { Icon } from "../components/icons.tsx";
import { FirstTrace, type Receiver } from "../components/list/first_trace.tsx";
import { ListViews } from "../components/list/list_views.tsx";
import { PickedRuns, togglePick } from "../components/list/picked_runs.tsx";
import { TraceColumns, TraceRow } from "../components/list/trace_row.tsx";
import { SearchNoMatch } from "../components/search/no_match.tsx";
import { TryAgain } from "../components/try_again.tsx";
import { describeDamaged } from "../model/search/damaged.ts";
import { formatCount } from "../model/text/format.ts";
import type { Summary } from "../model/trace/summary.ts";
import { stepTermOf } from "../model/search/step_term.ts";
import { site } from "../model/views/site.ts";
import FilterBar from "./filter_bar.tsx";
import ImportDrop from "./import_drop.tsx";
import { runShortcut, usePageShortcuts } from "../components/browser/shortcuts.ts";
import { LiveSwitch } from "../components/list/live_switch.tsx";
import { focusRow } from "../components/list/scroll_position.ts";
import type { Results } from "../model/views/results.ts";
import { useResults } from "../components/list/use_results.ts";

const down = (): void => focusRow(1);
const up = (): void => focusRow(-1);

/** The trace list, which searches as you type and gains rows as spans arrive. */
export default function TraceList(
  { initial, receiver }: { initial: Results; receiver: Receiver },
): VNode {
  const { results, showPending, searching, toggleSearch, problem, retry, live, setLive } =
    useResults(
      initial,
    );
  const { search, traces, older, incomplete, damaged } = results;
  const { q, cursor, sort, answers } = search;
  const step = results.problem ? undefined : stepTermOf(q)?.source;
  const [picked, setPicked] = useState<readonly Summary[]>([]);
  const pick = (trace: Summary): void => setPicked(togglePick(picked, trace));
  usePageShortcuts({ j: down, k: up });
  return (
    <>
      <div class="list-header" aria-busy={searching}>
        <h1>Traces</h1>
        <span class="faint truncate" role="status">{!results.problem && describe(results)}</span>
        <div class="actions">
          {incomplete && !problem && (
            <button type="button" class="button needs-script" onClick={toggleSearch}>
              {searching ? "Stop searching" : "Search on"}
            </button>
          )}
          {traces.length > 0 && !problem && (
            <>
              <DatasetButton q={q} />
              <DownloadButton q={q} />
              {q.trim() && <DeleteButton q={q} />}
            </>
          )}
          {site.canWrite && <ImportDrop />}
          <LiveSwitch
            live={live}
            disabled={!!sort || (!searching && Boolean(problem || incomplete))}
            onChange={setLive}
          />
        </div>
      </div>
      {(traces.length > 0 || q.trim()) && (
        <div class="toolbar list-toolbar">
          <FilterBar q={results.problem ? "" : q} path="/" params={{ sort, answers }} />
          <ListViews search={search} />
        </div>
      )}
      {problem && (
        <div class="callout list-problem" data-status="paused" role="alert">
          <Icon name="warning" />
          <p>{problem}</p>
          {retry && <TryAgain retry={retry} />}
        </div>
      )}
      {!!damaged && !problem && (
        <div class="callout list-problem" data-status="failed" role="alert">
          <Icon name="warning" />
          <p>{describeDamaged(damaged)}</p>
        </div>
      )}
      {showPending && (
        <button type="button" class="button primary list-held" onClick={showPending}>
          <Icon name="up" />Show new traces
        </button>
      )}
      {picked.length > 0 && <PickedRuns picked={picked} onClear={() => setPicked([])} />}
      {traces.length > 0 && (
        <table class="table traces" aria-label="Traces">
          <thead>
            <TraceColumns search={search} />
          </thead>
          <tbody onKeyDown={(event) => runShortcut(event, { ArrowDown: down, ArrowUp: up })}>
            {traces.map((trace) => (
              <TraceRow
                key={trace.traceId}
                trace={trace}
                showsAnswer={!!answers}
                step={step}
                picked={picked.some(({ traceId }) => traceId === trace.traceId)}
                onPick={pick}
              />
            ))}
          </tbody>
        </table>
      )}
      {traces.length === 0 && !cursor && !problem && !incomplete && !damaged &&
        (q.trim() ? <SearchNoMatch q={q} /> : <FirstTrace {...receiver} />)}
      {(cursor || older) && !(incomplete && searching) && (
        <nav class="list-pages" aria-label="Pages">
          {cursor && (
            <a class="button" href={searchAddress({ ...search, cursor: null })}>
              <Icon name="first" />
              {sort ? "First page" : "Newest traces"}
            </a>
          )}
          {older && (
            <a class="button" href={searchAddress({ ...search, cursor: older })} rel="next">
              {sort ? "Next page" : "Older traces"}
              <Icon name="right" />
            </a>
          )}
        </nav>
      )}
    </>
  );
}

function describe(
  { search: { q, cursor, sort }, traces: { length }, older, incomplete }: Results,
): string {
  const noun = length === 1 ? "trace" : "traces";
  const count = length === 0 ? "No" : formatCount(length);
  if (incomplete) {
    return `${count} ${noun} so far, with ${
      Math.floor(incomplete.searched * 100)
    }% of all searched`;
  }
  const matching = q.trim() && ` matching “${q.trim()}”`;
  if (sort) return `${count}${cursor ? " more" : ""} ${noun}${matching}, by ${sort}`;
  const rows = cursor ? `${count} older` : older ? `The newest ${count}` : count;
  return `${rows} ${noun}${matching}`;
}
