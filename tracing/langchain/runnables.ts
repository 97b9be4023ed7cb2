// Gives a span to each runnable that is no model, tool, retriever or graph: a chain, a prompt, a
// parser, a lambda. Internals: `_callWithConfig`, `_transformStreamWithConfig`, `_streamIterator`,
// `_concatOutputChunks` and `_mergeConfig`.
import { type Context, context } from "@opentelemetry/api";
import { StepSpan } from "../calls/step.ts";
import { hasInheritedName } from "../context/run_config.ts";
import type { Fields } from "../fields.ts";
import { runIn, traceCall } from "../observe/observe.ts";
import { activeScope, type Scope } from "../scope.ts";
import { type Method, nearestOwnerOf, ownerOf, patch } from "./patch.ts";

/** The runnables that LangChain and LangGraph build around the application's own code. */
const hiddenSteps = new WeakSet<object>();

const CONCAT = "_concatOutputChunks";

let traceStepClass: (step: unknown) => void;

/** Keeps a runnable out of the trace. What it calls is still traced. */
export function hideStep(runnable: unknown): void {
  if (Object(runnable) === runnable) hiddenSteps.add(runnable as object);
}

/**
 * Patches a copy of `Runnable`, and the classes of that copy that compose others. `traceClassOf` gets the
 * steps of a chain before they run.
 */
export function traceRunnables(runnable: Fields, traceClassOf: (step: unknown) => void): void {
  traceStepClass = traceClassOf;
  // Most runnables do their work through one of these two.
  patch<Fields>(
    runnable,
    "_callWithConfig",
    (self, args, original) =>
      traceCall(() => startStep(self, args[1], args[2]), () => original.apply(self, args)),
  );
  patch(runnable, "_transformStreamWithConfig", transform);

  const sample = { lc_runnable: true };
  const sequence = runnable.pipe.call(sample, {});
  for (const composer of [sequence, sequence.last, runnable.withFallbacks.call(sample, [])]) {
    for (const name of ["invoke", "batch", "_streamIterator"]) {
      patch(Object.getPrototypeOf(composer), name, call);
    }
  }
  patch(Object.getPrototypeOf(runnable.withConfig.call(sample, {})), "_mergeConfig", keepOwnName);
}

/** Patches `invoke` of an application's own runnable class, which may bypass the methods above. */
export function traceRunnableClass(runnable: Fields): void {
  // A binding gets no span, since it only passes its config on.
  if (!("bound" in runnable) && !isLangGraphInternal(runnable)) {
    patch(nearestOwnerOf(runnable, "invoke"), "invoke", call);
  }
}

/** Whether a runnable is one of LangGraph's own, such as a node or a channel's writer. */
export function isLangGraphInternal(runnable: Fields): boolean {
  return runnable.lc_namespace?.[0] === "langgraph" || runnable.lg_is_pregel === true;
}

/** A step keeps the name that `withConfig` gave it, as it does under any callback handler. */
function keepOwnName(binding: Fields, args: unknown[], original: Method): unknown {
  const merging = original.apply(binding, args) as Promise<Fields>;
  const runName = binding.config?.runName;
  if (!runName || !activeScope()) return merging;
  const active = context.active();
  return merging.then((merged) =>
    hasInheritedName(merged, active) ? { ...merged, runName } : merged
  );
}

function call(runnable: Fields, args: unknown[], original: Method): unknown {
  return traceCall(
    () => startStep(runnable, args[0], args[1]),
    () => original.apply(runnable, args),
  );
}

/** The span of a runnable. A streamed input or output is recorded as its chunks add up. */
class RunnableSpan extends StepSpan {
  readonly input: unknown;
  readonly #streamed: { input?: unknown[]; output?: unknown[] } = {};

  constructor(scope: Scope, runnable: Fields, input: unknown, config: unknown) {
    super(scope, { name: (runName = runnable.getName()) => runName, callee: runnable, config });
    this.input = input;
    this.record("input", input);
  }

  addChunk(side: "input" | "output", chunk: unknown): void {
    if (!this.recorder.capturing) return;
    const chunks = this.#streamed[side] ??= [];
    if (chunks.length !== 1) return void chunks.push(chunk);
    // A parser merges its output chunks by its own rule, which replaces them. Input chunks are
    // concatenated by the base class's rule.
    const rule: Fields = side === "output" ? this.callee! : ownerOf(this.callee!, CONCAT)!;
    try {
      chunks[0] = rule[CONCAT](chunks[0], chunk);
    } catch {
      chunks.push(chunk);
    }
  }

  yielded(chunk: unknown): void {
    this.addChunk("output", chunk);
  }

  protected override end(): void {
    for (const side of ["input", "output"] as const) {
      const chunks = this.#streamed[side];
      if (chunks) this.record(side, chunks.length === 1 ? chunks[0] : chunks);
    }
    super.end();
  }
}

function startStep(runnable: Fields, input: unknown, config: unknown): RunnableSpan | undefined {
  const scope = activeScope();
  if (!scope || isInternalStep(runnable, config)) return undefined;
  const { call } = scope;
  // One call may pass through several of the patched methods.
  if (call?.callee === runnable && call instanceof RunnableSpan && Object.is(call.input, input)) {
    return undefined;
  }
  for (const step of Object.values(runnable.steps ?? {})) traceStepClass(step);
  return new RunnableSpan(scope, runnable, input, config);
}

function isInternalStep(runnable: Fields, config: unknown): boolean {
  if (hiddenSteps.has(runnable) || isLangGraphInternal(runnable)) return true;
  // LangGraph runs a node as a sequence that ends in its writers.
  if (runnable.last && isLangGraphInternal(runnable.last)) return true;
  if (Object(runnable.constructor).lc_name?.() === "RunnablePassthrough") return !runnable.func;
  // `createReactAgent` pipes a step of this name into its model, whose span has the same messages.
  const { config: named, bound } = runnable.first ?? {};
  const isPrompted = named?.runName === "prompt" &&
    Object(config).metadata?.langgraph_node === "agent";
  if (isPrompted) hideStep(bound);
  return isPrompted;
}

/**
 * In a streamed chain each step pulls its input from the one before. So a step's span starts with
 * its first chunk of input, and the step before it runs outside that span.
 */
function transform(runnable: Fields, args: unknown[], original: Method): unknown {
  if (!activeScope() || isInternalStep(runnable, args[2])) return original.apply(runnable, args);
  const outer: Context = context.active();
  const source = (args[0] as AsyncIterable<unknown>)[Symbol.asyncIterator]();
  const pull = (): Promise<IteratorResult<unknown>> => context.with(outer, () => source.next());
  let span: RunnableSpan | undefined;

  async function* input(first: IteratorResult<unknown>): AsyncGenerator<unknown> {
    try {
      for (let next = first; !next.done; next = await pull()) {
        span?.addChunk("input", next.value);
        yield next.value;
      }
    } finally {
      await context.with(outer, () => source.return?.());
    }
  }
  async function* output(): AsyncGenerator<unknown> {
    const first = await pull();
    yield* traceCall(
      () => span = startStep(runnable, undefined, args[2]),
      () => original.apply(runnable, args.with(0, input(first))) as AsyncGenerator<unknown>,
    );
  }
  return runIn(outer, output);
}
