import type { ComponentChildren, VNode } from "preact";
import type {
  ExperimentComparison,
  ExperimentDetail,
  ShownCases,
} from "../../model/experiments/views.ts";
import { clip, formatCount, formatMillis } from "../../model/text/format.ts";
import { statusText } from "../../model/trace/summary.ts";
import { traceTitle } from "../../model/trace/title.ts";
import { spanAddress } from "../../model/views/addresses.ts";
import { Icon } from "../icons.tsx";
import { Time } from "../time.tsx";
import { Bars } from "./bars.tsx";
import { CaseTable } from "./case_table.tsx";
import { FigureTable, FigureTiles } from "./figures.tsx";
import { CHARTS, Histogram, topShare } from "./histogram.tsx";
import { Picker } from "./picker.tsx";
import { experimentAddress, tracesAddress } from "./wording.ts";

/** The chart has at least this many slots, so that a few runs do not become very wide bars. */
const MIN_SLOTS = 30;

/** One experiment in full, or two side by side on the same scales. */
export function Comparison(
  { experiments, changes, cases, names }: ExperimentComparison & {
    cases: ShownCases;
    names: string[];
  },
): VNode {
  const [a, b] = experiments as [ExperimentDetail, ExperimentDetail?];
  const longest = Math.max(
    ...experiments.flatMap(({ latestRuns }) => latestRuns.map(({ durationMs }) => durationMs)),
  );
  const measures = (Object.keys(CHARTS) as (keyof typeof CHARTS)[])
    .filter((measure) => a.histograms[measure].length > 0);

  const section = (
    title: string,
    hint: string,
    show: (of: ExperimentDetail) => ComponentChildren,
  ): VNode => (
    <section key={title} class="experiment-section">
      <h2>
        {title}
        <span class="faint">{hint}</span>
      </h2>
      <div class="panel sides">
        {experiments.map((experiment) => (
          <div key={experiment.name}>
            {b && <h3 class="truncate">{experiment.name}</h3>}
            {show(experiment)}
          </div>
        ))}
      </div>
    </section>
  );

  return (
    <>
      <div class="experiments-header">
        <a class="faint" href="/experiments">Experiments</a>
        <Icon name="right" class="faint" />
        <h1 class="truncate">
          {a.name}
          {b && (
            <>
              {" "}
              <span class="faint">and</span> {b.name}
            </>
          )}
        </h1>
        {b
          ? <a class="button quiet" href={experimentAddress(b.name, a.name)}>Swap</a>
          : <Period {...a} />}
        <Picker names={names} a={a.name} b={b?.name} />
      </div>
      <div class="experiment-body" data-sides={experiments.length}>
        {b ? <FigureTable a={a} b={b} changes={changes!} /> : <FigureTiles experiment={a} />}
        {cases.total > 0 && <CaseTable cases={cases} names={experiments.map(({ name }) => name)} />}
        {section(
          "Commonest errors",
          "One for each trace: what it failed with, else its first",
          (of) => <Errors {...of} />,
        )}
        {section(
          "Latest runs",
          "By duration, failures in red",
          (of) => <LatestRuns {...of} longest={longest} />,
        )}
        {measures.map((measure) => {
          const top = Math.max(...experiments.map((of) => topShare(of.histograms[measure])));
          const { title, noun } = CHARTS[measure];
          return section(
            title,
            `Share of ${noun}s, failures in red`,
            (of) => (
              <Histogram experiment={of} buckets={of.histograms[measure]} {...{ measure, top }} />
            ),
          );
        })}
      </div>
    </>
  );
}

/** A page of the cases of one or two experiments. */
export function CasesPage({ names, cases }: { names: string[]; cases: ShownCases }): VNode {
  return (
    <>
      <div class="experiments-header">
        <a class="faint" href="/experiments">Experiments</a>
        <Icon name="right" class="faint" />
        <h1 class="truncate">
          <a href={experimentAddress(names[0], names[1])}>{names.join(" and ")}</a>
        </h1>
      </div>
      <div class="experiment-body">
        <CaseTable cases={cases} names={names} />
      </div>
    </>
  );
}

function Period({ firstStart, lastStart }: ExperimentDetail): VNode {
  const isOneMinute = firstStart.slice(0, 16) === lastStart.slice(0, 16);
  return (
    <span class="faint">
      <Time iso={firstStart} precision="minute" />
      {!isOneMinute && [" to ", <Time key="last" iso={lastStart} precision="minute" />]}
    </span>
  );
}

function Errors({ name, errors }: ExperimentDetail): VNode {
  if (errors.length === 0) return <p class="chart-empty faint">No run had an error</p>;
  return (
    <ol class="common-errors">
      {errors.map(({ message, runs, term, traceId, spanId }) => (
        <li key={term}>
          <a href={tracesAddress(name, "is:run", term)} title={message}>
            <span class="badge" data-status="failed">{formatCount(runs)}×</span>
            <span class="truncate">{message}</span>
          </a>
          {spanId && <a class="link" href={spanAddress(traceId, spanId)}>Latest</a>}
        </li>
      ))}
    </ol>
  );
}

function LatestRuns({ name, latestRuns, longest }: ExperimentDetail & { longest: number }): VNode {
  if (latestRuns.length === 0) return <p class="chart-empty faint">Only verdicts have arrived</p>;
  const bars = latestRuns.toReversed().map((run) => ({
    href: `/traces/${run.traceId}`,
    label: `${statusText(run.status)}, ${formatMillis(run.durationMs)}: ${clip(traceTitle(run))}`,
    height: run.durationMs / (longest || 1),
    failed: Number(run.status === "failed"),
  }));
  const gap = Array<null>(Math.max(MIN_SLOTS - bars.length, 0)).fill(null);
  return (
    <>
      <Bars label={`The latest runs of ${name}`} bars={[...gap, ...bars]} />
      <div class="chart-axis ends" aria-hidden="true">
        <span>older</span>
        <span>newest</span>
      </div>
    </>
  );
}
