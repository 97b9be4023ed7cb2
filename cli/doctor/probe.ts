// The doctor's requests. None has a span in it, and none follows a redirect to another address.
import { Buffer } from "node:buffer";
import { unescape } from "node:querystring";
import { readPositiveEnv } from "../../tracing/env.ts";
import { failureReason } from "../shared/client.ts";

const GRPC_EXPORT = "/opentelemetry.proto.collector.trace.v1.TraceService/Export";
/** The five bytes that frame a gRPC message of no length. */
const EMPTY_GRPC_MESSAGE = new Uint8Array(5);
const TIMEOUT_SECONDS = 5;
/** The largest answer that is wanted is one trace's summary. */
const MAX_BODY_BYTES = 256 * 1024;

export interface Answer {
  status: number;
  headers: Headers;
  body: string;
  /** It came from a nodeartifact server. */
  isOurs: boolean;
}

/** Why there was no answer. */
export interface Failure {
  failure: string;
}

export async function probe(
  url: URL,
  authorization?: string,
  init: RequestInit & { headers?: Record<string, string>; client?: Deno.HttpClient } = {},
): Promise<Answer | Failure> {
  const seconds = readPositiveEnv("OTLP_PROBE_TIMEOUT") ?? TIMEOUT_SECONDS;
  const signal = AbortSignal.timeout(Math.ceil(seconds * 1000));
  try {
    const response = await fetch(url, {
      ...init,
      headers: { ...init.headers, ...authorization && { authorization } },
      redirect: "manual",
      signal,
    });
    const { status, headers } = response;
    return {
      status,
      headers,
      body: await startOf(response),
      isOurs: headers.has("x-nodeartifact"),
    };
  } catch (error) {
    return {
      failure: signal.aborted ? `no answer in ${seconds} s` : failureReason(error as Error),
    };
  }
}

async function startOf({ body }: Response): Promise<string> {
  let bytes = Buffer.alloc(0);
  for await (const chunk of body ?? []) {
    bytes = Buffer.concat([bytes, chunk]);
    if (bytes.length > MAX_BODY_BYTES) break;
  }
  return bytes.toString();
}

/** The status and the message of a gRPC call. */
export interface GrpcAnswer {
  code: number;
  message: string;
}

/** Exports no spans over gRPC. */
export async function probeGrpc(url: URL, authorization?: string): Promise<GrpcAnswer | Failure> {
  using client = Deno.createHttpClient({ http1: false, http2: true });
  const answer = await probe(new URL(GRPC_EXPORT, url), authorization, {
    method: "POST",
    headers: { "content-type": "application/grpc", te: "trailers" },
    body: EMPTY_GRPC_MESSAGE,
    client,
  });
  if ("failure" in answer) return answer;
  const { headers, body, status } = answer;
  // `fetch` hides trailers. A refusal has its status in the headers, and only a success has a body.
  const code = headers.get("grpc-status") ?? (body === "" ? null : "0");
  if (code === null || !headers.get("content-type")?.startsWith("application/grpc")) {
    return { failure: `the answer, with status ${status}, is not gRPC` };
  }
  return { code: Number(code), message: unescape(headers.get("grpc-message") ?? "") };
}
