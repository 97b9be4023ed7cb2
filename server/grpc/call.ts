import type { Buffer } from "node:buffer";
import { toHttpError } from "../http/errors.ts";
import { HttpError } from "../http/route.ts";
import type { Answer } from "./http2/connection.ts";
import { frame, readMessage } from "./message.ts";
import { GRPC_HEADERS, isGrpc, OK, refusalOf, trailersOfRefusal } from "./status.ts";

/** Sends a POST to the HTTP receiver in this process. The path does not include the base path. */
export type Post = (path: string, init: RequestInit) => Promise<Response>;

const ROUTES = new Map([
  ["/opentelemetry.proto.collector.trace.v1.TraceService/Export", "/v1/traces"],
  ["/opentelemetry.proto.collector.logs.v1.LogsService/Export", "/v1/logs"],
  ["/opentelemetry.proto.collector.metrics.v1.MetricsService/Export", "/v1/metrics"],
]);

const NOT_GRPC: Answer = {
  headers: { ":status": "415", "content-type": "text/plain" },
  body: {
    bytes: new TextEncoder().encode("This port takes only OTLP/gRPC. Use the HTTP port.\n"),
    trailers: {},
  },
};

/** Answers one call, and never rejects. */
export async function answerCall(
  fields: ReadonlyMap<string, string>,
  chunks: AsyncIterator<Buffer>,
  post: Post,
): Promise<Answer> {
  if (!isGrpc(fields.get("content-type"))) return NOT_GRPC;
  const headers = { ":status": "200", ...GRPC_HEADERS };
  try {
    const bytes = frame(await exportMessage(fields, chunks, post));
    return { headers, body: { bytes, trailers: OK } };
  } catch (error) {
    return { headers: { ...headers, ...trailersOfRefusal(toHttpError(error)) } };
  }
}

/**
 * OTLP has the same messages in gRPC as in HTTP, so the call becomes a request to the HTTP
 * receiver. It thus has the same guards and limits, and is acknowledged only after its commit.
 */
async function exportMessage(
  fields: ReadonlyMap<string, string>,
  chunks: AsyncIterator<Buffer>,
  post: Post,
): Promise<Uint8Array> {
  const route = ROUTES.get(fields.get(":path") ?? "");
  if (route === undefined) {
    throw new HttpError(404, "This server takes only OTLP's exports of traces, logs and metrics.");
  }
  const { isCompressed, size, body } = await readMessage(chunks);
  const encoding = isCompressed ? fields.get("grpc-encoding") ?? "not named" : "identity";
  if (isCompressed && encoding !== "gzip") {
    throw new HttpError(415, `The compression must be gzip or none, and it is ${encoding}.`);
  }
  // `Headers` throws on some characters. No valid host name or token has them, so they are
  // replaced.
  const plain = (text = ""): string => text.replace(/[^ -~]/g, "?");
  const response = await post(route, {
    body,
    headers: {
      host: plain(fields.get(":authority") ?? fields.get("host")),
      authorization: plain(fields.get("authorization")),
      "content-type": "application/x-protobuf",
      "content-encoding": encoding,
      "content-length": String(size),
      // The receiver then reads it as a stream, and frees each chunk at once.
      "transfer-encoding": "chunked",
    },
  });
  if (!response.ok) throw await refusalOf(response);
  return await response.bytes();
}
