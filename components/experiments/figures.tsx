import type { ComponentChildren, VNode } from "preact";
import type { Experiment } from "../../model/experiments/experiment.ts";
import { counted, formatCost, formatMillis } from "../../model/text/format.ts";
import { Amount, Failures, PassRate, Runs, Unknown } from "./cells.tsx";
import { formatMean, formatScore } from "./wording.ts";

interface Figure {
  name: string;
  show(experiment: Experiment): ComponentChildren;
  change?: {
    of(experiment: Experiment): number | null | undefined;
    better: "higher" | "lower";
    /** The size of a change, or null when it has none worth showing. */
    size(from: number, to: number): string | null;
  };
}

const MOST_TILES_IN_A_ROW = 6;

function rounded(amount: number, digits: number, unit = ""): string | null {
  const size = Number(Math.abs(amount).toFixed(digits));
  return size === 0 ? null : size + unit;
}

const points = (from: number, to: number) => rounded((to - from) * 100, 1, " pts");
const difference = (from: number, to: number) => rounded(to - from, 2);
const percent = (from: number, to: number) =>
  from === 0 ? (to === 0 ? null : "from 0") : rounded((to / from - 1) * 100, 1, "%");

function score(name: string, of: (experiment: Experiment) => number | null | undefined): Figure {
  const change = { of, better: "higher", size: difference } as const;
  return { name, show: (experiment) => formatScore(of(experiment) ?? null), change };
}

function duration(name: string, field: "medianMs" | "p95Ms"): Figure {
  const of = (experiment: Experiment): number | null => experiment[field];
  const change = { of, better: "lower", size: percent } as const;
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
    change: { of: ({ [field]: of }) => of.perRun, better: "lower", size: percent },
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
      change: { of: ({ evaluation }) => evaluation?.passRate, better: "higher", size: points },
    },
    score("Mean score", ({ evaluation }) => evaluation?.score),
    ...Array.from(scorers, (scorer) =>
      score(
        `Score: ${scorer}`,
        ({ evaluation }) => evaluation?.scorers.find(({ name }) => name === scorer)?.score,
      )),
  ];
  return [
    { name: "Runs", show: Runs },
    {
      name: "Failures",
      show: Failures,
      change: { of: ({ failureRate }) => failureRate, better: "lower", size: points },
    },
    ...experiments.some(({ evaluation }) => evaluation) ? judged : [],
    duration("Median duration", "medianMs"),
    duration("95th percentile", "p95Ms"),
    spend("Tokens a run", "tokens", formatMean),
    spend("Cost a run", "cost", formatCost),
  ];
}

/** The figures of one experiment, as tiles. */
export function FigureTiles({ experiment }: { experiment: Experiment }): VNode {
  const figures = figuresOf([experiment]);
  // Rows of even length, so that no tile stands alone on the last.
  const columns = Math.ceil(figures.length / Math.ceil(figures.length / MOST_TILES_IN_A_ROW));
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

/** The figures of two experiments, and the change from the first to the second. */
export function FigureTable({ a, b }: { a: Experiment; b: Experiment }): VNode {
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
            <td class="number">{change && <Change {...change} a={a} b={b} />}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function Change(
  { of, better, size, a, b }: NonNullable<Figure["change"]> & { a: Experiment; b: Experiment },
): VNode {
  const [from, to] = [of(a), of(b)];
  if (typeof from !== "number" || typeof to !== "number") return <Unknown />;
  const amount = size(from, to);
  if (amount === null) return <span class="faint">same</span>;
  const isBetter = to > from === (better === "higher");
  return (
    <span class="badge" data-status={isBetter ? "completed" : "failed"}>
      {to > from ? "+" : "−"}
      {amount}
      <span class="change-word">{isBetter ? "better" : "worse"}</span>
    </span>
  );
}
