import { HttpError } from "../http/route.ts";
import { GRPC_HEADERS, trailersOfRefusal } from "./status.ts";

/** What to tell a sender that has made a gRPC call to the HTTP port. */
export function whereToGo(grpcPort: number | undefined): string {
  const grpc = grpcPort === undefined
    ? "Start the server with --grpc-port and send there"
    : `Send gRPC to port ${grpcPort}`;
  return `This is nodeartifact's HTTP port. ${grpc}, ` +
    "or set OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf.";
}

/**
 * Answers with a status that senders do not retry. gRPC allows the status in the headers when there
 * is no body.
 */
export function refuseCall(message: string): Response {
  const trailers = trailersOfRefusal(new HttpError(404, message));
  return new Response(null, { headers: { ...GRPC_HEADERS, ...trailers } });
}
