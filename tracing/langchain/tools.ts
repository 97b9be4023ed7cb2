// Gives each tool call a span that is current while it runs. Internals: `_call`, which sees the
// tool's own result, before it is turned into a message.
import { context, createContextKey } from "@opentelemetry/api";
import { ToolSpan } from "../calls/tool.ts";
import { controlFlow } from "../control_flow.ts";
import type { Fields } from "../fields.ts";
import { observe, type Observer, startSpan, traceCall } from "../observe/observe.ts";
import { activeScope } from "../scope.ts";
import { describeError, guarded } from "../warn.ts";
import { type Method, nearestOwnerOf, ownerOf, patch } from "./patch.ts";
import { hideStep } from "./runnables.ts";

interface Tool {
  name: string;
  responseFormat?: string;
}

interface ToolConfig {
  toolCall?: { id?: string };
}

/** A `ToolNode`'s handling of one call. */
interface Dispatch {
  reachedTool: boolean;
}

/** The errors that already have a span, so that one from a nested tool is not recorded twice. */
const recorded = new WeakSet<object>();
const RUNNING_CALL = createContextKey("nodeartifact tool call");
const DISPATCH = createContextKey("nodeartifact tool dispatch");

/** The prototype of the `StructuredTool` that `value` descends from, if it is a tool. */
function toolBaseOf(value: object): object | undefined {
  const base = ownerOf(value, "call");
  return base && String(Reflect.get(base, "lc_namespace")) === "langchain,tools" ? base : undefined;
}

/** Patches the `StructuredTool` that `value` descends from. False if it is no tool. */
export function traceToolClass(value: object): boolean {
  const base = toolBaseOf(value);
  if (!base) return false;
  patch(base, "call", validateAndRun);
  traceImplementation(value);
  return true;
}

/** Patches what `asTool()` makes of a runnable, which is no `StructuredTool`. */
export function traceAsTool(runnable: object): void {
  const { asTool } = runnable as { asTool: Method };
  const sample = asTool.call({ lc_runnable: true }, { name: "", description: "", schema: {} });
  const prototype = Object.getPrototypeOf(sample);
  // The method is copied down first, because the class that it is inherited from is not only for
  // tools.
  const inherited = { value: prototype.invoke, configurable: true, writable: true };
  Object.defineProperty(prototype, "invoke", inherited);
  patch<Tool>(prototype, "invoke", (tool, args, original) =>
    traceCall(() => {
      // It runs as a sequence that checks the input first.
      const sequence = (tool as Fields).bound?.bound;
      for (const step of [sequence, sequence?.first?.bound]) hideStep(step);
      const call = Object(args[0]);
      return call.type === "tool_call"
        ? startTool(tool, call.args, { toolCall: call })
        : startTool(tool, args[0], args[1]);
    }, () => original.apply(tool, args)));
}

/** Patches a `ToolNode`, so that a call of a tool which it does not have gets a span too. */
export function traceToolNode(node: object): void {
  patch<{ tools: Tool[] }>(nearestOwnerOf(node, "runTool"), "runTool", (self, args, original) => {
    const call: Fields = Object(args[0]);
    const isUnknown = activeScope() && !self.tools.some(({ name }) => name === call.name);
    if (!isUnknown) return original.apply(self, args);
    // Middleware may still supply the tool, whose own span then stands for the call.
    const dispatch: Dispatch = { reachedTool: false };
    const active = context.active();
    const start = (): ToolSpan | undefined =>
      dispatch.reachedTool
        ? undefined
        : context.with(active, () => startTool(call as Tool, call.args, { toolCall: call }, true));
    return observe({
      context: active.setValue(DISPATCH, dispatch),
      returned: (message) => start()?.returned(message),
      threw: (error) => controlFlow(error) || start()?.threw(error),
    }, () => original.apply(self, args));
  });
}

function traceImplementation(tool: object): void {
  patch(nearestOwnerOf(tool, "_call"), "_call", run);
}

function run(tool: Tool, args: unknown[], original: Method): unknown {
  const [input, , config] = args;
  const span = startSpan(() => {
    // A subclass that calls `super._call` is still making the same call.
    const isSameCall = config !== undefined && context.active().getValue(RUNNING_CALL) === config;
    return isSameCall ? undefined : startTool(tool, input, config);
  });
  if (!span) return original.apply(tool, args);
  const observer: Observer = {
    context: span.context.setValue(RUNNING_CALL, config),
    intercept: span.intercept,
    returned: (value) => span.returned(value),
    threw(error): void {
      if (Object(error) === error) recorded.add(error as object);
      span.threw(error);
    },
  };
  return observe(observer, () => original.apply(tool, args));
}

/**
 * Records a call whose arguments fail the schema. It never reaches `_call`, but the model sees the
 * error.
 */
function validateAndRun(tool: Tool, args: unknown[], original: Method): unknown {
  if (!activeScope()) return original.apply(tool, args);
  guarded("trace a tool", () => traceImplementation(tool));
  return (original.apply(tool, args) as Promise<unknown>).catch((error) => {
    const refused = /did not match expected schema/.test(describeError(error).message);
    if (refused && !recorded.has(error)) {
      guarded("record an error", () => startTool(tool, args[0], args[1], true)?.threw(error));
    }
    throw error;
  });
}

function startTool(
  tool: Tool,
  args: unknown,
  config: unknown,
  isRefused = false,
): ToolSpan | undefined {
  const scope = activeScope();
  const dispatch = context.active().getValue(DISPATCH) as Dispatch | undefined;
  if (dispatch) dispatch.reachedTool = true;
  return scope && new ToolSpan(scope, {
    config,
    name: tool.name,
    callId: (config as ToolConfig | undefined)?.toolCall?.id,
    args,
    hasArtifact: tool.responseFormat === "content_and_artifact",
    isRefused,
  });
}
