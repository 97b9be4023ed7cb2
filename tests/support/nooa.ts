import { blockOf, nooaRequests, nooaSpan } from "../../bench/journal_traffic.ts";
import { journalKeys } from "../../server/store/attachments/journal_keys.ts";
import { statusOf } from "./http.ts";
import { toRequest, traceId } from "./spans.ts";

const TURNS = [
  ["Is the kettle in stock?", "Seven are."],
  ["And teapots?", "None, 残念ながら."],
];
export const CONVERSATION = ["You run a shop.", ...TURNS.flat()];

/** The requests with which NOOA sends a run of two turns. The last of them holds the spans. */
export const run = (trace, changes = {}) =>
  nooaRequests({ session: "shop", trace, system: CONVERSATION[0], turns: TURNS, ...changes });
export const spanIdOf = (trace, nth) => nooaSpan("", trace, nth).spanId;
const readSpan = (server, trace, nth) =>
  server.json(`/api/v1/traces/${traceId(trace)}/spans/${spanIdOf(trace, nth)}`);
export const callRequest = (trace, nth, fields) => ({
  path: "/v1/journal/calls",
  body: { call_id: "c", session_id: "shop", span_id: spanIdOf(trace, nth), ...fields },
});
export const spansRequest = (spans, resource) => ({
  path: "/v1/traces",
  body: toRequest(spans, resource),
});
export const blocksRequest = (...texts) => ({
  path: "/v1/journal/blocks",
  session: "shop",
  body: texts.map(blockOf),
});

/** The text of each message of a model call, as the API gives it. */
export async function texts(server, trace, nth) {
  const { messages } = await readSpan(server, trace, nth);
  return [...messages.input, ...messages.output].map(({ parts }) => parts[0].text);
}

export async function storedHashes({ store }) {
  const rows = await store.database.list({ prefix: journalKeys("shop").blocks });
  return new Set(rows.map(({ key }) => key[3]));
}

export const hashesOf = (list) => new Set(list.map((text) => blockOf(text).hash));

export const status = (server, path, method = "GET") => statusOf(server, path, { method });
