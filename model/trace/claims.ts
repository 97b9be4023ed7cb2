import { cut, cutLine, LIMITS } from "../text/compact.ts";
import type { SpanKind } from "../conventions/convention.ts";
import { fieldText, spanHalt } from "../reading/fields.ts";
import {
  isResuming,
  NODESTEP,
  type Outcome,
  runOutcome,
  runSpanName,
} from "../conventions/nodestep.ts";
import { BATCH, type Evaluation, EXPERIMENT, readEvaluation } from "../conventions/nooa.ts";
import { metadataThread, resumeCommand } from "../conventions/lang_graph.ts";
import { SESSION } from "../conventions/open_inference.ts";
import { hasFailed, SERVICE_NAME } from "../conventions/open_telemetry.ts";
import { textAt } from "../conventions/values.ts";
import { withoutImages } from "../text/embedded_images.ts";
import { runInput, spanHint, spanQuestion } from "../reading/question.ts";
import { anchorOf, resumeText, sideBranch } from "../reading/run_facts.ts";
import type { Span } from "../span/span.ts";

/** What the best-ranked span that knows it says of the trace. */
export interface Claims {
  name?: string;
  service?: string;
  /** The named span itself failed. */
  failed?: true;
  /** How the outermost graph run ended. A node without its run shows one in progress. */
  run?: Outcome | "running" | "unstated";
  resumed?: string;
  branch?: string;
  anchor?: string;
  /** How the outermost agent ended. */
  agent?: Outcome | "running";
  /** The question, in order of preference. */
  input?: string;
  question?: string;
  hint?: string;
  /** A graph's thread, which wins over the other two. */
  thread?: string;
  conversation?: string;
  /** `true` stands for the same text as `thread`. */
  session?: string | true;
  experiment?: string;
  batch?: string;
  evaluation?: Evaluation;
}

/** One thing to learn about a trace. */
export interface Topic {
  key: keyof Claims;
  /** Further claims that come from the same span. */
  with?: readonly (keyof Claims)[];
  /** An earlier topic that makes this one pointless for good. */
  unless?(known: ReadonlySet<keyof Claims>, rooted: boolean): boolean;
  read(span: Span, kind: SpanKind): Claims | undefined;
}

function text(
  key: keyof Claims,
  read: (span: Span, kind: SpanKind) => string | undefined,
  shorten: (text: string) => string = (value) => cut(value, LIMITS.id),
): Topic {
  return {
    key,
    read(span, kind) {
      const value = read(span, kind);
      return value ? { [key]: shorten(value) } : undefined;
    },
  };
}

const asInput = (value: string) => cutLine(withoutImages(value), LIMITS.input);
const inputSettled: Topic["unless"] = (known, rooted) => rooted && known.has("input");

export const TOPICS: readonly Topic[] = [
  { key: "name", with: ["service", "failed"], read: readHead },
  { key: "run", with: ["resumed", "branch", "anchor"], read: readRun },
  { key: "agent", with: ["resumed"], unless: (known) => known.has("run"), read: readAgent },
  text("input", (span, kind) => kind === "run" ? runInput(span) : undefined, asInput),
  { ...text("question", spanQuestion, asInput), unless: inputSettled },
  {
    ...text("hint", spanHint, asInput),
    unless: (known, rooted) => known.has("question") || inputSettled(known, rooted),
  },
  text("thread", (span) => textAt(span.attributes, NODESTEP.thread)),
  {
    ...text("conversation", (span) => fieldText(span, "conversation") ?? metadataThread(span)),
    unless: (known) => known.has("thread"),
  },
  text("session", sessionOfSpan),
  text("experiment", (span) => textAt(span.resource.attributes, EXPERIMENT)),
  text("batch", (span) => textAt(span.resource.attributes, BATCH)),
  { key: "evaluation", read: readVerdict },
];

/** The session of a span. NOOA's importer renames a session on the resource, so that wins. */
export function sessionOfSpan(span: Span): string | undefined {
  return textAt(span.resource.attributes, SESSION) || textAt(span.attributes, SESSION);
}

function readHead(span: Span, kind: SpanKind): Claims {
  const graph = kind === "node" && span.parentSpanId && textAt(span.attributes, NODESTEP.graphName);
  const claims: Claims = { name: cut(graph ? runSpanName(graph) : span.name, LIMITS.name) };
  const service = textAt(span.resource.attributes, SERVICE_NAME);
  if (service) claims.service = cut(service, LIMITS.name);
  if (hasFailed(span)) claims.failed = true;
  return claims;
}

function readRun(span: Span, kind: SpanKind): Claims | undefined {
  if (kind === "node" && span.parentSpanId) return { run: "running" };
  if (kind !== "run") return undefined;
  return {
    run: span.open ? "running" : runOutcome(span) ?? "unstated",
    resumed: isResuming(span) ? resumeText(textAt(span.attributes, NODESTEP.resume)) : undefined,
    branch: sideBranch(span),
    anchor: anchorOf(span),
  };
}

function readAgent(span: Span, kind: SpanKind): Claims | undefined {
  if (kind !== "agent" && kind !== "chain") return undefined;
  const answer = resumeCommand(span);
  return {
    agent: span.open ? "running" : hasFailed(span) ? "failed" : spanHalt(span) ?? "completed",
    resumed: answer && resumeText(answer),
  };
}

function readVerdict(span: Span): Claims | undefined {
  const evaluation = readEvaluation(span);
  if (!evaluation) return undefined;
  evaluation.testId &&= cut(evaluation.testId, LIMITS.name);
  evaluation.scorers &&= evaluation.scorers.slice(0, LIMITS.scorers)
    .map(([name, score]) => [cutLine(name, LIMITS.listedName), score]);
  return { evaluation };
}
