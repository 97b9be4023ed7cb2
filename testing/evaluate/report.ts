// What an evaluation prints. Its cases and errors are masked, since a CI log is often public.
import process from "node:process";
import { type CaseOutcome, hasPassed } from "../../model/experiments/attempts.ts";
import { intervalText, signed, verdictWord } from "../../model/experiments/wording.ts";
import { formatScore } from "../../model/scores/score.ts";
import { clip, counted, formatCount } from "../../model/text/format.ts";
import { groupBy } from "../../model/text/group_by.ts";
import { maskText } from "../../tracing/secrets/mask.ts";
import { printable } from "../../tracing/warn.ts";
import {
  type BaselineComparison,
  type CaseResult,
  type EvaluationResult,
  meanOf,
} from "./result.ts";

const BAR_WIDTH = 24;
const LISTED = 10;

/** Draws a bar on a terminal. Elsewhere it would only fill a log. */
export function drawProgress(name: string, done: number, total: number): void {
  if (!process.stderr.isTTY) return;
  const bar = "█".repeat(Math.floor(BAR_WIDTH * done / total)).padEnd(BAR_WIDTH, "░");
  const line = `${clip(printable(name), 30)} ${bar} ${formatCount(done)}/${formatCount(total)}`;
  process.stderr.write(`\r\x1b[K${done < total ? line : ""}`);
}

export function reportOf(
  result: EvaluationResult,
  outcomes: ReadonlyMap<string, CaseOutcome>,
): string {
  const { name, cases, scores, baseline, url } = result;
  const passes = [...outcomes.values()].filter((outcome) =>
    hasPassed(outcome) && outcome.passes === outcome.attempts
  );
  const repeats = cases.length / outcomes.size;
  const width = Math.max(...Object.keys(scores).map(({ length }) => length));
  const scorerLine = (scorer: string): string => {
    const { value, count } = meanOf(outcomes.values(), scorer);
    const paired = baseline?.differences.find(({ name }) => name === scorer);
    return [
      `  ${scorer.padEnd(width)}`,
      value === null ? "no score" : formatScore(value).padEnd(4),
      count > 0 && count < outcomes.size && `of ${counted(count, "case")}`,
      paired?.verdict === "same" && "same",
      paired && paired.verdict !== "same" &&
      `${signed(paired.difference)} ${verdictWord(paired)} (${intervalText(paired)})`,
    ].filter(Boolean).join("  ").trimEnd();
  };
  return toText([
    `${name}: ${formatCount(passes.length)} of ${counted(outcomes.size, "case")} passed` +
    (repeats > 1 ? ` all ${repeats} repeats` : "") + (baseline ? `, against ${baseline.name}` : ""),
    ...Object.keys(scores).map(scorerLine),
    ...errorLines(cases),
    ...baseline ? changeLines(baseline) : [],
    ...url ? [url] : [],
  ]);
}

export function regressionText({ name, baseline, url }: EvaluationResult): string {
  return toText([
    `${name} is a regression from ${baseline!.name}: ${baseline!.regressions.join("; ")}.`,
    ...changeLines(baseline!),
    ...url ? [url] : [],
  ]);
}

function toText(lines: string[]): string {
  return lines.map((line) => printable(maskText(line))).join("\n");
}

function errorLines(cases: readonly CaseResult[]): string[] {
  const errors = cases.flatMap(({ id, error, scorerErrors }) => [
    ...error === null ? [] : [{ id, text: `The task threw ${error}` }],
    ...Object.entries(scorerErrors).map(([name, text]) => ({
      id,
      text: `The scorer ${name} threw ${text}`,
    })),
  ]);
  // A text is masked before it is cut, or the start of a secret could be left.
  const kinds = [...groupBy(errors, ({ text }) => clip(maskText(text), 200))];
  const lines = kinds.slice(0, LISTED)
    .map(([text, group]) => `${text}, on ${listOf([...new Set(group.map(({ id }) => id))])}`);
  return kinds.length > LISTED
    ? [...lines, `There were ${counted(kinds.length - LISTED, "more error")}.`]
    : lines;
}

function changeLines({ broken, fixed, unscored, added, removed }: BaselineComparison): string[] {
  const lists = {
    Broken: broken,
    "Not scored": unscored,
    Fixed: fixed,
    "Not in the baseline": added,
    "Only in the baseline": removed,
  };
  return Object.entries(lists).flatMap(([title, ids]) =>
    ids.length > 0 ? `${title}: ${listOf(ids)}` : []
  );
}

function listOf(ids: readonly string[]): string {
  const rest = ids.length > LISTED ? ` and ${formatCount(ids.length - LISTED)} more` : "";
  return ids.slice(0, LISTED).map((id) => clip(id, 60)).join(", ") + rest;
}
