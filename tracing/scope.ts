import {
  type Attributes,
  type Context,
  context,
  createContextKey,
  trace,
  type Tracer,
  type TracerProvider,
} from "@opentelemetry/api";
import { VERSION } from "../packaging/version.ts";
import { checkTraceListener, type TraceListener } from "./context/current_trace.ts";
import { ensureContextManager } from "./context/context_manager.ts";
import { checkOptionNames } from "./options.ts";
import { readSecretVariables } from "./secrets/known_values.ts";
import type { RerunHooks } from "./rerun_hooks.ts";
import type { NestedUsage } from "./tokens/nested_usage.ts";
import {
  type Capture,
  CAPTURE_OPTIONS,
  type CaptureOptions,
  checkCaptureOptions,
  DEFAULT_CAPTURE,
  mergeCapture,
} from "./values/capture.ts";

/** The instrumentation scope of this library's spans. */
export const LIBRARY = { name: "nodeartifact", version: VERSION } as const;

/** Where a graph's or an object's spans go, and what they keep. */
export interface InstrumentOptions extends CaptureOptions {
  /**
   * Default: the provider of the traced code that makes the call, else that of `enableTracing()`,
   * else the global one.
   */
  tracerProvider?: TracerProvider;
  /** `gen_ai.provider.name` of model calls. Default: what the model says of itself. */
  providerName?: string;
  /** Gets the id and the address of each trace that the traced code starts or joins. */
  onTrace?: TraceListener;
}

const OPTION_NAMES: Record<keyof InstrumentOptions, true> = {
  tracerProvider: true,
  providerName: true,
  onTrace: true,
  ...CAPTURE_OPTIONS,
};

/** What to write in place of the options that belong elsewhere. */
const OPTION_HINTS = Object.fromEntries([
  ["provider", "tracerProvider, or providerName for the model's provider"],
  ...["endpoint", "headers", "serviceName", "experiment", "resourceAttributes"]
    .map((name) => [name, `{ tracerProvider: configure({ ${name} }) }`]),
  ...["session", "user", "tags", "metadata"]
    .map((name) => [name, `withContext({ ${name} }, work)`]),
]);

/** Throws for an unknown or invalid option. `ownNames` are those that only `caller` takes. */
export function checkInstrumentOptions(
  caller: string,
  options: InstrumentOptions,
  ownNames: string[] = [],
): void {
  checkOptionNames(caller, options, [...ownNames, ...Object.keys(OPTION_NAMES)], OPTION_HINTS);
  checkCaptureOptions(options);
  checkTraceListener(options.onTrace);
}

/** The methods that a node needs to end the span of an unfinished call. */
export interface OpenCall {
  failWith(message: string): void;
  end(): void;
}

/** What model and tool calls know of the running node. Outside any node, it describes the run. */
export interface NodeScope {
  /** The attributes that each call copies from its node. */
  attributes: Attributes;
  /** Calls that have not ended; the node ends them if it ends first. */
  openCalls?: Set<OpenCall>;
  /**
   * Reports that the node's own function has returned. A later error belongs to the run, not the
   * node.
   */
  functionReturned?(value: unknown): void;
  /** Aborts the node, and the `task()` calls that it has made. */
  signal?: AbortSignal;
  /** The errors of the node's `task()` calls, by task. A retry removes its task's error. */
  taskErrors?: Map<unknown, unknown>;
}

/** The method call that is running. */
export interface MethodScope {
  agent: string;
  name: string;
  callId: string;
}

/** The state that traced code passes on to the code that it calls. */
export interface Scope {
  tracer: Tracer;
  capture: Capture;
  /** Whether the provider is this library's, which sets no limit on the number of attributes. */
  ownProvider: boolean;
  providerName?: string;
  node?: NodeScope;
  method?: MethodScope;
  generationId?: string;
  onTrace?: TraceListener;
  /** Whether an agent's method or a `withSpan` is running. */
  inWork?: boolean;
  /** The innermost call of a model, a tool, a retriever or a runnable. */
  call?: { readonly callee: object | undefined };
  /** Collects the tokens used inside the innermost model call. */
  nestedUsage?: NestedUsage;
  /** Set during a rerun. */
  rerun?: RerunHooks<Scope>;
}

const SCOPE = createContextKey("nodeartifact scope");

/**
 * The capture settings of this library's providers. The key is the tracer, because the API hides a
 * global provider behind a proxy.
 */
const ownCaptures = new WeakMap<Tracer, Capture>();

/** Notes the capture settings of a provider that this library made. */
export function setProviderCapture(provider: TracerProvider, capture: Capture): void {
  ownCaptures.set(provider.getTracer(LIBRARY.name, LIBRARY.version), capture);
}

/** The provider of `enableTracing()`, and whether it has anywhere to send spans. */
export const shared: { provider?: TracerProvider; sending: boolean; global: boolean } = {
  sending: false,
  global: false,
};

/** Whether the application, the runtime or `enableTracing()` has set the global provider. */
export function hasGlobalProvider(): boolean {
  // The API only hands out a proxy; its versions share their registrations under this symbol.
  return Reflect.get(globalThis, Symbol.for("opentelemetry.js.api.1"))?.trace !== undefined;
}

/** The scope of the traced code that is running, if any. */
export function activeScope(active: Context = context.active()): Scope | undefined {
  return active.getValue(SCOPE) as Scope | undefined;
}

/** Returns a context in which `scope` is the active one. */
export function withScope(active: Context, scope: Scope): Context {
  return active.setValue(SCOPE, scope);
}

/** The scope for work traced with `options`; undefined when its spans would go nowhere. */
export function openScope(options: InstrumentOptions): Scope | undefined {
  const outer = activeScope();
  const hasProvider = outer && outer.tracer !== outer.rerun?.fallbackTracer;
  const provider = options.tracerProvider ?? (hasProvider ? undefined : defaultProvider());
  if (!provider && !outer) return undefined;
  ensureContextManager();
  if (!outer) readSecretVariables();
  const tracer = provider?.getTracer(LIBRARY.name, LIBRARY.version) ?? outer!.tracer;
  const own = ownCaptures.get(tracer);
  const capture = tracer === outer?.tracer ? outer.capture : own ?? DEFAULT_CAPTURE;
  // Every field is set, because a spread that adds one is many times slower than one that does not.
  return {
    node: outer?.node,
    method: outer?.method,
    generationId: outer?.generationId,
    inWork: outer?.inWork,
    call: outer?.call,
    nestedUsage: outer?.nestedUsage,
    rerun: outer?.rerun,
    tracer,
    capture: mergeCapture(capture, options),
    ownProvider: own !== undefined,
    providerName: options.providerName ?? outer?.providerName,
    onTrace: options.onTrace,
  } satisfies Record<keyof Scope, unknown>;
}

function defaultProvider(): TracerProvider | undefined {
  if (shared.sending) return shared.provider;
  return hasGlobalProvider() && !shared.global ? trace.getTracerProvider() : undefined;
}
