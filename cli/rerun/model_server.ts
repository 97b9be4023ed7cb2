// A server on loopback that answers the program's model requests in place of the providers.
import { context } from "@opentelemetry/api";
import {
  type Exchange,
  exchange,
  exchangeEmbeddings,
  readWireRequest,
} from "../../model/rerun/exchange.ts";
import type { Replay } from "../../model/rerun/replay.ts";
import { clip } from "../../model/text/format.ts";
import { isRecord, parseJson, stringifyJson } from "../../model/text/json.ts";
import { partsOf } from "../../model/wire/call.ts";
import { errorResponse, formatAt, FORMATS, type WireRequest } from "../../model/wire/formats.ts";
import { EMBEDDINGS_PATHS } from "../../model/wire/openai_embeddings.ts";
import { traceExchange } from "../../testing/rerun/trace_exchange.ts";
import type { NewRun } from "./new_run.ts";
import { ResponseIds } from "./response_ids.ts";
import type { Routing } from "./routing.ts";

export interface ModelServerOptions {
  replay: Replay;
  routing: Routing;
  /** Records the model calls, if the new run is to be shown or saved. */
  run?: NewRun;
  /** The result that the model is to be shown, by the name of a tool. */
  replace: Record<string, string>;
}

export class ModelServer {
  readonly origin: string;
  /** How many of the program's requests have come. */
  requests = 0;
  /** The tools whose results have been replaced. */
  readonly replaced = new Set<string>();
  /** The requests that are in no format that a recording can answer. */
  readonly unknown = new Set<string>();
  readonly #ids = new ResponseIds();

  constructor(private readonly options: ModelServerOptions) {
    const address = { hostname: "127.0.0.1", port: 0, onListen() {} };
    const server = Deno.serve(address, (request) =>
      this.#answer(request).catch(({ message }) => {
        // The rerun is stopped too, since the program may catch this error and carry on.
        return errorResponse(FORMATS.chat, 502, options.replay.stop(message).message);
      }));
    this.origin = `http://127.0.0.1:${server.addr.port}`;
  }

  async #answer(request: Request): Promise<Response> {
    const { replay, routing, run } = this.options;
    const path = routing.pathOf(request);
    if (path === undefined) return new Response(null, { status: 404 });
    const text = request.body ? await request.text() : undefined;
    const body = parseJson(text ?? "");
    // The AI SDK takes Anthropic's base URL to end in its version.
    const format = formatAt(path) ?? formatAt(`/v1${path}`);
    if (!isRecord(body) || !(format || EMBEDDINGS_PATHS.test(path))) {
      if (replay.isLive) return await routing.forward(request, text);
      const name = `${request.method} ${clip(path.split("?")[0], 100)}`;
      this.unknown.add(name);
      return errorResponse(FORMATS.chat, 404, `A recording cannot answer ${name}.`);
    }
    this.requests++;
    if (!format) {
      return await exchangeEmbeddings(replay, body, {
        forward: () => routing.forward(request, text),
      });
    }
    const wire = { format, path, body };
    const changes = [this.#ids.restore(body), this.#replaceResults(wire)];
    const sent = changes.includes(true) ? stringifyJson(body) : text;
    const answer = async (): Promise<Exchange> => {
      const given = await exchange(replay, wire, { forward: () => routing.forward(request, sent) });
      return replay.mayGoLive ? await this.#ids.mark(given) : given;
    };
    if (!run) return (await answer()).response;
    return await context.with(run.context, () => traceExchange(run.scope, wire, answer));
  }

  /** Applies `--replace` to the tool results in a request, and returns whether any changed. */
  #replaceResults(wire: WireRequest): boolean {
    const { replace } = this.options;
    if (Object.keys(replace).length === 0) return false;
    const calls = readWireRequest(wire).messages.flatMap((message) =>
      partsOf(message, "tool_call")
    );
    let hasChanged = false;
    wire.format.replaceResults(
      wire.body,
      (id, name = calls.find((call) => call.id === id)?.name) => {
        if (typeof name !== "string" || !Object.hasOwn(replace, name)) return undefined;
        this.replaced.add(name);
        hasChanged = true;
        return replace[name];
      },
    );
    return hasChanged;
  }
}
