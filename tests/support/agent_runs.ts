import type { JsonSpan } from "../../bench/traffic.ts";
import { jsonSpan } from "./spans.ts";

export interface ToolUse {
  name: string;
  args?: unknown;
  result?: unknown;
  error?: string;
}

export interface RunScript {
  question?: string;
  system?: string;
  model?: string;
  /** The tools that the model asks for in each turn. */
  turns?: ToolUse[][];
  answer?: string;
  /** Whether the tools of a turn run in reverse order. */
  reversed?: boolean;
  /** How many messages a prompt or state records at most. */
  history?: number;
}

/**
 * The OTLP/JSON spans of a graph run that thinks and acts in turn. As in real runs, the times and
 * the ids of messages and calls differ from one run to the next.
 */
export function agentRun(trace: number, script: RunScript = {}): JsonSpan[] {
  const { question = "Where is my order?", system = "You are a support agent." } = script;
  const { model = "gpt-4o-mini", turns = [], answer = "It has shipped.", history = 40 } = script;
  const spans: JsonSpan[] = [];
  const begin = trace * 3_600_000;
  let [clock, count, step] = [begin, 1, 0];
  const withId = (fields: object) => ({ id: crypto.randomUUID(), ...fields });
  const messages = [withId({ role: "user", content: question })];
  const input = { messages: [...messages] };

  function add(
    id: number,
    parent: number,
    name: string,
    start: number,
    values: object,
    error = "",
  ) {
    spans.push(jsonSpan(trace, trace * 0x100000 + id, {
      parent: parent && trace * 0x100000 + parent,
      name,
      start,
      endTimeUnixNano: jsonSpan(trace, id, { start: clock }).startTimeUnixNano,
      values: values as never,
      ...error && { status: { code: 2, message: error } },
    }));
  }
  function node(name: string, work: (id: number) => object[]) {
    const [id, start, before] = [++count, clock += 2, { messages: messages.slice(-history) }];
    const added = work(id).map(withId);
    messages.push(...added);
    add(id, 1, `nodestep.node ${name}`, start, {
      "nodestep.node.name": name,
      "nodestep.step": step++,
      "nodestep.state.before": before,
      "nodestep.update": { messages: added },
    });
  }
  function think(reply: object) {
    node("think", (id) => {
      const prompt = [{ role: "system", content: system }, ...messages.slice(-history)];
      const start = clock;
      clock += 400 + JSON.stringify(reply).length + trace % 7 * 30;
      add(++count, id, `chat ${model}`, start, {
        "gen_ai.operation.name": "chat",
        "gen_ai.request.model": model,
        "gen_ai.usage.input_tokens": 50 * prompt.length,
        "gen_ai.usage.output_tokens": 20,
        "gen_ai.input.messages": prompt,
        "gen_ai.output.messages": [reply],
      });
      return [reply];
    });
  }

  for (const uses of turns) {
    const calls = uses.map((use) => ({ ...use, id: `call_${crypto.randomUUID().slice(-12)}0` }));
    const asked = calls.map(({ id, name, args = {} }) => ({ id, name, arguments: args }));
    think({ role: "assistant", content: "", tool_calls: asked });
    node("act", (parent) => {
      const inOrder = script.reversed ? calls.toReversed() : calls;
      for (const { id, name, args = {}, result = "ok", error } of inOrder) {
        const start = clock;
        clock += 80;
        add(++count, parent, `execute_tool ${name}`, start, {
          "gen_ai.operation.name": "execute_tool",
          "gen_ai.tool.name": name,
          "gen_ai.tool.call.id": id,
          "gen_ai.tool.call.arguments": args,
          ...!error && { "gen_ai.tool.call.result": result },
        }, error);
      }
      return calls.map(({ id, result = "ok", error }) => ({
        role: "tool",
        tool_call_id: id,
        content: error ?? (typeof result === "string" ? result : JSON.stringify(result)),
      }));
    });
  }
  think({ role: "assistant", content: answer });
  add(1, 0, "nodestep.graph agent", begin, {
    "nodestep.graph.name": "agent",
    "nodestep.graph.mermaid": "graph TD\n  think --> act\n  act --> think",
    "nodestep.status": "completed",
    "nodestep.run_id": crypto.randomUUID(),
    "nodestep.input": input,
    "nodestep.state.after": { messages: messages.slice(-history) },
  });
  return spans;
}

/** `count` turns, in each of which the model reads the next page. */
export function pages(
  count: number,
  result = (page: number): unknown => `Page ${page}`,
): ToolUse[][] {
  return Array.from(
    { length: count },
    (_, page) => [{ name: "read", args: { page }, result: result(page) }],
  );
}
