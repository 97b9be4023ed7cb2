// Records the model calls of a scorer whose client nobody has instrumented. Those of `autoevals` make
// a client of their own for each call, so the wire is the only place to see them.
import { type Context, context, createContextKey, trace } from "@opentelemetry/api";
import { asRecord, asString, type JsonRecord, parseJson } from "../../model/text/json.ts";
import { formatAt } from "../../model/wire/formats.ts";
import { EMBEDDINGS_PATHS } from "../../model/wire/openai_embeddings.ts";
import { readResponse } from "../../model/wire/read_response.ts";
import { EmbeddingSpan } from "../../tracing/calls/embedding.ts";
import { activeScope, type Scope } from "../../tracing/scope.ts";
import { traceExchange } from "../rerun/trace_exchange.ts";

const SCORER_SPAN = createContextKey("nodeartifact scorer span");

/** A context whose current span is a scorer's. A call that has a span of its own is left alone. */
export function asScorer(active: Context): Context {
  return active.setValue(SCORER_SPAN, trace.getSpan(active));
}

export function isInScorer(): boolean {
  return context.active().getValue(SCORER_SPAN) !== undefined;
}

/** Wraps the global `fetch`. Outside a scorer the wrapper only passes calls on. */
export function watchJudges(): void {
  globalThis.fetch = new Proxy(globalThis.fetch, {
    apply(fetch, self, args: Parameters<typeof globalThis.fetch>) {
      const send = (): Promise<Response> => Reflect.apply(fetch, self, args);
      const scorer = context.active().getValue(SCORER_SPAN);
      const scope = scorer && scorer === trace.getActiveSpan() ? activeScope() : undefined;
      const [url, init] = args;
      // A rerun records these calls itself.
      if (!scope || scope.standIn || typeof init?.body !== "string") return send();
      return traceRequest(scope, String(url), asRecord(parseJson(init.body)), send);
    },
  });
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
