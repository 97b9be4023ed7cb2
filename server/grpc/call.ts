import type { IncomingHttpHeaders, OutgoingHttpHeaders, ServerHttp2Stream } from "node:http2";
import { SILENCE_MS } from "../ingest/body.ts";
import { frame, readMessage } from "./message.ts";
import {
  DEADLINE_EXCEEDED,
  GRPC_HEADERS,
  INVALID_ARGUMENT,
  isGrpc,
  OK,
  trailersOf,
  trailersOfRefusal,
  UNIMPLEMENTED,
} from "./status.ts";

/** Gives a POST to the HTTP receiver, by its path from the server's root. */
export type Post = (path: string, init: RequestInit) => Promise<Response>;

const ROUTES = new Map([
  ["/opentelemetry.proto.collector.trace.v1.TraceService/Export", "/v1/traces"],
  ["/opentelemetry.proto.collector.logs.v1.LogsService/Export", "/v1/logs"],
  ["/opentelemetry.proto.collector.metrics.v1.MetricsService/Export", "/v1/metrics"],
]);

/**
 * Answers one call. OTLP has the same messages in gRPC as in HTTP, so the call becomes a request to
 * the HTTP receiver, and has its guards, its limits and its promise: OK means committed.
 */
export async function answerCall(
  stream: ServerHttp2Stream,
  headers: IncomingHttpHeaders,
  post: Post,
): Promise<void> {
  if (!isGrpc(headers["content-type"])) return endEarly(stream, { ":status": 415 });
  const route = ROUTES.get(headers[":path"] ?? "");
  if (route === undefined) {
    const advice = "This server takes only OTLP's exports of traces, logs and metrics.";
    return endEarly(stream, trailersOf(UNIMPLEMENTED, advice));
  }
  const silence = setTimeout(
    () => endEarly(stream, trailersOf(DEADLINE_EXCEEDED, "The message did not arrive.")),
    SILENCE_MS,
  );
  const message = await readMessage(stream).catch(() => null);
  clearTimeout(silence);
  if (message === null) {
    return endEarly(stream, trailersOf(INVALID_ARGUMENT, "The call has no message."));
  }
  const encoding = message.isCompressed ? headers["grpc-encoding"] ?? "not named" : "identity";
  if (message.isCompressed && encoding !== "gzip") {
    const advice = `The compression must be gzip or none, and it is ${encoding}.`;
    return endEarly(stream, trailersOf(UNIMPLEMENTED, advice));
  }

  const response = await post(route, {
    body: message.body,
    headers: {
      host: headers[":authority"] ?? headers.host ?? "",
      authorization: headers.authorization ?? "",
      "content-type": "application/x-protobuf",
      "content-encoding": String(encoding),
      "content-length": String(message.size),
    },
  });
  if (!response.ok) return endEarly(stream, await trailersOfRefusal(response));
  const answer = frame(await response.bytes());
  if (!isAwaited(stream)) return;
  stream.respond({ ":status": 200, ...GRPC_HEADERS }, { waitForTrailers: true });
  stream.once("wantTrailers", () => stream.sendTrailers({ "grpc-status": OK }));
  stream.end(answer);
}

/** A sender may have given up meanwhile. */
function isAwaited(stream: ServerHttp2Stream): boolean {
  return !stream.destroyed && !stream.closed && !stream.headersSent;
}

/** Answers with headers alone, and tells the sender that the rest of its request is not wanted. */
function endEarly(stream: ServerHttp2Stream, fields: OutgoingHttpHeaders): void {
  if (!isAwaited(stream)) return;
  stream.respond({ ":status": 200, ...GRPC_HEADERS, ...fields }, { endStream: true });
  stream.close();
  // A stream with unread data stays in memory.
  stream.removeAllListeners("readable").resume();
}
