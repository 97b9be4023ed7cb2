import { Buffer } from "node:buffer";
import { once } from "node:events";
import { connect } from "node:http2";
import { frame } from "../../server/grpc/message.ts";

const EXPORT_TRACES = "/opentelemetry.proto.collector.trace.v1.TraceService/Export";

/** A raw HTTP/2 client for gRPC calls, which can also make malformed ones. Use `using`. */
export function connectGrpc(url: string, options = {}) {
  const session = connect(url, options);
  session.on("error", () => {});

  /** Begins a call. The caller writes to `stream` and ends it. */
  function open(headers = {}) {
    const stream = session.request({
      ":method": "POST",
      ":path": EXPORT_TRACES,
      "content-type": "application/grpc",
      te: "trailers",
      ...headers,
    });
    const fields: Record<string, string> = {};
    const chunks: Buffer[] = [];
    const addFields = (more: object) => Object.assign(fields, more);
    stream.on("response", addFields).on("trailers", addFields).on(
      "data",
      (chunk) => chunks.push(chunk),
    );
    const answer = once(stream, "end").then(() => ({
      code: Number(fields["grpc-status"]),
      message: decodeURIComponent(fields["grpc-message"] ?? ""),
      body: Buffer.concat(chunks).subarray(5),
      fields,
    }));
    return { stream, answer };
  }

  function sendBytes(bytes: Uint8Array, headers = {}) {
    const { stream, answer } = open(headers);
    stream.end(bytes);
    return answer;
  }

  return {
    session,
    open,
    sendBytes,
    send: (message: Uint8Array, headers = {}) => sendBytes(frame(message), headers),
    [Symbol.dispose]: () => session.destroy(),
  };
}
