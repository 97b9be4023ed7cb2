// Seeded OTLP traffic, as OTLP/JSON objects.
import { Prose } from "./prose.ts";

export interface JsonSpan {
  traceId: string;
  spanId: string;
  parentSpanId?: string;
  name: string;
  kind: number;
  startTimeUnixNano: string;
  endTimeUnixNano: string;
  attributes: object[];
  status: { code?: number; message?: string };
}

export type Values = Record<string, string | number | boolean | object>;

export const DIAGRAM = `graph TD
  START([START])
  think["think"]
  START START-think@--> think
  act["act"]
  act act-think@--> think
  think think-act@-->|"True"| act
  think think-END@-->|"False"| END([END])`;
const TOOLS = ["search_orders", "run_sql", "read_policy", "get_customer", "check_stock"];
const MODEL = "gpt-5-mini";

/** Objects become JSON text, as the library records them. */
export function toAttributes(values: Values): object[] {
  return Object.entries(values).map(([key, value]) => ({
    key,
    value: typeof value === "number"
      ? { intValue: String(value) }
      : typeof value === "boolean"
      ? { boolValue: value }
      : { stringValue: typeof value === "string" ? value : JSON.stringify(value) },
  }));
}

export function toRequest(spans: JsonSpan[], resource: Values = {}): object {
  const attributes = toAttributes({ "service.name": "support", ...resource });
  const scopeSpans = [{ scope: { name: "nodeartifact" }, spans }];
  return { resourceSpans: [{ resource: { attributes }, scopeSpans }] };
}

export class Traffic {
  readonly prose: Prose;
  #now = 1_790_000_000_000_000_000n;

  constructor(seed: number) {
    this.prose = new Prose(seed);
  }

  /** The next `count` spans or a few more, in whole traces. */
  spans(count: number, trace: () => JsonSpan[] = () => this.agentRun()): JsonSpan[] {
    const spans: JsonSpan[] = [];
    while (spans.length < count) for (const span of trace()) spans.push(span);
    return spans;
  }

