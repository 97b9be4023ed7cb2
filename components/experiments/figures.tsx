import type { ComponentChildren, VNode } from "preact";
import type { Changes, Verdict } from "../../model/experiments/changes.ts";
import type { Experiment } from "../../model/experiments/experiment.ts";
import { counted, formatCost, formatMillis } from "../../model/text/format.ts";
import { Amount, Failures, PassRate, Runs, Unknown } from "./cells.tsx";
import { formatMean, formatMeanScore } from "./wording.ts";

interface Figure {
  name: string;
  show(experiment: Experiment): ComponentChildren;
  change?: {
    of(experiment: Experiment): number | null | undefined;
    verdict(changes: Changes): Verdict;
    size(from: number, to: number): string;
  };
}

const MAX_TILES_PER_ROW = 6;

function rounded(amount: number, digits: number, unit = ""): string {
  return (Number(Math.abs(amount).toFixed(digits)) || `<${1 / 10 ** digits}`) + unit;
}

const points = (from: number, to: number) => rounded((to - from) * 100, 1, " pts");
const difference = (from: number, to: number) => rounded(to - from, 2);
const percent = (from: number, to: number) =>
  from === 0 ? " from 0" : rounded((to / from - 1) * 100, 1, "%");

function score(name: string, change: Omit<NonNullable<Figure["change"]>, "size">): Figure {
  const show = (experiment: Experiment): string => formatMeanScore(change.of(experiment) ?? null);
  return { name, show, change: { ...change, size: difference } };
}

function duration(name: string, field: "medianMs" | "p95Ms"): Figure {
  const of = (experiment: Experiment): number | null => experiment[field];
  const change = { of, verdict: (changes: Changes) => changes[field], size: percent };
  return { name, show: (experiment) => formatMillis(of(experiment)), change };
}

function spend(name: string, field: "tokens" | "cost", format: (amount: number) => string): Figure {
  return {
    name,
    show: ({ [field]: of }) => (
      <>
        <Amount of={of} part="perRun" format={format} />
        {of.total !== null && (
          <small>
            <Amount of={of} part="total" format={format} /> in all
          </small>
        )}
        {of.partialRuns > 0 && <small>not known for {counted(of.partialRuns, "run")}</small>}
      </>
    ),
    change: {
      of: ({ [field]: of }) => of.perRun,
      verdict: (changes) => changes[field],
      size: percent,
    },
  };
}

function figuresOf(experiments: readonly Experiment[]): Figure[] {
  const scorers = new Set(
    experiments.flatMap(({ evaluation }) => evaluation?.scorers ?? []).map(({ name }) => name),
  );
  const judged: Figure[] = [
    {
      name: "Pass rate",
      show: PassRate,
      change: {
        of: ({ evaluation }) => evaluation?.passRate,
        verdict: ({ passRate }) => passRate,
        size: points,
      },
    },
    score("Mean score", {
      of: ({ evaluation }) => evaluation?.score,
      verdict: ({ score }) => score,
    }),
    ...Array.from(scorers, (scorer) => {
      const isIt = ({ name }: { name: string }): boolean => name === scorer;
      return score(`Score: ${scorer}`, {
        of: ({ evaluation }) => evaluation?.scorers.find(isIt)?.score,
        verdict: ({ scorers }) => scorers.find(isIt)?.verdict ?? "unknown",
      });
    }),
  ];
  return [
    { name: "Runs", show: Runs },
    {
      name: "Failures",
      show: Failures,
      change: {
        of: ({ failureRate }) => failureRate,
        verdict: ({ failureRate }) => failureRate,
        size: points,
      },
    },
    ...judged.filter(({ change }) =>
      experiments.some((experiment) => change!.of(experiment) != null)
    ),
    duration("Median duration", "medianMs"),
    duration("95th percentile", "p95Ms"),
    spend("Tokens a run", "tokens", formatMean),
    spend("Cost a run", "cost", formatCost),
  ];
}

/** The figures of one experiment, as tiles. */
export function FigureTiles({ experiment }: { experiment: Experiment }): VNode {
  const figures = figuresOf([experiment]);
  // The rows get equal lengths, so that no tile is alone on the last one.
  const columns = Math.ceil(figures.length / Math.ceil(figures.length / MAX_TILES_PER_ROW));
  return (
    <dl class="panel figure-tiles" style={`--columns:${columns}`}>
      {figures.map(({ name, show }) => (
        <div key={name}>
          <dt class="truncate" title={name}>{name}</dt>
          <dd>{show(experiment)}</dd>
        </div>
      ))}
    </dl>
  );
}

interface Pair {
  a: Experiment;
  b: Experiment;
  changes: Changes;
}

/** The figures of two experiments, and the change from the first to the second. */
export function FigureTable({ a, b, changes }: Pair): VNode {
  return (
    <table class="table panel figure-table" aria-label="Figures">
      <thead>
        <tr>
          <th scope="col">Figure</th>
          <th scope="col" class="truncate" title={a.name}>{a.name}</th>
          <th scope="col" class="truncate" title={b.name}>{b.name}</th>
          <th scope="col" class="number">Change</th>
        </tr>
      </thead>
      <tbody>
        {figuresOf([a, b]).map(({ name, show, change }) => (
          <tr key={name}>
            <th scope="row">{name}</th>
            <td>{show(a)}</td>
            <td>{show(b)}</td>
            <td class="number">{change && <Change {...change} {...{ a, b, changes }} />}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function Change(props: NonNullable<Figure["change"]> & Pair): VNode {
  const verdict = props.verdict(props.changes);
  if (verdict === "unknown") return <Unknown />;
  if (verdict === "same") return <span class="faint">same</span>;
  if (verdict === "partial") {
    return <span class="faint" title="A lower bound cannot be compared">not known</span>;
  }
  const [from, to] = [props.of(props.a)!, props.of(props.b)!];
  const amount = (to > from ? "+" : "−") + props.size(from, to);
  if (verdict === "unclear") {
    return (
      <>
        {amount}{" "}
        <small title="These runs are too few, or vary too much, to show a change">
          may be chance
        </small>
      </>
    );
  }
  return (
    <span class="badge" data-status={verdict === "better" ? "completed" : "failed"}>
      {amount}
      <span class="change-word">{verdict}</span>
    </span>
  );
}
