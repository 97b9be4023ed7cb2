// Made-up traffic in the shapes of NOOA's journal exporter.
import { createHash } from "node:crypto";
import { type JsonSpan, toAttributes, toRequest } from "./traffic.ts";

export interface NooaRequest {
  path: string;
  session?: string;
  body: unknown;
}

export interface NooaRun {
  session: string;
  /**
   * The trace's number. Its root span has the id `trace * 2 ** 16`, and each turn's span the next
   * one.
   */
  trace: number;
  system: string;
  /** What the user says, and what the model answers. */
  turns: [string, string][];
  resource?: Record<string, string>;
}

export function blockOf(content: string): { hash: string; content: string } {
  return { hash: `sha256:${createHash("sha256").update(content).digest("hex")}`, content };
}

/** Returns the span of a run's nth model call, or its root span if `nth` is 0. */
export function nooaSpan(
  session: string,
  trace: number,
  nth: number,
  values: Parameters<typeof toAttributes>[0] = {},
): JsonSpan {
  const id = (at: number): string => (trace * 2 ** 16 + at).toString(16).padStart(16, "0");
  const time = (at: number): string => `${1_790_000_000_000 + trace * 2 ** 16 + at}000000`;
  const own = nth === 0 ? { "openinference.span.kind": "AGENT" } : {
    "openinference.span.kind": "LLM",
    "llm.model_name": "gpt-5-mini",
    "llm.token_count.prompt": 100,
    "llm.token_count.completion": 10,
  };
  return {
    traceId: trace.toString(16).padStart(32, "0"),
    spanId: id(nth),
    ...nth > 0 && { parentSpanId: id(0) },
    name: nth === 0 ? "method.answer" : "acompletion",
    kind: 1,
    startTimeUnixNano: time(nth),
    endTimeUnixNano: time(nth || 2 ** 15),
    attributes: toAttributes({ "session.id": session, ...own as object, ...values }),
    status: { code: 1 },
  };
}

/**
 * Returns a run's requests: for each turn its new blocks and its call, and at the end all the
 * spans.
 */
export function nooaRequests({ session, trace, system, turns, resource }: NooaRun): NooaRequest[] {
  const requests: NooaRequest[] = [];
  const history: object[] = [];
  const spans = turns.map(([question, answer], turn) => {
    const said = [["user", question], ["assistant", answer]];
    if (turn === 0) said.unshift(["system", system]);
    const blocks = said.map(([, text]) => blockOf(text));
    said.forEach(([role], at) => history.push({ role, parts: [{ block_hash: blocks[at].hash }] }));
    const span = nooaSpan(session, trace, turn + 1);
    const call = {
      call_id: `call-${span.spanId}`,
      session_id: session,
      span_id: span.spanId,
      ts_start: turn,
      input_skeleton: history.slice(0, -1),
      output_messages: history.slice(-1),
      tokens: { prompt: 100, completion: 10 },
    };
    requests.push({ path: "/v1/journal/blocks", session, body: blocks });
    requests.push({ path: "/v1/journal/calls", session, body: call });
    return span;
  });
  const body = toRequest([...spans, nooaSpan(session, trace, 0)], resource);
  return [...requests, { path: "/v1/traces", body }];
}

export function postNooa(url: string, { path, session, body }: NooaRequest): Promise<Response> {
  return fetch(url + path, {
    method: "POST",
    headers: { "content-type": "application/json", ...session && { "x-session-id": session } },
    body: typeof body === "string" ? body : JSON.stringify(body),
  });
}

/** Sends the requests in their order, this many at a time, and expects each to be accepted. */
export async function sendNooa(url: string, requests: NooaRequest[], atOnce = 1): Promise<void> {
  const queue = requests.values();
  await Promise.all(Array.from({ length: atOnce }, async () => {
    for (const request of queue) {
      const response = await postNooa(url, request);
      const text = await response.text();
      if (!response.ok) throw new Error(`${request.path} answered ${response.status}: ${text}`);
    }
  }));
}
