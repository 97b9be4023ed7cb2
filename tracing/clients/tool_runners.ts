// The SDKs' tool loops: OpenAI's `runTools()` and Anthropic's `toolRunner()`. Each gets a span that
// holds its model calls and its tool calls, so that one loop is one trace.
import { context } from "@opentelemetry/api";
import { isDeepStrictEqual } from "node:util";
import { ATTR, CANCELLED_EVENT } from "../attributes.ts";
import { CallSpan, spanName } from "../calls/call.ts";
import { ToolSpan, type ToolStart } from "../calls/tool.ts";
import { type Fields, listOf, parseArguments } from "../fields.ts";
import { nearestOwnerOf, patch } from "../langchain/patch.ts";
import { traceCall } from "../observe/observe.ts";
import { activeScope, type Scope } from "../scope.ts";
import { replaceMethod } from "../replace_method.ts";
import { guarded } from "../warn.ts";

const OPERATION = "invoke_agent";

/** The span of a tool loop. Its question and its answer are those of its model calls. */
class LoopSpan extends CallSpan {
  constructor(scope: Scope, name: string) {
    super(scope, {
      name: spanName(OPERATION, name),
      attributes: { [ATTR.operation]: OPERATION, "gen_ai.agent.name": name },
    });
  }

  /** Having this method makes the span last until the SDK's runner has finished. */
  yielded(): void {}

  returned(_: unknown, stopped = false): void {
    if (stopped) this.recorder.event(CANCELLED_EVENT);
    this.end();
  }
}

/** Traces `client.chat.completions.runTools()`. */
export function traceRunTools(completions: object, openScope: () => Scope | undefined): void {
  replaceMethod(completions, "runTools", (runTools, [given, ...rest]) => {
    let body = given as Fields;
    return traceCall(() => {
      const scope = openScope();
      if (!scope) return undefined;
      const answered = new WeakSet<object>();
      body = { ...body, tools: listOf(body.tools).map((tool) => tracedTool(tool, answered)) };
      return new LoopSpan(scope, "runTools");
    }, () => runTools(body, ...rest));
  });
}

/** Returns a traced copy of a tool. `zodFunction()` makes the original's callback read-only. */
function tracedTool(tool: Fields, answered: WeakSet<object>): Fields {
  const run = tool.$callback ?? tool.function?.function;
  if (typeof run !== "function") return tool;
  const name = tool.function.name || run.name;
  // A proxy keeps the function's name, which may be the tool's.
  const traced = new Proxy(run, {
    apply: (_, self, args) =>
      callTool(() => {
        const [input, runner] = args;
        const asked = listOf(runner?.messages).findLast(({ role }) => role === "assistant");
        // The runner does not say which of the model's calls this is.
        const open = listOf(asked?.tool_calls)
          .filter((call) => call.function?.name === name && !answered.has(call));
        const parsed = parseArguments(input);
        const call = open.find((call) =>
          isDeepStrictEqual(parseArguments(call.function.arguments), parsed)
        ) ?? open[0];
        if (call) answered.add(call);
        return { name, callId: call?.id, args: parsed };
      }, () => Reflect.apply(run, self, args)),
  });
  return tool.$callback
    ? withField(tool, "$callback", traced)
    : withField(tool, "function", withField(tool.function, "function", traced));
}

function withField(original: object, name: string, value: unknown): Fields {
  const fields = Object.getOwnPropertyDescriptors(original);
  const field = { enumerable: fields[name]?.enumerable, value };
  return Object.create(Object.getPrototypeOf(original), { ...fields, [name]: field });
}

/** Traces `client.beta.messages.toolRunner()`, whose loop starts when it is iterated or awaited. */
export function traceToolRunner(messages: object, openScope: () => Scope | undefined): void {
  replaceMethod(messages, "toolRunner", (toolRunner, args) => {
    const runner = toolRunner(...args) as Fields;
    const traceTools = (): void =>
      guarded("trace a tool", () => listOf(runner.params?.tools).forEach(traceRunnableTool));
    let span: LoopSpan | undefined;
    replaceMethod(runner, Symbol.asyncIterator, (iterate) => {
      const iterator = traceCall(() => {
        const scope = openScope();
        return span = scope && new LoopSpan(scope, "toolRunner");
      }, iterate) as object;
      // Tools can be added between two turns.
      replaceMethod(iterator, "next", (next, args) => (traceTools(), next(...args)));
      return iterator;
    });
    // The caller may run a turn's tools from the body of its own loop.
    replaceMethod(
      runner,
      "generateToolResponse",
      (generate, args) => context.with(span?.context ?? context.active(), () => generate(...args)),
    );
    return runner;
  });
}

/** Patches the tool in place, because the runner recognises its tools by identity. */
function traceRunnableTool(tool: Fields): void {
  patch<Fields>(nearestOwnerOf(tool, "run"), "run", (self, args, original) =>
    callTool(
      () => ({ name: self.name, callId: Object(args[1]).toolUse?.id, args: args[0] }),
      () => original.apply(self, args),
    ));
}

function callTool(describe: () => ToolStart, call: () => unknown): unknown {
  return traceCall(() => {
    const scope = activeScope();
    return scope && new ToolSpan(scope, describe());
  }, call);
}
