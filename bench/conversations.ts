// The main load: many conversations under way at once, whose spans arrive in pieces as they end.
import { type Dialect, DIALECTS, type RunWriter, type SpanContent } from "./dialects.ts";
import { Prose } from "./prose.ts";
import { type JsonSpan, toAttributes, toRequest } from "./traffic.ts";

const INSTANCES = 8;
const TOOLS = ["search_orders", "run_sql", "read_policy", "get_customer", "check_stock"];
const EPOCH_MS = 1_790_000_000_000;

/** A span, and when it ends. */
type EndedSpan = [endMs: number, span: JsonSpan];

export interface ConversationOptions {
  /** How many are under way at once. */
  conversations?: number;
  /** The turns of a run. By default 1 to 60, mostly few. */
  turns?: () => number;
  /** The runs of a thread. By default 1 to 6. */
  runs?: () => number;
  /** The size of every tool result. By default 0.2 to 9 KB, mostly small. */
  resultBytes?: number;
}

/** Each second, each instance sends the spans that have ended since the last. */
export class Conversations {
  readonly prose: Prose;
  /** A word to put into the next tool result only. */
  rareWord: string | undefined;
  readonly #system: string;
  readonly #tools: object[];
  readonly #threads: { spans: Generator<EndedSpan, number>; next: EndedSpan }[];
  #requests = 0;

  constructor(
    seed: number,
    private readonly dialect: Dialect,
    private readonly options: ConversationOptions = {},
  ) {
    const prose = this.prose = new Prose(seed);
    this.#system = this.#text(6000);
    this.#tools = TOOLS.map((name) => ({
      type: "function",
      name,
      description: this.#text(450),
      parameters: {
        type: "object",
        properties: { query: { type: "string" } },
        required: ["query"],
      },
    }));
    this.#threads = Array.from(
      { length: options.conversations ?? 200 },
      () => this.#begin(prose.int(0, 8000)),
    );
  }

  /** The spans of the next request, which has at least one, and the request as OTLP/JSON. */
  next(): { spans: JsonSpan[]; request: object } {
    for (;;) {
      const instance = this.#requests % INSTANCES;
      const nowMs = 1000 * Math.floor(this.#requests++ / INSTANCES + 1);
      const ended: EndedSpan[] = [];
      for (let at = instance; at < this.#threads.length; at += INSTANCES) {
        while (this.#threads[at].next[0] <= nowMs) {
          const thread = this.#threads[at];
          ended.push(thread.next);
          const { done, value } = thread.spans.next();
          if (done) this.#threads[at] = this.#begin(value);
          else thread.next = value;
        }
      }
      if (ended.length === 0) continue;
      const spans = ended.sort(([a], [b]) => a - b).map(([, span]) => span);
      const resource = {
        "service.instance.id": `support-${instance}`,
        "telemetry.sdk.language": "python",
      };
      return { spans, request: toRequest(spans, resource) };
    }
  }

  /** The spans of one whole thread, in the order in which they end. */
  thread(): JsonSpan[] {
    return Array.from(this.#thread(0), ([, span]) => span);
  }

  #begin(startMs: number): { spans: Generator<EndedSpan, number>; next: EndedSpan } {
    const spans = this.#thread(startMs);
    return { spans, next: spans.next().value as EndedSpan };
  }

  /** Yields a thread's spans, and returns the time at which the thread ends. */
  *#thread(nowMs: number): Generator<EndedSpan, number> {
    const { prose, options } = this;
    const writer = DIALECTS[this.dialect](`th-${prose.hex(8)}`, this.#system, this.#tools, prose);
    for (let runs = options.runs?.() ?? prose.int(1, 6); runs > 0; runs--) {
      const turns = options.turns?.() ?? Math.round(60 ** prose.random() ** 3.2);
      nowMs = (yield* this.#run(writer, turns, nowMs)) + prose.int(2000, 8000);
    }
    return nowMs;
  }

  *#run(writer: RunWriter, turns: number, startMs: number): Generator<EndedSpan, number> {
    const { prose } = this;
    const [traceId, rootId] = [prose.hex(16), prose.hex(8)];
    const time = (ms: number): string =>
      String(BigInt(EPOCH_MS + ms) * 1_000_000n + BigInt(prose.int(0, 999_999)));
    const span = (
      spanId: string,
      parentSpanId: string | undefined,
      from: number,
      to: number,
      [name, values]: SpanContent,
    ): EndedSpan => [
      to,
      {
        traceId,
        spanId,
        parentSpanId,
        name,
        kind: 1,
        startTimeUnixNano: time(from),
        endTimeUnixNano: time(to),
        attributes: toAttributes(values),
        status: {},
      },
    ];
    writer.ask(prose.text(prose.int(8, 30)));
    let nowMs = startMs + 2;
    for (let turn = 1; turn <= turns; turn++) {
      const call = turn < turns
        ? {
          id: `call_${prose.hex(12)}`,
          name: prose.pick(TOOLS),
          arguments: { query: prose.text(6) },
        }
        : undefined;
      const steps = [writer.answer(prose.text(call ? prose.int(5, 25) : prose.int(60, 165)), call)];
      if (call) steps.push(writer.result(call, this.#result()));
      for (const [index, [inner, node]] of steps.entries()) {
        const [innerId, nodeId] = [prose.hex(8), node ? prose.hex(8) : rootId];
        const endMs = nowMs + (index === 0 ? prose.int(2000, 9000) : prose.int(200, 2000));
        for (let requests = index === 0 ? 0 : prose.int(0, 2); requests > 0; requests--) {
          const url = `https://orders.example.com/v2/orders/${prose.int(1, 1e6)}`;
          const values = {
            "http.request.method": "GET",
            "url.full": url,
            "http.response.status_code": 200,
          };
          yield span(prose.hex(8), innerId, nowMs + 10, endMs - 10 * requests, ["GET", values]);
        }
        yield span(innerId, nodeId, nowMs + 2, endMs, inner);
        if (node) yield span(nodeId, rootId, nowMs, endMs + 2, node);
        nowMs = endMs + 4;
      }
    }
    yield span(rootId, undefined, startMs, nowMs, writer.end());
    return nowMs;
  }

  #result(): string {
    const text = this.#text(this.options.resultBytes ?? 200 * 45 ** this.prose.random());
    const word = this.rareWord;
    this.rareWord = undefined;
    return word ? `${text} ${word} ${this.prose.text(5)}` : text;
  }

  #text(bytes: number): string {
    return this.prose.text(Math.round(bytes / 6.15));
  }
}
