// The status that ends a gRPC call. OTLP's specification says which codes make a sender retry.
import { Buffer } from "node:buffer";
import protobuf from "protobufjs/minimal.js";
import { HttpError } from "../http/route.ts";

const INVALID_ARGUMENT = 3;
const DEADLINE_EXCEEDED = 4;
const PERMISSION_DENIED = 7;
const RESOURCE_EXHAUSTED = 8;
const UNIMPLEMENTED = 12;
const INTERNAL = 13;
const UNAVAILABLE = 14;
const UNAUTHENTICATED = 16;

/**
 * Maps HTTP statuses to gRPC codes. Senders retry RESOURCE_EXHAUSTED only if it names a delay, so
 * the answer to an oversized request names none.
 */
const CODES: Record<number, number> = {
  400: INVALID_ARGUMENT,
  401: UNAUTHENTICATED,
  403: PERMISSION_DENIED,
  404: UNIMPLEMENTED,
  408: DEADLINE_EXCEEDED,
  413: RESOURCE_EXHAUSTED,
  415: UNIMPLEMENTED,
  429: UNAVAILABLE,
  503: UNAVAILABLE,
};

/**
 * Clients drop an answer with more than 8 KiB of metadata, and one escaped character can take 9
 * bytes.
 */
const MESSAGE_LENGTH = 400;

export const GRPC_HEADERS = {
  "content-type": "application/grpc",
  "grpc-accept-encoding": "identity,gzip",
};

export function isGrpc(contentType: string | null | undefined): boolean {
  return /^application\/grpc(?:\+proto)?(?:;|$)/i.test(contentType ?? "");
}

export const OK = { "grpc-status": "0" };

/** The error in an answer of the HTTP receiver, whose body is a `google.rpc.Status`. */
export async function refusalOf(response: Response): Promise<HttpError> {
  const message = new protobuf.Reader(await response.bytes()).skip(1).string();
  return new HttpError(response.status, message, response.headers);
}

/** The fields that end a call with this error. */
export function trailersOfRefusal(error: HttpError): Record<string, string> {
  const code = CODES[error.status] ?? INTERNAL;
  const message = error.message.slice(0, MESSAGE_LENGTH).toWellFormed();
  const seconds = Number(new Headers(error.headers).get("retry-after"));
  return {
    "grpc-status": String(code),
    "grpc-message": message.replace(/[^ -$&-~]+/g, encodeURIComponent),
    ...seconds > 0 && retryFields(code, message, seconds),
  };
}

function retryFields(code: number, message: string, seconds: number): Record<string, string> {
  const retryInfo = new protobuf.Writer().uint32(10).fork().uint32(8).int64(seconds).ldelim()
    .finish();
  const status = new protobuf.Writer().uint32(8).int32(code).uint32(18).string(message)
    .uint32(26).fork()
    .uint32(10).string("type.googleapis.com/google.rpc.RetryInfo").uint32(18).bytes(retryInfo)
    .ldelim().finish();
  return {
    "grpc-status-details-bin": Buffer.from(status).toString("base64"),
    // Python's exporter looks only here.
    "google.rpc.retryinfo-bin": Buffer.from(retryInfo).toString("base64"),
  };
}