  /** A think/act run of 7 to 19 spans of about 2.5 KB, children first. */
  agentRun(question: string = this.prose.text(this.prose.int(8, 30))): JsonSpan[] {
    const { prose } = this;
    const spans: JsonSpan[] = [];
    const graph = { "nodestep.graph.name": "agent", "nodestep.thread_id": `th-${prose.hex(4)}` };
    const messages: object[] = [{ id: prose.hex(16), content: question, type: "human" }];
    const chat: object[] = [{ role: "user", parts: [{ type: "text", content: question }] }];
    const input = JSON.stringify({ messages });
    const run = this.#begin(spans, prose.hex(16));
    let step = 0;

    const node = (name: string, work: (parent: string) => object): void => {
      const { spanId, end } = this.#begin(spans, run.traceId, run.spanId);
      const message = work(spanId);
      end(`nodestep.node ${name}`, {
        ...graph,
        "nodestep.node.name": name,
        "nodestep.node.mermaid_id": name,
        "nodestep.step": step++,
        "nodestep.task_id": name,
        "nodestep.state.before": { messages },
        "nodestep.update": { messages: [{ id: null, ...message }] },
      });
      messages.push({ id: prose.hex(16), ...message });
    };

    for (let rounds = prose.int(1, 4); rounds >= 0; rounds--) {
      const content = prose.text(rounds === 0 ? prose.int(60, 165) : prose.int(5, 25));
      const call = {
        id: `call_${prose.hex(6)}`,
        name: prose.pick(TOOLS),
        arguments: { query: prose.text(6) },
      };
      const calls = rounds === 0 ? [] : [call];
      node("think", (parent) => {
        const parts = [
          { type: "text", content },
          ...calls.map((call) => ({ type: "tool_call", ...call })),
        ];
        this.#begin(spans, run.traceId, parent).end(`chat ${MODEL}`, {
          "gen_ai.operation.name": "chat",
          "gen_ai.provider.name": "openai",
          "gen_ai.request.model": MODEL,
          "gen_ai.response.model": MODEL,
          "gen_ai.usage.input_tokens": prose.int(100, 4000),
          "gen_ai.usage.output_tokens": prose.int(10, 400),
          "gen_ai.input.messages": chat,
          "gen_ai.output.messages": [{ role: "assistant", parts }],
        });
        chat.push({ role: "assistant", parts });
        return { content, type: "ai", tool_calls: calls };
      });
      if (rounds === 0) break;
      node("act", (parent) => {
        const result = prose.text(prose.int(60, 165));
        this.#begin(spans, run.traceId, parent).end(`execute_tool ${call.name}`, {
          "gen_ai.operation.name": "execute_tool",
          "gen_ai.tool.name": call.name,
          "gen_ai.tool.call.id": call.id,
          "gen_ai.tool.call.arguments": call.arguments,
          "gen_ai.tool.call.result": { result },
        });
        chat.push({
          role: "tool",
          parts: [{ type: "tool_call_response", id: call.id, response: result }],
        });
        return { content: result, type: "tool", name: call.name, tool_call_id: call.id };
      });
    }
    run.end("nodestep.graph agent", {
      ...graph,
      "nodestep.branch_id": "main",
      "nodestep.resuming": false,
      "nodestep.graph.mermaid": DIAGRAM,
      "nodestep.input": input,
      "nodestep.state.before": input,
      "nodestep.state.after": { messages },
      "nodestep.status": prose.random() < 0.03 ? "failed" : "completed",
    });
    return spans;
  }

  /** An agent's run with one model call and one tool call: three spans of about 400 bytes. */
  briefRun(question: string = this.prose.text(this.prose.int(8, 30))): JsonSpan[] {
    const { prose } = this;
    const spans: JsonSpan[] = [];
    const { traceId, spanId, end } = this.#begin(spans, prose.hex(16));
    const asked = [{ role: "user", parts: [{ type: "text", content: question }] }];
    this.#begin(spans, traceId, spanId).end(`chat ${MODEL}`, {
      "gen_ai.operation.name": "chat",
      "gen_ai.request.model": MODEL,
      "gen_ai.usage.input_tokens": prose.int(100, 4000),
      "gen_ai.usage.output_tokens": prose.int(10, 400),
      "gen_ai.input.messages": asked,
    });
    const tool = prose.pick(TOOLS);
    this.#begin(spans, traceId, spanId).end(`execute_tool ${tool}`, {
      "gen_ai.operation.name": "execute_tool",
      "gen_ai.tool.name": tool,
      "gen_ai.tool.call.result": prose.text(20),
    });
    end("invoke_agent support", {
      "gen_ai.operation.name": "invoke_agent",
      "gen_ai.conversation.id": `th-${prose.hex(8)}`,
      "gen_ai.input.messages": asked,
    });
    if (prose.random() < 0.03) {
      spans[2].status = { code: 2, message: `No order ${prose.int(1, 1e6)}` };
    }
    return spans;
  }

  /** A web request with two queries: three spans of about 200 bytes. */
  httpTrace(): JsonSpan[] {
    const spans: JsonSpan[] = [];
    const { traceId, spanId, end } = this.#begin(spans, this.prose.hex(16));
    for (const table of ["orders", "customers"]) {
      this.#begin(spans, traceId, spanId).end(`SELECT ${table}`, {
        "db.system.name": "postgresql",
        "db.query.text": `SELECT * FROM ${table} WHERE id = $1`,
      });
    }
    end("GET /orders/:id", {
      "http.request.method": "GET",
      "url.path": `/orders/${this.prose.int(1, 1e6)}`,
      "http.response.status_code": 200,
    });
    return spans;
  }

  /** One model call with a prompt of about 100 KB. */
  longPrompt(): JsonSpan[] {
    const spans: JsonSpan[] = [];
    const parts = [{ type: "text", content: this.prose.text(16_000) }];
    this.#begin(spans, this.prose.hex(16)).end(`chat ${MODEL}`, {
      "gen_ai.operation.name": "chat",
      "gen_ai.request.model": MODEL,
      "gen_ai.usage.input_tokens": 25_000,
      "gen_ai.input.messages": [{ role: "user", parts }],
    });
    return spans;
  }

  #begin(spans: JsonSpan[], traceId: string, parentSpanId?: string): {
    traceId: string;
    spanId: string;
    end(name: string, values: Values): void;
  } {
    const spanId = this.prose.hex(8);
    const startTimeUnixNano = this.#tick();
    const end = (name: string, values: Values): void => {
      const times = { startTimeUnixNano, endTimeUnixNano: this.#tick() };
      const attributes = toAttributes(values);
      spans.push({
        traceId,
        spanId,
        parentSpanId,
        name,
        kind: 1,
        ...times,
        attributes,
        status: {},
      });
    };
    return { traceId, spanId, end };
  }

  #tick(): string {
    return String(this.#now += BigInt(this.prose.int(1e5, 3e8)));
  }
}
