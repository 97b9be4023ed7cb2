import { PASSED_SCORE } from "../scores/score.ts";
import { someVote } from "../scores/trace_scores.ts";
import { PAUSE_STATES } from "../trace/labels.ts";
import type { Status } from "../trace/summary.ts";
import { ACTIVITY_FILTERS } from "./activity_filters.ts";
import { readComparison, readDuration } from "./comparisons.ts";
import { errorPattern } from "./error_pattern.ts";
import { A_NAME, type Filter, named, oneOf, started, when } from "./filter.ts";
import { foldLine } from "./fold.ts";
import { ATTRIBUTE_FILTER, METADATA_FILTER, SCORE_FILTER } from "./keyed_filters.ts";
import { scoreOf } from "./score.ts";
import { readCount, readDollars, readName, readNumber, readPart } from "./values.ts";

const A_TEXT = 'a word or a "phrase"';
const STATUSES: readonly Status[] = ["completed", "failed", "running", "paused", "stopped"];

/** Every filter. The parser and the help of the page, the command line and MCP all read this. */
export const FILTERS: readonly Filter[] = [
  {
    name: "text",
    group: "Content",
    example: 'text:"out of stock"',
    meaning: "In a prompt, answer, tool call, error or state",
    takes: A_TEXT,
  },
  {
    name: "text.prompt",
    group: "Content",
    example: "text.prompt:refund",
    meaning: "Only in system and user messages",
    takes: A_TEXT,
    part: "prompt",
  },
  {
    name: "text.answer",
    group: "Content",
    example: "text.answer:sorry",
    meaning: "Only in what a model answered",
    takes: A_TEXT,
    part: "answer",
  },
  {
    name: "text.result",
    group: "Content",
    example: "text.result:denied",
    meaning: "Only in what a tool returned",
    takes: A_TEXT,
    part: "result",
  },
  {
    name: "error",
    group: "Content",
    example: "error:timeout",
    meaning: "In the run's error; error:* for any",
    takes: "part of an error message, in which * stands for any text",
    read: (value) => when(readPart(value), (test, trace) => test(trace.error)),
  },
  {
    name: "error.kind",
    group: "Content",
    example: 'error.kind:"No order 17"',
    meaning: "This error, with any numbers and ids",
    takes: "a whole error message",
    read(value) {
      const kind = errorPattern(value);
      return ({ error }) => error !== null && errorPattern(error) === kind;
    },
  },
  ATTRIBUTE_FILTER,
  {
    name: "model",
    group: "What it did",
    example: "model:gpt-5",
    meaning: "Called a model with this in its name",
    takes: "part of a model's name",
    read: (value) => when(readPart(value), (test, { models }) => models.some(test)),
  },
  {
    name: "tool",
    group: "What it did",
    example: "tool:run_sql",
    meaning: "Called this tool",
    takes: A_NAME,
    read: (value) => when(readName(value), (test, { tools }) => tools.some(test)),
  },
  ...ACTIVITY_FILTERS,
  {
    name: "status",
    group: "Run",
    example: "status:failed",
    meaning: "Also completed, running, paused, stopped",
    ...oneOf(STATUSES, (trace) => trace.status),
  },
  {
    name: "pause",
    group: "Run",
    example: "pause:waiting",
    meaning: "Paused and not yet resumed; also answered",
    readsPauses: true,
    ...oneOf(PAUSE_STATES, (trace) => trace.pause),
  },
  {
    name: "service",
    group: "Run",
    example: "service:support",
    meaning: "From this service",
    ...named("service"),
  },
  {
    name: "agent",
    group: "Run",
    example: "agent:support",
    meaning: "A run of this graph or agent",
    ...named("agent"),
  },
  {
    name: "user",
    group: "Run",
    example: "user:u-1042",
    meaning: "Made for this user",
    ...named("user"),
  },
  {
    name: "tag",
    group: "Run",
    example: "tag:beta",
    meaning: "Has this tag",
    takes: A_NAME,
    read: (value) => when(readName(value), (test, { tags }) => tags.some(test)),
  },
  METADATA_FILTER,
  {
    name: "meta",
    group: "Run",
    example: "meta:plan",
    meaning: "Has this metadata key",
    takes: A_NAME,
    readsDetails: true,
    read: (value) =>
      when(readName(value), (test, { metadata }) => Object.keys(metadata).some(test)),
  },
  {
    name: "thread",
    group: "Run",
    example: "thread:th-c04e",
    meaning: "In this thread or session",
    takes: A_NAME,
    words: (value) => foldLine(value.replace(/^=/, "")).split("*").filter(Boolean),
    read: (value) => when(readName(value), (test, { thread }) => test(thread)),
  },
  {
    name: "experiment",
    group: "Run",
    example: "experiment:prompt-*",
    meaning: "In these experiments",
    ...named("experiment"),
  },
  {
    name: "batch",
    group: "Run",
    example: "batch:nightly",
    meaning: "Imported by NOOA under this batch id",
    ...named("batch"),
  },
  {
    name: "rerun",
    group: "Run",
    example: "-rerun:*",
    meaning: "Not a test's rerun of a recording",
    ...named("rerunOf"),
  },
  {
    name: "duration",
    group: "Time and size",
    example: "duration:>2s",
    meaning: "Took longer; also <, >=, <= and 1s..5s",
    takes: "a comparison or range with a unit (ms, s, m, h), such as >2s or 500ms..2s",
    compares: true,
    // No run takes exactly two seconds, so an amount without an operator is a mistake.
    read: (value) =>
      /^[<>=]|\.\./.test(value)
        ? when(readComparison(value, readDuration), (test, trace) => test(trace.durationMs))
        : undefined,
  },
  {
    name: "tokens",
    group: "Time and size",
    example: "tokens:>10k",
    meaning: "Input and output tokens together",
    takes: "a comparison or range, such as >10k or 500..2000",
    compares: true,
    read: (value) => when(readComparison(value, readCount), (test, trace) => test(trace.tokens)),
  },
  {
    name: "cost",
    group: "Time and size",
    example: "cost:>0.05",
    meaning: "In US dollars",
    takes: "a comparison or range in US dollars, such as >0.05 or 0.01..0.1",
    compares: true,
    read: (value) => when(readComparison(value, readDollars), (test, trace) => test(trace.cost)),
  },
  {
    name: "partial",
    group: "Time and size",
    example: "partial:cost",
    meaning: "A call's cost is not known; also tokens",
    takes: "cost or tokens",
    read(value) {
      const amount = foldLine(value);
      if (amount === "cost") return (trace) => trace.costPartial;
      return amount === "tokens" ? (trace) => trace.tokensPartial : undefined;
    },
  },
  {
    name: "unnamed",
    group: "What it did",
    example: "unnamed:model",
    meaning: "A call's name is not known; also tool, node",
    takes: "model, tool or node",
    readsDetails: true,
    read(value) {
      const kind = (["model", "tool", "node"] as const).find((kind) => kind === foldLine(value));
      return kind && ((trace) => trace[`${kind}Totals`].some(({ name }) => name === null));
    },
  },
  {
    name: "after",
    alias: "since",
    group: "Time and size",
    example: "after:2h",
    meaning: "Started in the last two hours",
    ...started("after"),
  },
  {
    name: "before",
    alias: "until",
    group: "Time and size",
    example: "before:2026-01-15",
    meaning: "Started before this date or time (UTC)",
    ...started("before"),
  },
  {
    name: "note",
    group: "Review",
    example: "note:invented",
    meaning: "In a note; note:* for any",
    takes: "part of a note's comment, name, label or tags, in which * stands for any text",
    readsNotes: true,
    readsTexts: true,
    read: (value) => when(readPart(value), (test, { noteTexts }) => noteTexts.some(test)),
  },
  {
    name: "label",
    group: "Review",
    example: "label:regression",
    meaning: "Has a note with this label or tag",
    takes: A_NAME,
    readsNotes: true,
    read: (value) => when(readName(value), (test, { noteLabels }) => noteLabels.some(test)),
  },
  {
    name: "score",
    group: "Review",
    example: "score:<0.5",
    meaning: "The score of a note or an evaluation",
    takes: "a comparison or range, such as <0.5 or 1..3",
    compares: true,
    readsNotes: true,
    read: (value) =>
      when(
        readComparison(value, readNumber),
        (test, { scores }) =>
          scores.some((score) =>
            score[0] !== PASSED_SCORE &&
            someVote(score, (vote) => typeof vote === "number" && test(vote))
          ),
      ),
  },
  SCORE_FILTER,
  {
    name: "eval",
    group: "Review",
    example: "eval:failed",
    meaning: "Failed its evaluation; also passed",
    ...oneOf(["passed", "failed"], ({ evaluation }) => {
      return evaluation?.passed === undefined ? undefined : evaluation.passed ? "passed" : "failed";
    }),
  },
  {
    name: "eval.score",
    group: "Review",
    example: "eval.score:<0.5",
    meaning: "The score of an evaluation only",
    takes: "a comparison or range, such as <0.5 or 1..3",
    compares: true,
    read: (value) => when(readComparison(value, readNumber), (test, trace) => test(scoreOf(trace))),
  },
  {
    name: "is",
    group: "Review",
    example: "is:run",
    meaning: "Not a verdict, which only judges a run",
    ...oneOf(["run", "verdict"], (trace) => trace.isVerdict ? "verdict" : "run"),
  },
];
