// A span's outline is the little that the rules for a whole trace need to know of it.
import { createHash } from "node:crypto";
import type { SpanKind } from "../conventions/convention.ts";
import { INPUT_MESSAGES } from "../conventions/gen_ai.ts";
import { thrownSignal } from "../conventions/lang_graph.ts";
import { NODESTEP, type Outcome, runOutcome } from "../conventions/nodestep.ts";
import { BATCH, EVAL, type Evaluation, EXPERIMENT, readEvaluation } from "../conventions/nooa.ts";
import { SESSION } from "../conventions/open_inference.ts";
import {
  errorText,
  instanceOf,
  SERVICE_NAME,
  spanError,
  wasRefused,
} from "../conventions/open_telemetry.ts";
import { rerunOf } from "../conventions/rerun.ts";
import { textAt, toCount } from "../conventions/values.ts";
import type { Message } from "../messages/messages.ts";
import { type AppContext, NO_CONTEXT, spanContext, threadIn } from "../reading/context.ts";
import { spendOf } from "../reading/cost.ts";
import {
  fieldText,
  hidesFailure,
  isEmbedding,
  spanHalt,
  spanKind,
  toolName,
} from "../reading/fields.ts";
import { runInput, spanHint, spanQuestion } from "../reading/question.ts";
import { anchorOf, resumeText, sideBranch } from "../reading/run_facts.ts";
import { inputMessages } from "../reading/span_messages.ts";
import type { Score } from "../scores/score.ts";
import { spanScores } from "../scores/span_scores.ts";
import type { Resource, Span, SpanSpend } from "../span/span.ts";
import { NotLoadedError } from "../span/value_reader.ts";
import { cut, cutLine, LIMITS } from "../text/compact.ts";
import { withoutImages } from "../text/embedded_images.ts";
import { type ActivityOutline, describeActivity, keyDigest } from "./activity_outline.ts";
import { returnedBy } from "./answer_text.ts";
import { boundedContext } from "./context.ts";
import { promptVersion } from "./prompt_version.ts";

/** On an announcement: the sender announces the trace again at least this often. */
const HEARTBEAT = "nodeartifact.heartbeat_ms";

/** What a resource says of all its spans. */
export interface Sender {
  service?: string;
  /** Spans with the same instance were timed by the same clock. */
  instance: string;
  experiment?: string;
  batch?: string;
  session?: string;
  /** The digests of the keys of its attributes. */
  keys: readonly number[];
}

export interface SpanOutline
  extends ActivityOutline, Pick<Span, "spanId" | "parentSpanId" | "start" | "end" | "open"> {
  name: string;
  kind: SpanKind;
  /** It serves a request, which its parent waits for. */
  isServer: boolean;
  sender: Sender;
  /** The name of the instrumentation that recorded it. */
  scope: string;
  /** Why it failed, on one line. */
  error?: string;
  /** It failed, and its error has a message. */
  hasReason?: boolean;
  /** A LangGraph node was interrupted, in a trace that may have no run span to say so. */
  isInterrupted?: boolean;
  /** LangGraph aborted it. The span of an aborted graph is not always ended and sent. */
  isAborted?: boolean;
  /** How a graph run says that it ended. */
  outcome?: Outcome;
  graph?: string;
  hasDiagram?: boolean;
  branch?: string;
  /** It holds state or messages. */
  hasContent?: boolean;
  thread?: string;
  conversation?: string;
  session?: string;
  context?: AppContext;
  rerunOf?: string;
  model?: string;
  responseId?: string;
  isEmbedding?: boolean;
  tool?: string;
  toolCallId?: string;
  spend?: SpanSpend;
  /** The provider turned the call down, so it cost nothing. */
  isRefused?: boolean;
  evaluation?: Evaluation;
  scores?: Score[];
  /** It belongs to a scorer of the run that it is in, and is not part of that run's work. */
  isScoring?: boolean;
  heartbeatMs?: number;
  /** It is open, and its end will not come. See `withAbandoned`. */
  isAbandoned?: boolean;
  /** The cached results of `ask`. */
  answers?: Answers;
}

/**
 * Returns the span that an outline was made of. With `alone`, the span may lack its attachments,
 * such as messages from a journal.
 */
export type SpanOf = (outline: SpanOutline, alone?: boolean) => Span;

/**
 * Facts that need a span's large values. They are read only of the few spans that a summary needs
 * them of.
 */
