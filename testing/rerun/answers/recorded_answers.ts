// Implements the library's rerun hooks, by passing each call to the module that answers its kind.
import { type Context, type Span, SpanKind, trace, type Tracer } from "@opentelemetry/api";
import type { Call as TraceCall } from "../../../model/compare/calls.ts";
import { NODESTEP } from "../../../model/conventions/nodestep.ts";
import { RERUN_OF } from "../../../model/conventions/rerun.ts";
import { groupBy } from "../../../model/text/group_by.ts";
import type { Scope } from "../../../tracing/scope.ts";
import type { Interceptor, RerunHooks } from "../../../tracing/rerun_hooks.ts";
import { answerRequest } from "./clients.ts";
import { requestOf } from "../describe.ts";
import { interceptModel } from "./langchain_models.ts";
import { Pauses } from "./pauses.ts";
import { activeRerun, placeIn, type Rerun, withPlace } from "../state.ts";
import { answerEmbeddings, answerRetrieval, answerTool } from "./tools.ts";
import { answerWork } from "./work.ts";

type Call<
  Name extends "enter" | "request" | "tool" | "retrieval" | "embeddings" | "work" | "graphRun",
  At extends number = 0,
> = Parameters<RerunHooks<Scope>[Name]>[At];

/** The prefix of a span's name before the name of its graph, node, method or tool. */
const NAME_PREFIX = /^(?:nodestep\.\w+ |method\.|execute_tool |tool_execution\.|invoke_agent )/;

/** Makes the real call. It is used inside a call that is itself real. */
const CALL_FOR_REAL: Interceptor = (call) => call();

export class RecordedAnswers implements RerunHooks<Scope> {
  readonly pauses: Pauses;
  /** How many outermost spans of each name have started. */
  readonly started = new Map<string, number>();
  /** Every span, if the run is to be saved. */
  readonly spans: Span[] = [];
  readonly interceptModel = interceptModel;
  /** The recording's outermost calls, and the same by their spans' names. */
  readonly #tops: TraceCall[];
  readonly #topsByName: Map<string, TraceCall[]>;
  #startedCount = 0;

  constructor(private readonly rerun: Rerun, readonly fallbackTracer: Tracer) {
    this.pauses = new Pauses(rerun);
    this.#tops = rerun.replay.recording.calls.filter(({ parent }) => !parent);
    this.#topsByName = groupBy(this.#tops, ({ span }) => span.name);
  }

  enter(inside: Context, { name, attributes, kind }: Call<"enter", 1>): Context {
    const span = trace.getSpan(inside)!;
    if (this.rerun.options.save) this.spans.push(span);
    const outer = placeIn(inside);
    if (!outer) span.setAttribute(RERUN_OF, this.#counterpartOf(name));
    const { within = [], task = "" } = outer ?? {};
    // A model's own span is not added to the path, which says where in the code a call is made.
    if (kind === SpanKind.CLIENT) return withPlace(inside, { within, task });
    return withPlace(inside, {
      within: [...within, name.replace(NAME_PREFIX, "")],
      task: [task, attributes[NODESTEP.taskId]].filter(Boolean).join("/"),
    });
  }

  request(call: Call<"request">): unknown {
    return activeRerun() ? answerRequest(this.rerun, requestOf(call), call) : call.send();
  }

  tool(call: Call<"tool">): Interceptor {
    return answerTool(this.rerun, requestOf(call), call);
  }

  retrieval(call: Call<"retrieval">): Interceptor {
    return activeRerun()
      ? answerRetrieval(this.rerun, requestOf(call), call.hasScores)
      : CALL_FOR_REAL;
  }

  embeddings(call: Call<"embeddings">): Interceptor {
    return activeRerun()
      ? answerEmbeddings(this.rerun, requestOf(call), call.isList)
      : CALL_FOR_REAL;
  }

  work(call: Call<"work">): Interceptor {
    const asked = requestOf(call);
    const { replay } = this.rerun;
    const isWrapper = replay.recording.wrappers.has(call.name) &&
      replay.peek(asked, placeIn())?.call.span.name !== call.name;
    const isReal = asked.kind !== "tool" && !activeRerun();
    return isWrapper || isReal ? CALL_FOR_REAL : answerWork(this.rerun, asked, call.work);
  }

  graphRun(run: Call<"graphRun">): ReturnType<Pauses["watch"]> {
    for (const { name } of run.tools) this.rerun.graphTools.add(name);
    return run.isOutermost ? this.pauses.watch(run) : {};
  }

  /** The id of the recorded trace that the next outermost span of a name runs again. */
  #counterpartOf(name: string): string {
    const earlier = this.started.get(name) ?? 0;
    const named = this.#topsByName.get(name) ?? [];
    const { span } = named[earlier] ?? named.at(-1) ?? this.#tops[this.#startedCount] ??
      this.#tops.at(-1)!;
    this.started.set(name, earlier + 1);
    this.#startedCount++;
    return span.traceId;
  }
}
