import type { Outcome } from "../trace/outcome.ts";
import { type Call, callTree } from "../compare/calls.ts";
import { contentOf, INPUT_ASPECT } from "../compare/content.ts";
import { unwrapResult } from "../conventions/nodestep.ts";
import { cut } from "../text/compact.ts";
import { clip, shortId } from "../text/format.ts";
import { inferStepIds } from "../run/inferred_run.ts";
import { textOf } from "../text/json.ts";
import { formatToolCall } from "../messages/messages.ts";
import type { Note } from "../notes/notes.ts";
import { findStepIds } from "../run/run.ts";
import type { Span } from "../span/span.ts";
import type { ValueReader } from "../span/value_reader.ts";
import { type SpanBrief, spanBrief } from "../reading/span_view.ts";
import { oneLine } from "./abridge.ts";
import type { Arguments, Listed } from "./questions.ts";

const PAGE_ROWS = 60;
const PREVIEW_LENGTH = 100;
const LATEST_NOTES = 5;

/** A call on one line. */
export interface CallLine extends SpanBrief {
  /** The start of the span's id, long enough to name no other in its trace. */
  shortId: string;
  depth: number;
  /** The name of its node, tool, model or agent. A tool's comes with its arguments. */
  label: string;
  /** Its number among the steps of the outermost run, from 1. */
  step: number | null;
  /** The start of what it gave back. */
  result: string | null;
  /** It failed because a call inside it did. */
  failedInside: boolean;
}

export interface CallPage {
  calls: CallLine[];
  offset: number;
  callCount: number;
}

export interface TraceView extends CallPage {
  kind: "trace";
  trace: Listed;
  answer: Outcome | null;
  stepCount: number;
  /** How many of the SDK's own spans are left out. */
  hidden: number;
  /** The latest notes on the trace and its spans, oldest first. */
  notes: Note[];
  noteCount: number;
  /** No id was given, and there are older runs. */
  newestOfSeveral: boolean;
}

/** The trace that a question is about. */
export interface PickedTrace {
  trace: Listed;
  spans: readonly Span[];
  outcome(): Outcome | null;
}

/** What questions about a trace need to know of all its spans. */
interface CallIndex {
  calls: readonly Call[];
  /** The span ids of the steps of the outermost run. */
  stepIds: readonly string[];
  /** The short ids that several spans have. */
  ambiguousIds: ReadonlySet<string>;
}

/** Questions about a trace come in a series. An index lasts while the trace is open and unchanged. */
const indexes = new WeakMap<readonly Span[], CallIndex>();

async function indexCalls(
  spans: readonly Span[],
  reader: ValueReader,
  everySpan: boolean,
): Promise<CallIndex> {
  const known = indexes.get(spans);
  if (known && !everySpan) return known;
  const calls = await callTree(spans, reader, { everySpan });
  if (known) return { ...known, calls };
  const stepIds = await reader.read(() => findStepIds(spans)) ?? await inferStepIds(spans, reader);
  const [seen, ambiguousIds] = [new Set<string>(), new Set<string>()];
  await reader.map(spans, ({ spanId }) => {
    const id = shortId(spanId);
    (seen.has(id) ? ambiguousIds : seen).add(id);
  });
  const index = { calls, stepIds, ambiguousIds };
  if (!everySpan) indexes.set(spans, index);
  return index;
}

/** A trace as the explorer reads it, for the length of one question. */
export class ExploredTrace {
  readonly trace: Listed;
  readonly spans: readonly Span[];
  readonly outcome: PickedTrace["outcome"];
  readonly calls: readonly Call[];
  readonly stepIds: readonly string[];
  readonly #steps: Map<string, number>;
  readonly #ambiguousIds: ReadonlySet<string>;

  private constructor(picked: PickedTrace, readonly reader: ValueReader, index: CallIndex) {
    ({ trace: this.trace, spans: this.spans, outcome: this.outcome } = picked);
    ({ calls: this.calls, stepIds: this.stepIds, ambiguousIds: this.#ambiguousIds } = index);
    this.#steps = new Map(this.stepIds.map((spanId, at) => [spanId, at + 1]));
  }

  static async open(
    picked: PickedTrace,
    reader: ValueReader,
    everySpan = false,
  ): Promise<ExploredTrace> {
    return new ExploredTrace(picked, reader, await indexCalls(picked.spans, reader, everySpan));
  }

  lines(calls: readonly Call[]): Promise<CallLine[]> {
    return this.reader.map(calls, (call) => this.#line(call));
  }

  line(call: Call): Promise<CallLine> {
    return this.reader.read(() => this.#line(call));
  }

  #line(call: Call): CallLine {
    const { span, type, name, depth, children } = call;
    const short = shortId(span.spanId);
    const given = type === "tool" ? contentOf(call, INPUT_ASPECT.tool) : null;
    const isLeaf = type === "tool" || type === "model" || children.length === 0;
    const result = isLeaf ? contentOf(call, "result") : null;
    return {
      ...spanBrief(span),
      shortId: this.#ambiguousIds.has(short) ? span.spanId : short,
      depth,
      label: given
        ? formatToolCall({ name, arguments: textOf(given.value) }, PREVIEW_LENGTH)
        : clip(name),
      step: this.#steps.get(span.spanId) ?? null,
      result: result &&
        oneLine(
          type === "tool" ? { ...result, value: unwrapResult(result.value) } : result,
          PREVIEW_LENGTH,
        ),
      failedInside: span.marks?.failedInside ?? false,
    };
  }

  async page(
    calls: readonly Call[],
    { offset = 0, limit = PAGE_ROWS, full }: Arguments,
  ): Promise<CallPage> {
    const shown = calls.slice(offset, full ? undefined : offset + limit);
    return { calls: await this.lines(shown), offset, callCount: calls.length };
  }

  async view(
    args: Arguments,
    notes: readonly Note[],
    newestOfSeveral: boolean,
  ): Promise<TraceView> {
    const answer = await this.reader.read(this.outcome);
    return {
      kind: "trace",
      trace: this.trace,
      answer: answer && { ...answer, text: args.full ? answer.text : cut(answer.text, 600) },
      stepCount: this.#steps.size,
      hidden: this.spans.length - this.calls.length,
      notes: notes.slice(args.full ? 0 : -LATEST_NOTES),
      noteCount: notes.length,
      newestOfSeveral,
      ...await this.page(this.calls, args),
    };
  }
}
