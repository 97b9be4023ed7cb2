// Answers the model requests of clients that the library does not know, such as Gemini's or the AI
// SDK's, and of those that nobody has instrumented. They would otherwise be paid for.
import { exchange, exchangeEmbeddings } from "../../../model/rerun/exchange.ts";
import { asRecord, type JsonRecord, parseJson } from "../../../model/text/json.ts";
import { errorResponse, formatAt, FORMATS } from "../../../model/wire/formats.ts";
import { EMBEDDINGS_PATHS } from "../../../model/wire/openai_embeddings.ts";
import { activeScope } from "../../../tracing/scope.ts";
import { isModelRequest, refuseProviderRequest } from "../bypasses.ts";
import { isTraced } from "./clients.ts";
import { markReplayed } from "../mark_replayed.ts";
import { outsideRerun, placeIn, type Rerun } from "../state.ts";
import { traceExchange } from "../trace_exchange.ts";

/** Answers a model's request from the recording. `send` makes any other request for real. */
export function fetchInRerun(
  rerun: Rerun,
  send: () => Promise<Response>,
  input: RequestInfo | URL,
  init?: RequestInit,
): Promise<Response> {
  const url = input instanceof Request ? input.url : String(input);
  const method = init?.method ?? (input instanceof Request ? input.method : "GET");
  if (!/^post$/i.test(method)) return send();
  const sendOther = (): Promise<Response> => {
    const refusal = URL.canParse(url) && refuseProviderRequest(rerun, new URL(url));
    return refusal
      ? Promise.resolve(errorResponse(FORMATS.chat, 400, refusal.message))
      : outsideRerun(send);
  };
  if (!formatAt(url) && !EMBEDDINGS_PATHS.test(url)) return sendOther();
  // The application's own services may have such paths too, so the body decides.
  return textOf(input, init).then((text) => {
    const body = asRecord(parseJson(text));
    return isModelRequest(body) ? answerFetch(rerun, url, body, send) : sendOther();
  });
}

/** Reads a request's body without using it up. */
function textOf(input: unknown, init?: RequestInit): Promise<string> {
  if (init?.body == null) {
    return input instanceof Request ? input.clone().text() : Promise.resolve("");
  }
  if (init.body instanceof ReadableStream) {
    const [read, sent] = init.body.tee();
    init.body = sent;
    return new Response(read).text();
  }
  return new Response(init.body).text();
}

async function answerFetch(
  rerun: Rerun,
  path: string,
  body: JsonRecord,
  send: () => Promise<Response>,
): Promise<Response> {
  const options = {
    forward: () => outsideRerun(send),
    place: placeIn(),
    isIntercepted: (name: string) => isTraced(rerun, name),
  };
  const format = formatAt(path);
  if (!format) return await exchangeEmbeddings(rerun.replay, body, options, markReplayed);
  const wire = { format, path, body };
  return await traceExchange(activeScope()!, wire, () => exchange(rerun.replay, wire, options));
}
