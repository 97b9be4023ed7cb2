// Two weeks of a help desk's traffic, made up for the demo. Release 2.4.0 came two and a half days
// ago with two faults: its index holds last year's refund policy, which earns thumbs down, and its
// parcel tracker is slow and times out.
import { Prose } from "../bench/prose.ts";
import { type JsonSpan, toAttributes, toRequest, type Values } from "../bench/traffic.ts";

const HOUR = 3_600_000, DAY = 24 * HOUR;
const GRAPH = "help_desk";
const DIAGRAM = `graph TD
  START([START]) --> triage["triage"]
  triage -.-> retrieve["retrieve"]
  triage -.-> hand_over["hand_over"]
  retrieve --> agent["agent"]
  agent -.-> tools["tools"]
  tools --> agent
  agent -.-> END([END])
  hand_over --> END`;
const PROMPTS = {
  triage: "Sort the customer's message into refund, parcel, order or complaint.",
  agent: "You work at the help desk of a lamp shop. Answer from the documents, in two sentences.",
};

export const STALE_SOURCE = "refund-policy-2024.md";

const TOPICS = {
  refund: {
    questions: ["Can I still return the lamp from order #?", "I want my money back for order #."],
    source: "refund-policy.md",
    tool: "lookup_order",
    answer: "Yes. You can return it within 60 days, and we refund the whole price.",
  },
  parcel: {
    questions: ["Where is the parcel of order #?", "Order # has not come. When will it?"],
    source: "delivery.md",
    tool: "track_parcel",
    answer: "It left our depot this morning, and should be with you tomorrow.",
  },
  order: {
    questions: ["Please send order # to my office.", "Can order # go to another address?"],
    source: "orders.md",
    tool: "change_address",
    answer: "That is done. The order goes to the new address.",
  },
};
const STALE_ANSWER = "I am sorry, but returns are possible only within 14 days.";

interface Vote {
  traceId: string;
  name: string;
  value: number;
  user: string;
}

/** OTLP/JSON requests and the customers' votes. The last run begins a little before `now`. */
export function helpDeskTraffic(now: number, seed = 1): { requests: object[]; votes: Vote[] } {
  const prose = new Prose(seed);
  const [requests, votes] = [[] as object[], [] as Vote[]];
  for (let day = 14; day > 0; day--) {
    const spans: JsonSpan[] = [];
    for (let attempt = 0; attempt < 180; attempt++) {
      const timeOfDay = prose.random();
      // Fewer customers write at night. The days count back from now, so the runs are always the same.
      if (prose.random() > 0.6 + 0.35 * Math.cos(2 * Math.PI * timeOfDay)) continue;
      const startMs = Math.floor(now - (day - timeOfDay) * DAY - HOUR / 6);
      const run = new HelpDeskRun(prose, day, startMs, day - timeOfDay < 2.5);
      spans.push(...run.spans);
      if (run.vote) votes.push(run.vote);
    }
    requests.push(toRequest(spans, { "service.name": "lamp-shop" }));
  }
  return { requests, votes };
}

class HelpDeskRun {
  readonly spans: JsonSpan[] = [];
  readonly vote: Vote | undefined;
  readonly #traceId: string;
  readonly #question: string;
  readonly #state: Record<string, unknown>;
  #step = 0;

