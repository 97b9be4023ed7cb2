import type { VNode } from "preact";
import type { RunChoice } from "../../model/experiments/list_runs.ts";
import type { RunList, RunSummary } from "../../model/experiments/views.ts";
import { counted, formatCost, formatCount, formatMillis } from "../../model/text/format.ts";
import { totalTokens } from "../../model/trace/spend.ts";
import { traceTitle } from "../../model/trace/title.ts";
import { Icon } from "../icons.tsx";
import { StatusLabel } from "../status.tsx";
import { CHARTS } from "./histogram.tsx";
import { experimentAddress, runsAddress } from "./wording.ts";

/** Runs of an experiment, each on one row however often it paused. */
export function RunTable({ choice, runs, total, cursor }: RunList & { choice: RunChoice }): VNode {
  const { name, within } = choice;
  const chart = within && CHARTS[within.measure];
  return (
    <>
      <div class="experiments-header">
        <a class="faint" href="/experiments">Experiments</a>
        <Icon name="right" class="faint" />
        <a class="faint truncate" href={experimentAddress(name)}>{name}</a>
        <Icon name="right" class="faint" />
        <h1>{counted(total, "run")}</h1>
        {chart && (
          <span class="faint">
            {chart.title} from {chart.format(within.from)} to {chart.format(within.to)}
          </span>
        )}
      </div>
      <table class="table experiments experiment-runs" aria-label="Runs">
        <thead>
          <tr>
            <th scope="col">Run</th>
            <th scope="col">Status</th>
            <th scope="col" class="number" title="Without the wait for an answer">Duration</th>
            <th scope="col" class="number">Tokens</th>
            <th scope="col" class="number">Cost</th>
          </tr>
        </thead>
        <tbody>{runs.map((run) => <Row key={run.traceId} run={run} />)}</tbody>
      </table>
      {cursor && (
        <nav class="list-pages" aria-label="Pages">
          <a class="button" href={runsAddress(choice, cursor)} rel="next">
            Older runs<Icon name="right" />
          </a>
        </nav>
      )}
    </>
  );
}

function Row({ run }: { run: RunSummary }): VNode {
  const { traceId, pauses, tokensPartial } = run;
  return (
    <tr>
      <th scope="row">
        <a class="truncate" href={`/traces/${traceId}`}>{traceTitle(run)}</a>
        {pauses.length > 0 && (
          <small>
            Resumed after {pauses.map((id, at) => [
              at > 0 && ", ",
              <a key={id} class="link" href={`/traces/${id}`}>pause {at + 1}</a>,
            ])}
          </small>
        )}
      </th>
      <td>
        <StatusLabel status={run.status} />
      </td>
      <td class="number" data-label="Duration">{formatMillis(run.durationMs)}</td>
      <td class="number" data-label="Tokens">
        {tokensPartial && "≥ "}
        {formatCount(totalTokens(run))}
      </td>
      <td class="number" data-label="Cost">{formatCost(run.cost, run)}</td>
    </tr>
  );
}
