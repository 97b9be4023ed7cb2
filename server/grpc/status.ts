// How a gRPC call ends. OTLP's specification says after which codes a sender tries again.
import { Buffer } from "node:buffer";
import protobuf from "protobufjs/minimal.js";

export const OK = 0;
export const INVALID_ARGUMENT = 3;
export const DEADLINE_EXCEEDED = 4;
const PERMISSION_DENIED = 7;
const RESOURCE_EXHAUSTED = 8;
export const UNIMPLEMENTED = 12;
const INTERNAL = 13;
const UNAVAILABLE = 14;
const UNAUTHENTICATED = 16;

/** Senders retry RESOURCE_EXHAUSTED only with a delay, so a request that is too large has none. */
const CODES: Record<number, number> = {
  400: INVALID_ARGUMENT,
  401: UNAUTHENTICATED,
  403: PERMISSION_DENIED,
  408: DEADLINE_EXCEEDED,
  413: RESOURCE_EXHAUSTED,
  415: UNIMPLEMENTED,
  429: UNAVAILABLE,
  503: UNAVAILABLE,
};

/** Clients drop an answer with more than 8 KiB of metadata, and an escaped character takes 9. */
const MESSAGE_LENGTH = 400;

export const GRPC_HEADERS = {
  "content-type": "application/grpc",
  "grpc-accept-encoding": "identity,gzip",
};

export function isGrpc(contentType: string | null | undefined): boolean {
  return /^application\/grpc(?:\+proto)?(?:;|$)/i.test(contentType ?? "");
}

/** The fields that end a call. */
export function trailersOf(code: number, message: string): Record<string, string> {
  const escaped = shortened(message).replace(/[^ -$&-~]+/g, encodeURIComponent);
  return { "grpc-status": String(code), "grpc-message": escaped };
}

/** The end of a call that the HTTP receiver has refused, with a `google.rpc.Status`. */
export async function trailersOfRefusal(response: Response): Promise<Record<string, string>> {
  const code = CODES[response.status] ?? INTERNAL;
  const status = new protobuf.Reader(await response.bytes());
  const message = status.skip(1).string();
  const seconds = Number(response.headers.get("retry-after"));
  return { ...trailersOf(code, message), ...seconds > 0 && retryFields(code, message, seconds) };
}

function retryFields(code: number, message: string, seconds: number): Record<string, string> {
  const retryInfo = new protobuf.Writer().uint32(10).fork().uint32(8).int64(seconds).ldelim()
    .finish();
  const status = new protobuf.Writer().uint32(8).int32(code).uint32(18).string(shortened(message))
    .uint32(26).fork()
    .uint32(10).string("type.googleapis.com/google.rpc.RetryInfo").uint32(18).bytes(retryInfo)
    .ldelim().finish();
  return {
    "grpc-status-details-bin": Buffer.from(status).toString("base64"),
    // Python's exporter looks only here.
    "google.rpc.retryinfo-bin": Buffer.from(retryInfo).toString("base64"),
  };
}

function shortened(message: string): string {
  return message.slice(0, MESSAGE_LENGTH).toWellFormed();
}