const TOPICS = {
  input: (span: Span) => asQuestion(runInput(span)),
  question: (span: Span) => asQuestion(spanQuestion(span, spanKind(span), messagesOf)),
  hint: (span: Span) => asQuestion(spanHint(span, spanKind(span))),
  answer: (span: Span) => asAnswer(returnedBy(span, false)),
  answerAroundGraph: (span: Span) => asAnswer(returnedBy(span, true)),
  anchor: anchorOf,
  halt: spanHalt,
  hidesFailure,
  resumed: resumeText,
  prompt: promptOf,
  ownPrompt: promptOf,
};

let latest: { span: Span; messages: Message[] } | undefined;

/**
 * The latest result is cached, because the question and the prompt's version often come from one
 * call.
 */
function messagesOf(span: Span): Message[] {
  if (latest?.span === span) return latest.messages;
  const messages = inputMessages(span, { mayAbridge: true });
  if (!latest) queueMicrotask(() => latest = undefined);
  latest = { span, messages };
  return messages;
}

/** `null` for a call that has messages and no system prompt among them. */
function promptOf(span: Span): string | null | undefined {
  const messages = messagesOf(span);
  return messages.length === 0 ? undefined : promptVersion(messages) ?? null;
}

export type Topic = keyof typeof TOPICS;

/** Each topic that was read, followed by its answer. A span is asked about few. */
type Answers = unknown[];

/** Reads a topic from the span once, and remembers it in the outline. */
export function ask<Name extends Topic>(
  outline: SpanOutline,
  topic: Name,
  spanOf: SpanOf,
): ReturnType<typeof TOPICS[Name]> | undefined {
  const answers = outline.answers ??= [];
  let at = 0;
  while (at < answers.length && answers[at] !== topic) at += 2;
  if (at === answers.length) {
    const span = spanOf(outline, topic === "ownPrompt");
    answers.push(topic, ifReadable(() => TOPICS[topic](span)));
  }
  return answers[at + 1] as ReturnType<typeof TOPICS[Name]> | undefined;
}

/** A copy of an outline with some fields replaced. The two share their cached answers. */
export function copyOutline(outline: SpanOutline, fields: Partial<SpanOutline>): SpanOutline {
  outline.answers ??= [];
  return { ...outline, ...fields };
}

/** Every outline has every property, so that V8 reads each of them in one step. */
// deno-fmt-ignore
export const BLANK_OUTLINE: SpanOutline = {
  spanId: "", parentSpanId: null, start: 0n, end: 0n, open: false, name: "", kind: "other",
  isServer: false, sender: { instance: "", keys: [] }, scope: "",
  error: undefined, hasReason: undefined, isInterrupted: undefined, isAborted: undefined,
  outcome: undefined, graph: undefined, hasDiagram: undefined, branch: undefined,
  hasContent: undefined, thread: undefined, conversation: undefined, session: undefined,
  context: undefined, rerunOf: undefined, model: undefined, tool: undefined, toolCallId: undefined,
  spend: undefined, isRefused: undefined, evaluation: undefined, scores: undefined,
  isScoring: undefined, heartbeatMs: undefined, isAbandoned: undefined, answers: undefined,
  agent: undefined, isGraph: undefined, edges: undefined, isResuming: undefined, node: undefined,
  sources: undefined, responseId: undefined, isEmbedding: undefined,
} satisfies SpanOutline & Record<keyof SpanOutline, unknown>;

/**
 * Outlines a span. One that the rules cannot read keeps its place in the tree, as a plain span.
 *
 * @example
 * const { kind, spend } = outlineOf(span);
 */
export function outlineOf(span: Span): SpanOutline {
  const { spanId, parentSpanId, start, end, open } = span;
  const outline: SpanOutline = {
    ...BLANK_OUTLINE,
    spanId,
    parentSpanId,
    start,
    end,
    open,
    name: cut(span.name, LIMITS.name),
    isServer: span.kind === 2,
    sender: senderOf(span.resource),
    scope: cut(span.scope.name, LIMITS.name),
  };
  ifReadable(() => describe(span, outline));
  ifReadable(() => describeActivity(span, outline.kind, outline));
  return outline;
}

