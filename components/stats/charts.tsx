import type { VNode } from "preact";
import TrendChart from "../../islands/trend_chart.tsx";
import { joinSearch, keyedName } from "../../model/search/terms.ts";
import {
  commonestScores,
  type Measure,
  MEASURES,
  measuresOf,
  measureText,
  scoreMeasure,
} from "../../model/stats/measures.ts";
import type { Bar, Stats } from "../../model/stats/views.ts";
import { listAddress } from "../../model/views/addresses.ts";
import { Time } from "../time.tsx";
import { type ChartData, isDaily, type Series } from "./chart_data.ts";
import { ChangeMark, FigureCells } from "./figure_cells.tsx";

const CHARTED_SCORES = 7;

interface Card extends Omit<ChartData, "stepMs" | "bars"> {
  /** The figures for the whole period that stand above the chart. */
  headline: Measure[];
}

function cardsOf({ series: bars, total }: Stats): Card[] {
  const series = (
    name: string,
    color: string,
    { value, isPartial }: Pick<Measure, "value" | "isPartial">,
    term?: string,
  ): Series => ({
    name,
    color,
    values: bars.map(value),
    partial: bars.flatMap((bar, at) => isPartial?.(bar) ? at : []),
    term,
  });
  const { count, failed, p50, p95, tokens, cost } = MEASURES;
  const { isPartial } = tokens;
  // deno-fmt-ignore
  return [
    { title: "Runs", type: "bar", unit: "count", headline: [count], series: [
      series("Failed", "failed", { value: ({ errors }) => errors }, "status:failed"),
      series("Others", "chart", { value: ({ count, errors }) => count - errors }, "-status:failed"),
    ] },
    { title: "Failure rate", type: "bar", unit: "failed", headline: [failed], series: [
      series("Failed", "failed", failed, "status:failed"),
    ] },
    { title: "Time", type: "line", unit: "p50", headline: [p50, p95], series: [
      series("Median", "accent", p50),
      series("p95 (dashed)", "paused", p95),
    ] },
    { title: "Tokens", type: "bar", unit: "tokens", headline: [tokens], series: [
      series("Input", "chart", { value: ({ inputTokens }) => inputTokens, isPartial }),
      series("Output", "tool", { value: ({ outputTokens }) => outputTokens, isPartial }),
    ] },
    { title: "Cost", type: "bar", unit: "cost", headline: [cost], series: [series("Cost", "chart", cost)] },
    ...commonestScores(total, CHARTED_SCORES).map((name): Card => (
      { title: `Mean of ${name}`, type: "line", unit: "score", headline: [scoreMeasure(name)], series: [
        series(name, "tool", scoreMeasure(name), `${keyedName("score", name)}:*`),
      ] }
    )),
  ];
}

export function Charts({ stats }: { stats: Stats }): VNode {
  const { total, previous, stepMs } = stats;
  const bars = stats.series.map(({ start, q }): [string, string] => [start, q]);
  return (
    <section aria-label="Over time">
      <div class="charts">
        {cardsOf(stats).map(({ headline, ...card }) => (
          <figure key={card.title} class="panel chart-card">
            <figcaption>
              <h2 class="section-title truncate">{card.title}</h2>
              {card.series.length > 1 && (
                <ul class="legend" aria-hidden="true">
                  {card.series.map(({ name, color }) => (
                    <li key={name} style={{ "--swatch": `var(--${color})` }}>{name}</li>
                  ))}
                </ul>
              )}
              <p class="headline">
                {headline.map((measure) => (
                  <span key={measure.title}>
                    <a
                      href={listAddress(
                        joinSearch(card.series.length === 1 && card.series[0].term, total.q),
                      )}
                    >
                      {measureText(measure, total)}
                    </a>
                    {headline.length > 1 && <span class="faint">{measure.title}</span>}
                    <ChangeMark measure={measure} figures={total} previous={previous} />
                  </span>
                ))}
              </p>
            </figcaption>
            <TrendChart data={{ ...card, stepMs, bars }} />
          </figure>
        ))}
      </div>
      <BarTable stats={stats} />
    </section>
  );
}

function BarTable({ stats: { series, total, stepMs } }: { stats: Stats }): VNode {
  const measures = measuresOf("Runs", commonestScores(total, CHARTED_SCORES));
  const name = ({ start }: Bar): VNode | string =>
    isDaily(stepMs)
      ? start.slice(0, 10)
      : <Time iso={start} precision={stepMs < 60_000 ? "second" : "minute"} />;
  return (
    <details class="bar-table">
      <summary class="link">The charts as a table</summary>
      <div class="panel table-scroll" tabIndex={0}>
        <table class="table" aria-label="The figures over time">
          <thead>
            <tr>
              <th scope="col">From</th>
              {measures.map(({ title }, at) => <th key={at} scope="col" class="number">{title}
              </th>)}
            </tr>
          </thead>
          <tbody>
            {series.filter(({ count }) => count > 0).map((bar) => (
              <tr key={bar.start}>
                <th scope="row">
                  <a class="link" href={listAddress(bar.q)}>{name(bar)}</a>
                </th>
                <FigureCells
                  measures={measures}
                  figures={bar}
                  errorsQ={joinSearch("status:failed", bar.q)}
                />
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </details>
  );
}
