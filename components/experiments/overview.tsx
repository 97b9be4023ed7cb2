import type { VNode } from "preact";
import type { EvaluationTotals } from "../../model/experiments/experiment.ts";
import type { ExperimentList } from "../../model/experiments/views.ts";
import { formatCompact } from "../../model/text/amounts.ts";
import { counted, formatCost, formatCount, formatMillis } from "../../model/text/format.ts";
import { Icon } from "../icons.tsx";
import { Time } from "../time.tsx";
import { Amount, Failures, PassRate, Runs, Unknown } from "./cells.tsx";
import { Sparkline } from "./histogram.tsx";
import { Picker } from "./picker.tsx";
import { experimentAddress, formatMean, formatMeanScore, tracesAddress } from "./wording.ts";

const LISTED_SCORES = 2;

type Listed = ExperimentList["experiments"][number];

/** Every experiment as a row. */
export function Overview(
  { experiments, total, offset, pageRows }: ExperimentList & { offset: number; pageRows: number },
): VNode {
  if (total === 0) return <NoExperiments />;
  const names = experiments.map(({ name }) => name);
  const judged = experiments.some(({ evaluation }) => evaluation !== null);
  return (
    <>
      <div class="experiments-header">
        <h1>Experiments</h1>
        <span class="faint">{counted(total, "experiment")}, the latest first</span>
        <Picker names={names} a={names[1] ?? names[0]} b={names[0]} />
      </div>
      <table class="table experiments" aria-label="Experiments">
        <thead>
          <tr>
            <th scope="col">Experiment</th>
            <th scope="col" class="number">Runs</th>
            <th scope="col" class="number">Failures</th>
            {judged && <th scope="col" class="number">Pass rate</th>}
            {judged && <th scope="col" class="number">Score</th>}
            <th scope="col" class="experiment-spread">Durations</th>
            <th scope="col" class="number">Median</th>
            <th scope="col" class="number" title="95th percentile">p95</th>
            <th scope="col" class="number">Tokens</th>
            <th scope="col" class="number">Cost</th>
            <th scope="col" class="experiment-error">Commonest error</th>
          </tr>
        </thead>
        <tbody>
          {experiments.map((row) => <Row key={row.name} experiment={row} judged={judged} />)}
        </tbody>
      </table>
      {total > experiments.length && (
        <nav class="list-pages" aria-label="Pages">
          {offset > 0 && (
            <a class="button" href="/experiments">
              <Icon name="first" />Latest experiments
            </a>
          )}
          {offset + pageRows < total && (
            <a class="button" href={`/experiments?offset=${offset + pageRows}`} rel="next">
              Older experiments<Icon name="right" />
            </a>
          )}
        </nav>
      )}
    </>
  );
}

/** The overall score, or else the first few of the named ones. */
function Scores({ score, scorers }: EvaluationTotals): VNode {
  if (score !== null || scorers.length === 0) return <>{formatMeanScore(score)}</>;
  return (
    <>
      {scorers.slice(0, LISTED_SCORES).map(({ name, score }) => (
        <div key={name} class="named-score">
          <small class="truncate" title={name}>{name}</small> {formatMeanScore(score)}
        </div>
      ))}
      {scorers.length > LISTED_SCORES && <small>and {scorers.length - LISTED_SCORES} more</small>}
    </>
  );
}

function Row({ experiment, judged }: { experiment: Listed; judged: boolean }): VNode {
  const { name, evaluation, tokens, cost, errors: [error] } = experiment;
  return (
    <tr>
      <th scope="row">
        <a class="truncate" href={experimentAddress(name)} title={name}>{name}</a>
        <small>
          <Time iso={experiment.lastStart} precision="minute" />
        </small>
      </th>
      <td class="number" data-label="Runs">
        <Runs {...experiment} />
      </td>
      <td class="number" data-label="Failures">
        <Failures {...experiment} />
      </td>
      {judged && (
        <td class="number experiment-passes" data-label="Pass rate">
          <PassRate {...experiment} />
        </td>
      )}
      {judged && (
        <td class="number" data-label="Score">
          {evaluation ? <Scores {...evaluation} /> : <Unknown />}
        </td>
      )}
      <td class="experiment-spread">
        <Sparkline experiment={experiment} buckets={experiment.durations} />
      </td>
      <td class="number" data-label="Median">{formatMillis(experiment.medianMs)}</td>
      <td class="number" data-label="p95">{formatMillis(experiment.p95Ms)}</td>
      <td class="number" data-label="Tokens">
        <Amount of={tokens} part="total" format={formatCompact} />
        {tokens.perRun !== null && (
          <small>
            <Amount of={tokens} part="perRun" format={formatMean} /> a run
          </small>
        )}
      </td>
      <td class="number" data-label="Cost">
        <Amount of={cost} part="total" format={formatCost} />
        {cost.perRun !== null && (
          <small>
            <Amount of={cost} part="perRun" format={formatCost} /> a run
          </small>
        )}
      </td>
      <td class="experiment-error">
        {error
          ? (
            <a href={tracesAddress(name, "is:run", error.term)} title={error.message}>
              <span class="badge" data-status="failed">{formatCount(error.runs)}×</span>
              <span class="truncate">{error.message}</span>
            </a>
          )
          : <Unknown />}
      </td>
    </tr>
  );
}

function NoExperiments(): VNode {
  return (
    <div class="empty no-experiments">
      <Icon name="branch" />
      <h1>No experiments yet</h1>
      <p>
        Give runs an <code>experiment</code>{" "}
        resource attribute, and this page compares their failures, scores, time and cost.
      </p>
      <pre class="code">
        <span class="faint"># Any OpenTelemetry SDK</span>
        {"\nexport OTEL_RESOURCE_ATTRIBUTES=experiment=prompt-v2\n\n"}
        <span class="faint"># enableTracing(), or NOOA</span>
        {"\nexport TRACE_EXPERIMENT=prompt-v2"}
      </pre>
    </div>
  );
}
