// Answers the model requests of clients that the library does not know, such as Gemini's or the AI
// SDK's, and of those that nobody has instrumented. They would otherwise be paid for.
import { exchange, exchangeEmbeddings } from "../../model/rerun/exchange.ts";
import { asRecord, parseJson } from "../../model/text/json.ts";
import { formatAt } from "../../model/wire/formats.ts";
import { EMBEDDINGS_PATHS } from "../../model/wire/openai_embeddings.ts";
import { activeScope } from "../../tracing/scope.ts";
import { isTraced } from "./clients.ts";
import { activeRerun, forReal, placeIn, type Rerun } from "./state.ts";
import { traceExchange } from "./trace_exchange.ts";

let watching: typeof fetch | undefined;

/** Wraps the global `fetch`, unless it is wrapped. Outside a rerun the wrapper only passes calls on. */
export function watchFetch(): void {
  const { fetch } = globalThis;
  if (fetch === watching) return;
  // A proxy keeps what a test's mock of `fetch` has on it.
  globalThis.fetch = watching = new Proxy(fetch, {
    apply(_, self, [input, init]: Parameters<typeof fetch>) {
      const rerun = activeRerun();
      const send = (): Promise<Response> => Reflect.apply(fetch, self, [input, init]);
      const url = input instanceof Request ? input.url : String(input);
      const method = init?.method ?? (input instanceof Request ? input.method : "GET");
      const mayBeModel = rerun && /^post$/i.test(method) &&
        (formatAt(url) || EMBEDDINGS_PATHS.test(url));
      return mayBeModel ? answerFetch(rerun, url, textOf(input, init), send) : send();
    },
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
  text: Promise<string>,
  send: () => Promise<Response>,
): Promise<Response> {
  const body = asRecord(parseJson(await text));
  // The application's own services may have such paths too.
  if (!("contents" in body || ("model" in body && ("messages" in body || "input" in body)))) {
    return await send();
  }
  const options = {
    forward: () => forReal(send),
    place: placeIn(),
    isStoodIn: (name: string) => isTraced(rerun, name),
  };
  const format = formatAt(path);
  if (!format) return await exchangeEmbeddings(rerun.script, body, options);
  const wire = { format, path, body };
  return await traceExchange(activeScope()!, wire, () => exchange(rerun.script, wire, options));
}