function describe(span: Span, outline: SpanOutline): void {
  const { attributes } = span;
  const kind = outline.kind = spanKind(span);
  outline.thread = asId(textAt(attributes, NODESTEP.thread));
  const session = textAt(attributes, SESSION);
  const context = spanContext(span);
  if (context !== NO_CONTEXT) outline.context = boundedContext(context);
  if (outline.thread === undefined) {
    const named = outline.context && !session ? threadIn(context.metadata) : undefined;
    outline.conversation = asId(fieldText(span, "conversation") ?? named);
  }
  outline.session = outline.sender.session ?? asId(session);
  outline.rerunOf = rerunOf(span);
  outline.hasContent = attributes.has(NODESTEP.before) || attributes.has(INPUT_MESSAGES);
  if (kind === "run" || kind === "node") {
    outline.graph = asId(textAt(attributes, NODESTEP.graphName));
  }
  if (kind === "run") {
    outline.outcome = runOutcome(span);
    outline.branch = sideBranch(span);
    outline.hasDiagram = attributes.has(NODESTEP.diagram);
  }
  if (kind === "tool") {
    outline.tool = cut(toolName(span), LIMITS.name);
    outline.toolCallId = asId(fieldText(span, "toolCallId"));
  }
  const model = kind === "model" ? fieldText(span, "model") : undefined;
  if (model) outline.model = cut(model, LIMITS.name);
  if (kind === "model") {
    outline.responseId = asId(fieldText(span, "responseId"));
    if (isEmbedding(span, model)) outline.isEmbedding = true;
  }
  const evaluation = readEvaluation(span);
  if (evaluation) outline.evaluation = bounded(evaluation);
  if (outline.parentSpanId === null && attributes.has(EVAL.experiment)) {
    outline.sender = { ...outline.sender, experiment: asId(textAt(attributes, EVAL.experiment)) };
  }
  if (kind === "other" && attributes.has(EVAL.scoring)) outline.isScoring = true;
  const scores = spanScores(span, evaluation);
  if (scores.length > 0) outline.scores = scores;
  if (span.open) {
    outline.heartbeatMs = toCount(attributes.get(HEARTBEAT)) || undefined;
    return;
  }

  outline.spend = spendOf(span, model);
  const signal = thrownSignal(span);
  if (signal === "pause") outline.isInterrupted = true;
  if (signal === "abort") outline.isAborted = true;
  const error = spanError(span);
  if (error) {
    outline.error = cutLine(errorText(error), LIMITS.error);
    outline.hasReason = error.message !== "";
    outline.isRefused = kind === "model" && !outline.spend && wasRefused(span, error);
  }
}

function ifReadable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof NotLoadedError) throw error;
  }
}

const senders = new WeakMap<Resource, Sender>();

function senderOf(resource: Resource): Sender {
  let sender = senders.get(resource);
  if (sender === undefined) {
    const { attributes } = resource;
    const service = textAt(attributes, SERVICE_NAME);
    sender = {
      service: service ? cut(service, LIMITS.name) : undefined,
      instance: storedId(instanceOf(resource)),
      experiment: asId(textAt(attributes, EXPERIMENT)),
      batch: asId(textAt(attributes, BATCH)),
      session: asId(textAt(attributes, SESSION)),
      keys: Array.from(attributes.keys(), keyDigest).slice(0, LIMITS.resourceKeys + 1),
    };
    senders.set(resource, sender);
  }
  return sender;
}

/** The session of a span. NOOA's importer renames a session on the resource, so that wins. */
export function sessionOfSpan({ resource, attributes }: Span): string | undefined {
  return textAt(resource.attributes, SESSION) || textAt(attributes, SESSION);
}

/**
 * An id, such as a thread's, as a summary stores it. A long one ends in its hash, so that two ids
 * stay distinct.
 */
export function storedId(id: string): string {
  if (id.length <= LIMITS.id) return id;
  return cut(id, LIMITS.id - 32) + createHash("sha256").update(id).digest("hex").slice(0, 32);
}

function asId(id: string | undefined): string | undefined {
  return id ? storedId(id) : undefined;
}

/**
 * Runs `read`, and returns `undefined` if the spans' content makes it throw. Errors that mean a
 * span or a value has yet to be loaded are passed on.
 */
export function unlessUnreadable<T>(spanOf: SpanOf, read: (spanOf: SpanOf) => T): T | undefined {
  let isFetching = false;
  try {
    return read((outline) => {
      isFetching = true;
      const span = spanOf(outline);
      isFetching = false;
      return span;
    });
  } catch (error) {
    if (isFetching || error instanceof NotLoadedError) throw error;
  }
}

function asQuestion(text: string | undefined): string | undefined {
  return text ? cutLine(withoutImages(text), LIMITS.input) : undefined;
}

/** The start of an answer, as a summary has it. */
export function asAnswer(text: string | undefined): string | undefined {
  return text ? cutLine(withoutImages(text), LIMITS.answer) : undefined;
}

function bounded(evaluation: Evaluation): Evaluation {
  evaluation.testId &&= storedId(evaluation.testId);
  evaluation.scorers &&= evaluation.scorers.slice(0, LIMITS.scorers)
    .map(([name, score]) => [cutLine(name, LIMITS.name), score]);
  evaluation.verdicts &&= evaluation.verdicts.slice(0, LIMITS.scorers)
    .map(([name, passed]) => [cutLine(name, LIMITS.name), passed]);
  return evaluation;
}
