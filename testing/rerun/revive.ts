// Rebuilds errors, messages and other objects from the JSON that was recorded for them.
import { jsonAt } from "../../model/conventions/values.ts";
import type { CallRecord } from "../../model/rerun/recording/call_record.ts";
import { statusOf } from "../../model/rerun/recording/results.ts";
import { asArray, isRecord } from "../../model/text/json.ts";
import { ATTR } from "../../tracing/attributes.ts";
import type { Fields } from "../../tracing/fields.ts";
import { END } from "../../tracing/values/langchain_shapes.ts";
import { type TypedPath, withTypes } from "../../tracing/values/result_types.ts";
import { langChain } from "./imports.ts";
import type { RerunOptions } from "./options.ts";

const MESSAGE_CLASSES: Record<string, string> = {
  human: "HumanMessage",
  ai: "AIMessage",
  system: "SystemMessage",
  tool: "ToolMessage",
};

/** The error that a recorded call failed with. */
export function revivedError(record: CallRecord, classes: RerunOptions["errors"] = []): Error {
  const { type, message, stack } = record.error ??
    { type: "AbortError", message: "The recorded call was stopped", stack: null };
  // A class that sets no name calls itself "Error", and only the stack shows that.
  const name = stack?.startsWith(`Error: ${message.slice(0, 20)}`) ? "Error" : type ?? "Error";
  // A span's message is trimmed, and the stack has it whole.
  const said = stack?.startsWith(`${name}: `) && stack.slice(name.length + 2).split(/\n {4}at /)[0];
  const error = new Error(said && said.trim() === message ? said : message);
  const builtIn = Reflect.get(globalThis, type ?? "");
  const isBuiltIn = builtIn === Error || Object.getPrototypeOf(builtIn ?? {}) === Error;
  const Class = classes.find(({ name }) => name === type) ??
    (isBuiltIn && builtIn !== globalThis.DOMException ? builtIn : errorClass(type ?? name));
  Object.setPrototypeOf(error, Class.prototype);
  Object.defineProperty(error, "name", { value: name, configurable: true, writable: true });
  const status = record.kind === "model" ? statusOf(record) : undefined;
  return Object.assign(error, status && { status });
}

function errorClass(name: string): ErrorConstructor {
  return Object.defineProperty(class extends Error {}, "name", { value: name }) as ErrorConstructor;
}

/** A recorded result with its dates, maps, sets, URLs and big integers restored. */
export function withRecordedTypes({ call }: CallRecord, result: unknown): unknown {
  return withTypes(result, asArray(jsonAt(call.span.attributes, ATTR.resultTypes)) as TypedPath[]);
}

/** A value in which LangChain's messages are objects of their classes again. */
export async function withMessages(value: unknown): Promise<unknown> {
  let classes: Fields | undefined;
  let hasMessages = false;
  function revive(value: unknown): unknown {
    if (Array.isArray(value)) return value.map(revive);
    if (!isRecord(value)) return value;
    const name = "id" in value && "content" in value && MESSAGE_CLASSES[value.type as string];
    if (typeof name !== "string") {
      return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, revive(item)]));
    }
    hasMessages = true;
    return classes ? new classes[name](messageFields(value)) : value;
  }
  revive(value);
  // A program without LangChain may have messages of this shape too.
  if (hasMessages) classes = await langChain("core/messages").catch(() => undefined);
  return classes ? revive(value) : value;
}

function messageFields({ id, content, name, tool_call_id, status, tool_calls }: Fields): Fields {
  return {
    id: id ?? undefined,
    content: content ?? "",
    name: name ?? undefined,
    ...tool_call_id && { tool_call_id, status },
    ...tool_calls && {
      tool_calls: tool_calls.map(({ id, name, arguments: args }: Fields) => ({ id, name, args })),
    },
  };
}

/** The `Command` that a tool gave. */
export async function revivedCommand(recorded: Fields, isForParent: boolean): Promise<unknown> {
  const { Command, Send } = await langChain("langgraph");
  const { update, goto } = await withMessages(recorded) as Fields;
  return new Command({
    update: update ?? undefined,
    goto: [goto ?? []].flat().map((target) =>
      target === "END"
        ? END
        : target.node
        ? new Send(target.node.name, target.payload)
        : target.name
    ),
    graph: isForParent ? Command.PARENT : undefined,
  });
}
