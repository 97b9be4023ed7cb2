import {
  changeOf,
  commonestScores,
  type Measure,
  MEASURES,
  measuresOf,
  measureText,
} from "../stats/measures.ts";
import type { Common, Covered, Figures, Stats, Trait } from "../stats/views.ts";
import {
  agentName,
  chanceText,
  keylessName,
  shareText,
  verbOf,
  whyNothing,
} from "../stats/wording.ts";
import { clip, counted, formatCount, formatTime } from "../text/format.ts";
import { blocks, hints, type Lines, lines, table } from "./lines.ts";
import type { Arguments, HintFormat } from "./questions.ts";

const SHOWN_SCORES = 3, SHOWN_CAUSES = 10;

function minuteOf(iso: string): string {
  return formatTime(iso).slice(0, "2026-01-15 09:00".length);
}

function periodText({ from, to }: Covered): string {
  const sides = lines(from && `from ${minuteOf(from)}`, to && `until ${minuteOf(to)}`);
  return sides.length === 0 ? "over all time" : `${sides.join(" ")} UTC`;
}

function warnings({ caveats }: Covered): string[] {
  return caveats.map((caveat) => `Warning: ${caveat}`);
}

function figureTable(
  heading: string,
  measures: readonly Measure[],
  rows: readonly (readonly [name: string, figures: Figures, previous?: Figures | null])[],
): string[] {
  return table([
    [heading, ...measures.map(({ title }) => clip(title, 20))].map((title) => title.toUpperCase()),
    ...rows.map(([name, figures, previous = null]) => [
      name,
      ...measures.map((measure) => {
        const change = changeOf(measure, figures, previous);
        const part = measure === MEASURES.failed && figures.errors > 0
          ? `${formatCount(figures.errors)} = `
          : "";
        return part + measureText(measure, figures) + (change ? ` (${change.text})` : "");
      }),
    ]),
  ]);
}

export function statsText(
  stats: Stats,
  { query, period, sort }: Arguments,
  formatHint: HintFormat,
): string {
  const { total, previous, by, counts, groups, groupCount, causes, causeCount, stepMs } = stats;
  if (total.count === 0) {
    return blocks(`No run ${query ? "matches" : "began"} ${periodText(stats)}.`, warnings(stats));
  }
  const scores = commonestScores(total, SHOWN_SCORES);
  const ofRuns = measuresOf("Runs", scores);
  const bars = stats.series.filter(({ count }) => count > 0)
    .map((bar) =>
      [stepMs < 60_000 ? formatTime(bar.start).slice(0, 19) : minuteOf(bar.start), bar] as const
    );
  const named = groups.map((group) =>
    [
      group.key === null ? keylessName(by, counts) : clip(group.key, 40),
      group,
      group.previous,
    ] as const
  );
  return blocks(
    `${counted(total.count, "run")} ${periodText(stats)}.` +
      (previous ? " Changes in brackets are from the period before." : ""),
    warnings(stats),
    by === null ? figureTable("From (UTC)", ofRuns, [["All", total, previous], ...bars]) : [
      figureTable("", ofRuns, [["All", total, previous]]),
    ],
    by !== null && (groups.length === 0 ? `None of them has a ${by}.` : [
      figureTable(clip(by, 40), measuresOf(counts, scores), named),
      groups.length < groupCount && `The first ${groups.length} of ${formatCount(groupCount)}.`,
    ]),
    causes.length > 0 && [
      table([
        ["RUNS", previous ? "BEFORE" : "", "FIRST (UTC)", "ERROR"],
        ...causes.slice(0, SHOWN_CAUSES).map(({ count, previousCount, isNew, first, cause }) => [
          formatCount(count),
          isNew ? "new" : previous ? formatCount(previousCount) : "",
          minuteOf(first),
          clip(cause, 100),
        ]),
      ]),
      causeCount > SHOWN_CAUSES && `The first ${SHOWN_CAUSES} of ${formatCount(causeCount)}.`,
    ],
    hints(
      by === null &&
        ["By tool", formatHint("stats", { query, period, by: "tool", sort: sort ?? "p95" })],
      by !== null && !!groups[0]?.q &&
        ["The first group's runs", formatHint("search", { query: groups[0].q })],
      total.errors > 0 && [
        "What the failed runs share",
        formatHint("common", { query: lines("status:failed", query).join(" "), period }),
      ],
    ),
  );
}

export function commonText(common: Common, formatHint: HintFormat): string {
  const { agents } = common;
  if (agents.length === 0) return blocks(`No run matches ${periodText(common)}.`, warnings(common));
  return blocks(
    warnings(common),
    ...agents.flatMap((agent): Lines[] => {
      const { matching, others, findings, symptoms, pair } = agent;
      const sentence = (trait: Trait): string =>
        `${shareText(trait.matching, matching)} ${clip(verbOf(trait))} ${
          clip(trait.value, 120)
        }, ` +
        `against ${shareText(trait.others, others)}`;
      return [
        `${clip(agentName(agent), 160)}, ${periodText(common)}: ${
          counted(matching, "matching run")
        }, against ${counted(others, "other")}.`,
        findings.length === 0 ? whyNothing(agent, common) : findings.map((finding, at) => [
          `${at + 1}. ${sentence(finding)} (${chanceText(finding.p)})`,
          finding.alike.map((trait) =>
            `   as many ${clip(verbOf(trait))} ${clip(trait.value, 60)}`
          ),
        ]),
        symptoms.length > 0 &&
        ["How they failed:", symptoms.map((trait) => `  ${sentence(trait)}`)],
        hints(
          findings.length > 0 &&
            ["The runs of finding 1", formatHint("search", { query: findings[0].q })],
          pair && ["The nearest pair", formatHint("diff", { a: pair.other, b: pair.matching })],
        ),
      ];
    }),
    agents.some(({ findings }) => findings.length > 0) &&
      `Fisher's exact test, allowing for the ${
        counted(common.tried, "trait")
      } tried. What goes with a fault need not be its cause.`,
  );
}
