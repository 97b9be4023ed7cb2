// Records the model calls of a scorer whose client is not instrumented. The scorers of `autoevals`
// make a new client for each call, so `fetch` is the only place to see their calls.
import { type Context, context, createContextKey, type Span, trace } from "@opentelemetry/api";
import { asRecord, asString, type JsonRecord, parseJson } from "../../model/text/json.ts";
import { formatAt } from "../../model/wire/formats.ts";
import { EMBEDDINGS_PATHS } from "../../model/wire/openai_embeddings.ts";
import { readResponse } from "../../model/wire/read_response.ts";
import { EmbeddingSpan } from "../../tracing/calls/embedding.ts";
import { activeScope, type Scope } from "../../tracing/scope.ts";
import { traceExchange } from "../rerun/trace_exchange.ts";
import { withoutGateway } from "./gateway.ts";

const SCORER = createContextKey("nodeartifact scorer");

/** Marks a context as that of a scorer, whose span is the current one if tracing is on. */
export function asScorer(active: Context): Context {
  return active.setValue(SCORER, { span: trace.getSpan(active) });
}

export function isInScorer(): boolean {
  return context.active().getValue(SCORER) !== undefined;
}

/** Sends a scorer's request, and records it if it is a model call that has no span yet. */
export function fetchForScorer(
  send: typeof fetch,
  given: RequestInfo | URL,
  init?: RequestInit,
): Promise<Response> {
  if (typeof init?.body !== "string") return send(given, init);
  const url = withoutGateway(String(given), new Headers(init.headers));
  if (url instanceof Response) return Promise.resolve(url);
  // A mock of `fetch` may have our wrapper below it too, which must not record the call again.
  const forward = (): Promise<Response> =>
    context.with(
      context.active().deleteValue(SCORER),
      () => send(url === String(given) ? given : url, init),
    );
  const { span } = context.active().getValue(SCORER) as { span?: Span };
  const scope = span && span === trace.getActiveSpan() ? activeScope() : undefined;
  // A rerun records these calls itself.
  if (!scope || scope.rerun) return forward();
  return traceRequest(scope, url, asRecord(parseJson(init.body)), forward);
}

function traceRequest(
  scope: Scope,
  path: string,
  body: JsonRecord,
  send: () => Promise<Response>,
): Promise<Response> {
  if (!("model" in body || "contents" in body)) return send();
  if (EMBEDDINGS_PATHS.test(path)) return traceEmbeddings(scope, body, send);
  const format = formatAt(path);
  if (!format) return send();
  return traceExchange(scope, { format, path, body }, async () => {
    const response = await send();
    return { response, reply: readResponse(format, response.clone()), record: null };
  });
}

async function traceEmbeddings(
  scope: Scope,
  { model, input }: JsonRecord,
  send: () => Promise<Response>,
): Promise<Response> {
  const span = new EmbeddingSpan({ ...scope, inWork: false }, {
    model: asString(model),
    provider: "openai",
    input,
  });
  try {
    const response = await send();
    if (response.ok) span.returned(parseJson(await response.clone().text()));
    else span.threw(new Error(`The provider answered ${response.status}.`));
    return response;
  } catch (error) {
    span.threw(error);
    throw error;
  }
}
