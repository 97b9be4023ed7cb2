import type { VNode } from "preact";
import { clip, formatMillis } from "../../model/text/format.ts";
import type { Summary } from "../../model/trace/summary.ts";
import { traceTitle } from "../../model/trace/title.ts";
import { Icon } from "../icons.tsx";
import { StatusLabel } from "../status.tsx";
import { compareAddress } from "./address.ts";
import { RunCards, RunFacts } from "./run_cards.tsx";

export interface Choices {
  title: string;
  runs: Summary[];
}

export interface Picker {
  a: Summary | null;
  b: Summary | null;
  q: string;
  /** Why the search could not be understood. */
  problem: string | null;
  groups: Choices[];
  cursor: string | null;
}

export function PickerPage({ picker }: { picker: Picker }): VNode {
  const { a, b, q, problem, groups, cursor } = picker;
  const chosen = { a: a?.traceId, b: b?.traceId };
  function addressWith({ traceId }: Summary): string {
    // The original of an edit or a rerun is the baseline, so it becomes A.
    if (a?.replaces === traceId || a?.rerunOf === traceId) {
      return compareAddress({ a: traceId, b: a.traceId });
    }
    return compareAddress(a ? { ...chosen, b: traceId } : { ...chosen, a: traceId });
  }
  return (
    <main id="main" class="page compare-picker">
      <div>
        <h1>Compare two runs</h1>
        <p class="muted">See the first point where they diverge, and what changed from there.</p>
      </div>
      <RunCards a={a} b={b} />
      <form action="/compare" role="search" aria-label="Runs to compare">
        {Object.entries(chosen).map(([name, id]) =>
          id && <input key={name} type="hidden" name={name} value={id} />
        )}
        <label class="field">
          <Icon name="search" />
          <input
            type="search"
            name="q"
            value={q}
            aria-label="Search for a run to compare"
            placeholder="Words, an id, or filters such as status:failed"
          />
        </label>
        <button type="submit" class="button">Search</button>
      </form>
      {problem && (
        <div class="callout" data-status="failed" role="alert">
          <Icon name="warning" />
          <span>{problem}</span>
        </div>
      )}
      {groups.map(({ title, runs }) => (
        <section key={title}>
          <h2 class="section-title">{title}</h2>
          <ul class="panel run-choices">
            {runs.map((run) => <Choice key={run.traceId} run={run} href={addressWith(run)} />)}
          </ul>
        </section>
      ))}
      {groups.length === 0 && !problem && <NoChoices picker={picker} />}
      {cursor && <a class="button" href={compareAddress({ ...chosen, q, cursor })}>Older runs</a>}
    </main>
  );
}

function Choice({ run, href }: { run: Summary; href: string }): VNode {
  return (
    <li>
      <a href={href}>
        <StatusLabel status={run.status} />
        <span class="run-card-title truncate">{clip(traceTitle(run), 200)}</span>
        <span class="run-card-facts">
          <RunFacts run={run} />
        </span>
        <span class="number muted">{formatMillis(run.durationMs)}</span>
      </a>
    </li>
  );
}

function NoChoices({ picker: { a, b, q } }: { picker: Picker }): VNode {
  return (
    <div class="empty">
      <Icon name="branch" />
      <h2>{q ? "No other run matches" : "There is no run to pick"}</h2>
      {q
        ? (
          <p>
            <a href={compareAddress({ a: a?.traceId, b: b?.traceId })}>Show all runs</a>
          </p>
        )
        : <p>Run your agent {(a ?? b) ? "again" : "twice"}, then reload this page.</p>}
    </div>
  );
}
