import type { Buffer } from "node:buffer";
import protobuf from "protobufjs/minimal.js";
import type { HttpError, State } from "../http/route.ts";
import type { DecodeOptions } from "../otlp/decode.ts";
import { LOGS_REQUEST, type Message, REQUEST } from "../otlp/schema.ts";
import { withBody } from "./body.ts";
import { describeRejections, ingest, type Ingested } from "./ingest.ts";
import { convertJson } from "./json_request.ts";
import { ingestLogs } from "./logs.ts";

/** A kind of telemetry, which has an OTLP endpoint of its own. */
interface Signal {
  schema: Message;
  noun: string;
  /** The field of a partial success in JSON. */
  rejected: string;
}

const SPANS: Signal = { schema: REQUEST, noun: "span", rejected: "rejectedSpans" };
const LOGS: Signal = { schema: LOGS_REQUEST, noun: "log record", rejected: "rejectedLogRecords" };

/** One of OTLP's two encodings. An answer is in the encoding of its request. */
interface Encoding {
  toProtobuf(body: Buffer, signal: Signal): Uint8Array | Promise<Uint8Array>;
  success(rejectedCount: number, errorMessage: string, signal: Signal): BodyInit;
  /** A `google.rpc.Status`. */
  failure(message: string): BodyInit;
}

const ENCODINGS = new Map<string, Encoding>([
  ["application/x-protobuf", {
    toProtobuf: (body) => body,
    success: (count, errorMessage) =>
      count === 0 ? "" : new protobuf.Writer()
        .uint32(10).fork().uint32(8).int64(count).uint32(18).string(errorMessage).ldelim()
        .finish() as BodyInit,
    failure: (message) => new protobuf.Writer().uint32(18).string(message).finish() as BodyInit,
  }],
  ["application/json", {
    toProtobuf: (body, { schema }) => convertJson(body, schema),
    success: (count, errorMessage, { rejected }) =>
      JSON.stringify(count ? { partialSuccess: { [rejected]: `${count}`, errorMessage } } : {}),
    failure: (message) => JSON.stringify({ message }),
  }],
]);

/** Answers an OTLP/HTTP trace export. A 200 means that the accepted spans are committed. */
export function receiveSpans(
  req: Request,
  { metrics }: State,
  options?: DecodeOptions,
): Promise<Response> {
  return answer(req, SPANS, async (request) => {
    const ingested = await ingest(metrics.timedStore, await request(), options);
    // An open span is counted when it arrives finished.
    if (!options?.open) metrics.countTaken("spans", ingested);
    return ingested;
  });
}

/** Answers an OTLP/HTTP logs export. A 200 means that the accepted records are committed. */
export function receiveLogs(req: Request, { metrics }: State): Promise<Response> {
  return answer(req, LOGS, async (request) => {
    const ingested = await ingestLogs(metrics.timedStore, await request());
    metrics.countTaken("log_records", ingested);
    return ingested;
  });
}

/** Answers an export of metrics with plain success: anything else makes exporters retry or warn. */
export function discardExport(req: Request): Promise<Response> {
  return answer(req, SPANS, () => Promise.resolve({ accepted: 0, rejected: new Map() }));
}

/** An error in the request's own encoding, or else in JSON. */
export function otlpFailure(req: Request, { status, message, headers }: HttpError): Response {
  const type = ENCODINGS.has(typeOf(req)) ? typeOf(req) : "application/json";
  const response = new Response(ENCODINGS.get(type)!.failure(message), { status, headers });
  response.headers.set("content-type", type);
  return response;
}

function typeOf({ headers }: Request): string {
  return (headers.get("content-type") ?? "").split(";")[0].trim().toLowerCase();
}

async function answer(
  req: Request,
  signal: Signal,
  handle: (request: () => Uint8Array | Promise<Uint8Array>) => Promise<Ingested>,
): Promise<Response> {
  const type = typeOf(req);
  const encoding = ENCODINGS.get(type);
  if (encoding === undefined) {
    const message = `Content-Type must be ${[...ENCODINGS.keys()].join(" or ")}.`;
    return new Response(message, { status: 415 });
  }
  const { rejected } = await withBody(
    req,
    (body) => handle(() => encoding.toProtobuf(body, signal)),
  );
  const count = rejected.values().reduce((sum, some) => sum + some, 0);
  const body = encoding.success(count, describeRejections(rejected, signal.noun), signal);
  return new Response(body, { headers: { "content-type": type } });
}
