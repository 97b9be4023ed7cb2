// Stops a rerun when its code is about to reach a real model in a way that the recording cannot
// answer. The body is not sent, so nothing is paid for and the test does not pass by accident.
import { subscribe, unsubscribe } from "node:diagnostics_channel";
import type { ClientRequest } from "node:http";
import http2, { type ClientHttp2Session, type ClientHttp2Stream } from "node:http2";
import Module from "node:module";
import type { RerunError } from "../../model/rerun/errors.ts";
import { asRecord, type JsonRecord, parseJson } from "../../model/text/json.ts";
import { FORMATS } from "../../model/wire/formats.ts";
import { isProviderHost } from "../../model/wire/providers.ts";
import { deno } from "../../tracing/env.ts";
import { activeRerun, type Rerun } from "./state.ts";

const HTTP_REQUESTS = "http.client.request.start";
/** An option that every `fetch` reads, and that no provider's SDK sets. */
const FETCH_OPTION = "referrerPolicy";
/** A frame of Deno's or Node's own `fetch`. `new Request()` reads the option too, but sends nothing. */
const FETCH_FRAME = /26_fetch\.js|at fetch \S*(?:undici|node:internal)/;

let runningReruns = 0;

/** Whether a request's body is that of a call of a model. */
export function isModelRequest(body: JsonRecord): boolean {
  return "contents" in body ||
    "model" in body && ("messages" in body || "input" in body || "prompt" in body);
}

/** Stops the rerun for a request to a provider, unless real models or real tools are allowed. */
export function refuseProviderRequest(
  { replay, options }: Rerun,
  { hostname, pathname }: Pick<URL, "hostname" | "pathname">,
): RerunError | undefined {
  if (!isProviderHost(hostname) || replay.isLive || options.runTools) return undefined;
  return replay.stop(
    `Stopped, because the recording cannot answer a request to ${hostname}${pathname}. ` +
      'Make the request inside withSpan(name, { kind: "TOOL" }, work), and record the run again.',
  );
}

/** Blocks the model requests that do not pass the wrapped `fetch`, until the result is called. */
export function blockBypasses(): () => void {
  if (runningReruns++ === 0) {
    subscribe(HTTP_REQUESTS, checkHttpRequest);
    // A client that was made earlier holds the runtime's own `fetch`, which cannot be replaced. But
    // that `fetch` reads its options from a plain object, and so runs a getter that they inherit.
    Reflect.defineProperty(Object.prototype, FETCH_OPTION, {
      configurable: true,
      get: checkFetchOptions,
      set(value) {
        const own = { value, configurable: true, enumerable: true, writable: true };
        Reflect.defineProperty(this, FETCH_OPTION, own);
      },
    });
  }
  return () => {
    if (--runningReruns > 0) return;
    unsubscribe(HTTP_REQUESTS, checkHttpRequest);
    Reflect.deleteProperty(Object.prototype, FETCH_OPTION);
  };
}

function checkFetchOptions(this: RequestInit): undefined {
  const rerun = activeRerun();
  if (!rerun || typeof this.body !== "string") return;
  if (!isModelRequest(asRecord(parseJson(this.body)))) return;
  if (!FETCH_FRAME.test(new Error().stack ?? "")) return;
  throw rerun.replay.stop(
    "Stopped, because a client would have asked the real model. It was made before " +
      '"nodeartifact/testing" was imported, or has a fetch of its own. Import that first, or pass ' +
      "the client to instrument().",
  );
}

function checkHttpRequest(message: unknown): void {
  const { request } = message as { request: ClientRequest };
  const refusal = refuseByAddress(request.method, request.host, request.path);
  if (refusal) request.destroy(refusal);
}

/**
 * Checks the requests of HTTP/2 sessions that are opened from now on, as those of Bedrock's SDK and
 * of gRPC are. Node 20 has no diagnostics channel for them.
 */
export function watchHttp2(): void {
  http2.connect = new Proxy(http2.connect, {
    apply(connect, self, args) {
      const session: ClientHttp2Session = Reflect.apply(connect, self, args);
      session.request = new Proxy(session.request, {
        apply: (request, self, args) => checkStream(Reflect.apply(request, self, args)),
      });
      return session;
    },
  });
  // Named imports of `connect` get the wrapper too. Deno cannot do that.
  if (!deno) Module.syncBuiltinESMExports();
}

function checkStream(stream: ClientHttp2Stream): ClientHttp2Stream {
  const { ":method": method, ":authority": authority, ":path": path } = stream.sentHeaders;
  const refusal = refuseByAddress(
    String(method),
    String(authority).replace(/:\d+$/, ""),
    String(path),
  );
  if (refusal) stream.destroy(refusal);
  return stream;
}

/** Stops the rerun if a request may ask a real model. Only its address can be seen, not its body. */
function refuseByAddress(method: string, hostname: string, path: string): RerunError | undefined {
  const rerun = activeRerun();
  if (!rerun || method !== "POST") return undefined;
  // Only these two paths are too unusual for another service.
  const isModelCall = [FORMATS.chat, FORMATS.gemini].some(({ paths }) => paths.test(path));
  return isModelCall && !rerun.replay.isLive
    ? rerun.replay.stop(
      `Stopped, because a client would have asked the real model at ${hostname}. The ` +
        "recording answers only requests that are made with fetch.",
    )
    : refuseProviderRequest(rerun, { hostname, pathname: path.split("?")[0] });
}
