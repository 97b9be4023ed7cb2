// One conversation in the attributes of three kinds of sender. Every model call repeats the history.
import type { Prose } from "./prose.ts";
import { DIAGRAM, type Values } from "./traffic.ts";

const MODEL = "gpt-5-mini";

export type SpanContent = [name: string, values: Values];

interface ToolCall {
  id: string;
  name: string;
  arguments: object;
}

/**
 * Writes the spans of one thread's runs. Each step gives a call's span, and in a graph also the
 * node's span around it.
 */
export interface RunWriter {
  ask(question: string): void;
  answer(text: string, call: ToolCall | undefined): [call: SpanContent, node?: SpanContent];
  result(call: ToolCall, result: string): [call: SpanContent, node?: SpanContent];
  end(): SpanContent;
}

type NewWriter = (thread: string, system: string, tools: object[], prose: Prose) => RunWriter;

const textMessage = (role: string, content: string): object => ({
  role,
  parts: [{ type: "text", content }],
});

const genAi: NewWriter = (thread, system, tools, prose) => {
  const history: object[] = [];
  let asked = 0;
  return {
    ask: (question) => asked = history.push(textMessage("user", question)) - 1,
    answer(content, call) {
      const input = JSON.stringify(history);
      const parts = [{ type: "text", content }, ...call ? [{ type: "tool_call", ...call }] : []];
      history.push({ role: "assistant", parts });
      return [[`chat ${MODEL}`, {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": "openai",
        "gen_ai.conversation.id": thread,
        "gen_ai.request.model": MODEL,
        "gen_ai.response.id": `chatcmpl-${prose.hex(12)}`,
        "gen_ai.usage.input_tokens": 2200 + (input.length >> 2),
        "gen_ai.usage.output_tokens": content.length >> 2,
        "gen_ai.system_instructions": [{ type: "text", content: system }],
        "gen_ai.tool.definitions": tools,
        "gen_ai.input.messages": input,
        "gen_ai.output.messages": [{
          role: "assistant",
          parts,
          finish_reason: call ? "tool_call" : "stop",
        }],
      }]];
    },
    result({ id, name, arguments: given }, response) {
      history.push({ role: "tool", parts: [{ type: "tool_call_response", id, response }] });
      return [[`execute_tool ${name}`, {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": name,
        "gen_ai.tool.call.id": id,
        "gen_ai.tool.call.arguments": given,
        "gen_ai.tool.call.result": response,
      }]];
    },
    end: () => ["invoke_agent support", {
      "gen_ai.operation.name": "invoke_agent",
      "gen_ai.agent.name": "support",
      "gen_ai.conversation.id": thread,
      "gen_ai.input.messages": [history[asked]],
      "gen_ai.output.messages": [history.at(-1)!],
    }],
  };
};

interface ChatMessage {
  role: string;
  content: string;
  tool_call_id?: string;
  tool_calls?: { id: string; type: string; function: { name: string; arguments: string } }[];
}

function flatten(prefix: string, messages: readonly ChatMessage[]): Values {
  const values: Values = {};
  messages.forEach(({ role, content, tool_call_id, tool_calls = [] }, index) => {
    const start = `${prefix}.${index}.message`;
    values[`${start}.role`] = role;
    values[`${start}.content`] = content;
    if (tool_call_id) values[`${start}.tool_call_id`] = tool_call_id;
    for (const { id, function: called } of tool_calls) {
      values[`${start}.tool_calls.0.tool_call.id`] = id;
      values[`${start}.tool_calls.0.tool_call.function.name`] = called.name;
      values[`${start}.tool_calls.0.tool_call.function.arguments`] = called.arguments;
    }
  });
  return values;
}

const openInference: NewWriter = (thread, system, tools) => {
  const history: ChatMessage[] = [{ role: "system", content: system }];
  const kind = (name: string): Values => ({
    "openinference.span.kind": name,
    "session.id": thread,
  });
  let asked = "";
  return {
    ask: (question) => history.push({ role: "user", content: asked = question }),
    answer(content, call) {
      const called = call && { name: call.name, arguments: JSON.stringify(call.arguments) };
      const message = {
        role: "assistant",
        content,
        tool_calls: called && [{ id: call.id, type: "function", function: called }],
      };
      const request = JSON.stringify({ model: MODEL, messages: history, tools });
      const values = {
        ...kind("LLM"),
        "llm.model_name": MODEL,
        "llm.system": "openai",
        "input.value": request,
        "input.mime_type": "application/json",
        ...Object.fromEntries(
          tools.map((tool, index) => [`llm.tools.${index}.tool.json_schema`, tool]),
        ),
        ...flatten("llm.input_messages", history),
        "output.value": { model: MODEL, choices: [{ message }] },
        ...flatten("llm.output_messages", [message]),
        "llm.token_count.prompt": request.length >> 2,
        "llm.token_count.completion": content.length >> 2,
      };
      history.push(message);
      return [["ChatCompletion", values]];
    },
    result({ id, name, arguments: given }, content) {
      history.push({ role: "tool", content, tool_call_id: id });
      return [[name, {
        ...kind("TOOL"),
        "tool.name": name,
        "input.value": given,
        "output.value": content,
      }]];
    },
    end: () => ["support", {
      ...kind("AGENT"),
      "input.value": asked,
      "output.value": history.at(-1)!.content,
    }],
  };
};

const graph: NewWriter = (thread, system, tools, prose) => {
  const calls = genAi(thread, system, tools, prose);
  const messages: object[] = [];
  const names = { "nodestep.graph.name": "agent", "nodestep.thread_id": thread };
  let [input, before, step] = ["", "", 0];
  const node = (name: string, message: object): SpanContent => {
    const values = {
      ...names,
      "nodestep.node.name": name,
      "nodestep.node.mermaid_id": name,
      "nodestep.step": step++,
      "nodestep.task_id": name,
      "nodestep.state.before": JSON.stringify({ messages }),
      "nodestep.update": { messages: [{ id: null, ...message }] },
    };
    messages.push({ id: prose.hex(16), ...message });
    return [`nodestep.node ${name}`, values];
  };
  return {
    ask(content) {
      calls.ask(content);
      messages.push({ id: prose.hex(16), content, type: "human" });
      [input, before, step] = [
        JSON.stringify({ messages: messages.slice(-1) }),
        JSON.stringify({ messages }),
        0,
      ];
    },
    answer: (content, call) => [
      calls.answer(content, call)[0],
      node("think", { content, type: "ai", tool_calls: call ? [call] : [] }),
    ],
    result: (call, content) => [
      calls.result(call, content)[0],
      node("act", { content, type: "tool", name: call.name, tool_call_id: call.id }),
    ],
    end: () => ["nodestep.graph agent", {
      ...names,
      "nodestep.branch_id": "main",
      "nodestep.resuming": false,
      "nodestep.graph.mermaid": DIAGRAM,
      "nodestep.input": input,
      "nodestep.state.before": before,
      "nodestep.state.after": { messages },
      "nodestep.status": "completed",
    }],
  };
};

export const DIALECTS = { GenAI: genAi, OpenInference: openInference, graph } satisfies Record<
  string,
  NewWriter
>;
export type Dialect = keyof typeof DIALECTS;
export const ALL_DIALECTS = Object.keys(DIALECTS) as Dialect[];