  constructor(
    private readonly prose: Prose,
    day: number,
    private clockMs: number,
    private readonly isNewRelease: boolean,
  ) {
    const traceId = this.#traceId = prose.hex(16);
    const customer = Math.floor(200 * prose.random() ** 2);
    const user = `u-${1000 + customer}`;
    const topic = prose.random() < 0.06 ? null : prose.pick(["refund", "parcel", "order"] as const);
    const question = this.#question =
      (topic ? prose.pick(TOPICS[topic].questions) : "Order # came broken again!")
        .replace("#", String(prose.int(10_000, 99_999)));
    const input = { messages: [{ role: "user", content: question }] };
    const state = this.#state = { ...input };
    const isStale = isNewRelease && topic === "refund" && prose.random() < 0.7;
    const error = this.#span(`nodestep.graph ${GRAPH}`, undefined, (run) => {
      const error = this.#graph(run, topic, isStale);
      return [{
        "nodestep.graph.name": GRAPH,
        "nodestep.graph.mermaid": DIAGRAM,
        "nodestep.thread_id": `ticket-${customer}-${day}`,
        "nodestep.input": input,
        "nodestep.state.before": input,
        "nodestep.state.after": state,
        "nodestep.status": error ? "failed" : "completed",
        "user.id": user,
        "tag.tags": [prose.pick(["web", "web", "mobile"])],
        metadata: {
          plan: customer % 4 === 0 ? "pro" : "free",
          release: isNewRelease ? "2.4.0" : "2.3.1",
        },
      }, error];
    });
    if (error || prose.random() > 0.45) return;
    this.vote = {
      traceId,
      name: "thumbs",
      value: Number(prose.random() > (isStale ? 0.9 : 0.04)),
      user,
    };
  }

  /** This method and those below return the message of the error that they failed with, if any. */
  #graph(run: string, topic: keyof typeof TOPICS | null, isStale: boolean): string | undefined {
    const { prose } = this;
    const triage = (node: string): string | undefined =>
      this.#chat(node, "triage", topic ?? "complaint");
    const error = this.#node(run, "triage", { topic: topic ?? "complaint" }, triage);
    if (error) return error;
    if (!topic) {
      return this.#node(run, "hand_over", { answer: "A colleague will write to you today." });
    }
    const { source, tool, answer: right } = TOPICS[topic];
    const sources = [
      isStale ? STALE_SOURCE : source,
      prose.pick(["faq.md", "contact.md", "warranty.md"]),
    ];
    const answer = isStale ? STALE_ANSWER : right;
    const agent = (update: object, reply: string): string | undefined =>
      this.#node(run, "agent", update, (node) => this.#chat(node, "agent", reply));
    const useTool = (): string | undefined =>
      agent({ tool }, "Let me check.") ??
        this.#node(run, "tools", { isChecked: true }, (node) => this.#tool(node, tool));
    return this.#node(run, "retrieve", { sources }, (node) => this.#retrieve(node, sources)) ??
      (prose.random() < 0.8 ? useTool() : undefined) ?? agent({ answer }, answer);
  }

  #node(
    run: string,
    name: string,
    update: object,
    work?: (node: string) => string | undefined,
  ): string | undefined {
    return this.#span(`nodestep.node ${name}`, run, (node) => {
      const before = { ...this.#state };
      const error = work?.(node);
      if (!error) Object.assign(this.#state, update);
      return [{
        "nodestep.graph.name": GRAPH,
        "nodestep.node.name": name,
        "nodestep.node.mermaid_id": name,
        "nodestep.step": this.#step++,
        "nodestep.state.before": before,
        ...!error && { "nodestep.update": update },
      }, error];
    });
  }

  #chat(node: string, role: keyof typeof PROMPTS, reply: string): string | undefined {
    const { prose } = this;
    const model = role === "triage" ? "gpt-5-nano" : "gpt-5-mini";
    const said = (role: string, content: string): object => ({
      role,
      parts: [{ type: "text", content }],
    });
    return this.#span(`chat ${model}`, node, () => {
      this.#advanceClock(role === "triage" ? 350 : 900);
      const request = {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": "openai",
        "gen_ai.request.model": model,
        "gen_ai.input.messages": [said("system", PROMPTS[role]), said("user", this.#question)],
      };
      if (prose.random() < 0.004) {
        return [
          { ...request, "error.type": "429" },
          `429 Rate limit reached. Try again in ${prose.int(2, 20)}s.`,
        ];
      }
      return [{
        ...request,
        "gen_ai.usage.input_tokens": role === "triage" ? prose.int(80, 140) : prose.int(900, 2400),
        "gen_ai.usage.output_tokens": role === "triage" ? 3 : prose.int(30, 160),
        "gen_ai.output.messages": [said("assistant", reply)],
      }];
    });
  }

  #retrieve(node: string, sources: readonly string[]): string | undefined {
    return this.#span("retrieval help_articles", node, () => {
      this.#advanceClock(70);
      return [{
        "gen_ai.operation.name": "retrieval",
        "gen_ai.retrieval.query.text": this.#question,
        "gen_ai.retrieval.documents": sources.map((source, rank) => (
          { score: 0.9 - rank / 4, metadata: { source } }
        )),
      }];
    });
  }

  #tool(node: string, name: string): string | undefined {
    const order = /\d+/.exec(this.#question)![0];
    return this.#span(`execute_tool ${name}`, node, () => {
      const isSlow = this.isNewRelease && name === "track_parcel";
      const chance = this.prose.random();
      const error = isSlow && chance < 0.3
        ? `The carrier did not answer for parcel ${order} within 8000 ms`
        : chance > 0.985
        ? `No order ${order}`
        : undefined;
      if (isSlow && chance < 0.3) this.clockMs += 8000;
      else this.#advanceClock(isSlow ? 2200 : name === "track_parcel" ? 400 : 150);
      return [{
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": name,
        "gen_ai.tool.call.arguments": { order },
        ...!error && { "gen_ai.tool.call.result": { ok: true } },
      }, error];
    });
  }

  #advanceClock(usualMs: number): void {
    this.clockMs += Math.round(usualMs * 2 ** (this.prose.random() + this.prose.random() - 1));
  }

  #span(
    name: string,
    parentSpanId: string | undefined,
    work: (spanId: string) => [Values, error?: string],
  ): string | undefined {
    const [spanId, startMs] = [this.prose.hex(8), this.clockMs++];
    const [values, message] = work(spanId);
    this.spans.push({
      traceId: this.#traceId,
      spanId,
      parentSpanId,
      name,
      kind: 1,
      startTimeUnixNano: `${startMs}000000`,
      endTimeUnixNano: `${++this.clockMs}000000`,
      attributes: toAttributes(values),
      status: message ? { code: 2, message } : {},
    });
    return message;
  }
}

/** Sends the traffic to a server, and returns a hint of what to look for in it. */
export async function sendHelpDeskTraffic(url: string, token?: string): Promise<string> {
  const { requests, votes } = helpDeskTraffic(Date.now());
  const post = async (path: string, body: object): Promise<void> => {
    const response = await fetch(url + path, {
      method: "POST",
      headers: {
        "content-type": "application/json",
        ...token && { authorization: `Bearer ${token}` },
      },
      body: JSON.stringify(body),
    });
    const answer = await response.text();
    if (!response.ok) throw new Error(`${path} answered ${response.status}: ${answer}`);
  };
  for (const request of requests) await post("/v1/traces", request);
  await post("/v1/scores", votes);
  return "two weeks of a help desk's runs. Something went wrong this week: see Trends.";
}
