// The official exporters keep a process alive while they wait and retry, for many seconds when
// the receiver is down. These requests let go of the process wherever the runtime allows it.
import { Buffer } from "node:buffer";
import { readFileSync } from "node:fs";
import * as http from "node:http";
import * as https from "node:https";
import { isIP } from "node:net";
import { readOtlpEnv } from "../../env.ts";
import { type Delivery, DeliveryError } from "../exporter.ts";
import { Stopwatch } from "../stopwatch.ts";
import { exitTimeoutMs, exportTimeoutMs } from "../timeouts.ts";

/** An HTTP request. It is a POST if it has a body. */
export interface Outgoing {
  url: URL;
  headers?: Record<string, string>;
  body?: Uint8Array;
  timeoutMs?: number;
}

/** An HTTP response with any status. */
export interface Answer {
  status: number;
  /** Whether the server says that it is the nodeartifact viewer. */
  fromViewer: boolean;
  retryAfterMs?: number;
  body: Uint8Array;
}

/** The header by which the viewer identifies itself. */
export const VIEWER_HEADER = "x-nodeartifact";

const PIECE_BYTES = 65_536;
/** This is large enough for the journal's list of missing blocks in a very long conversation. */
const MAX_ANSWER_BYTES = 8 << 20;
const BUSY_STATUSES = new Set([408, 429, 502, 503, 504]);
/**
 * A stalled connection delays the exit. For this long afterwards, requests to that receiver fail at
 * once, so that the flush at exit does not stall a second time.
 */
const AFTER_STALL_MS = 250;

/** The steps of a request. Each value is the message for a timeout in that step. */
const STEP = {
  lookup: "no address",
  connect: "no connection",
  handshake: "no TLS handshake",
  write: "no progress in sending",
  answer: "no answer",
};

const agents: { http?: http.Agent; https?: https.Agent } = {};
const lastStalls = new Map<string, { at: number; error: DeliveryError }>();

/** Reads the CA certificate and the client's certificate that OpenTelemetry's variables name. */
export function tlsOptions(): Partial<Record<"ca" | "cert" | "key", string>> {
  const read = (name: string): string | undefined => {
    const path = readOtlpEnv(name);
    return path && readFileSync(path, "utf8");
  };
  return { ca: read("CERTIFICATE"), cert: read("CLIENT_CERTIFICATE"), key: read("CLIENT_KEY") };
}

/** Sends a request. Rejects only when no answer comes. Redirects are not followed. */
export function request(outgoing: Outgoing, delivery?: Delivery): Promise<Answer> {
  const { url, headers, body, timeoutMs = exportTimeoutMs() } = outgoing;
  const stall = lastStalls.get(url.origin);
  if (stall && performance.now() - stall.at < AFTER_STALL_MS && !delivery?.mayHoldProcess?.()) {
    return Promise.reject(stall.error);
  }
  const isTls = url.protocol === "https:";
  const [client, agent] = isTls
    ? [https, agents.https ??= new https.Agent({ keepAlive: true, ...tlsOptions() })]
    : [http, agents.http ??= new http.Agent({ keepAlive: true })];
  return new Promise((resolve, reject) => {
    delivery?.signal.throwIfAborted();
    const sent = client.request(url, { method: body ? "POST" : "GET", headers, agent });
    let step = isIP(url.hostname.replace(/[[\]]/g, "")) ? STEP.connect : STEP.lookup;
    /** Once an answer has begun or the request has been given up, errors are of no interest. */
    let isDecided = false;
    const enter = (next: string): void => {
      step = next;
      stopwatch.reset();
      delivery?.progress();
    };
    const stopwatch = new Stopwatch(() => {
      // Nothing has been written yet, so an exit that gave up now would lose the spans for sure.
      if (step === STEP.lookup || step === STEP.handshake) delivery?.progress();
      // On Node a pending connect holds the process even when its socket is unreferenced.
      const isBrief = step === STEP.connect && !delivery?.mayHoldProcess?.();
      const limitMs = isBrief ? Math.min(exitTimeoutMs(), timeoutMs) : timeoutMs;
      if (stopwatch.elapsedMs < limitMs) return;
      const kind = limitMs < timeoutMs ? "stalled" : "silent";
      const error = new DeliveryError(kind, `${step} within ${limitMs} ms`);
      if (isBrief) lastStalls.set(url.origin, { at: performance.now(), error });
      fail(error);
    }, { holdsProcess: false });
    const settle = (): void => {
      stopwatch.stop();
      delivery?.signal.removeEventListener("abort", abandon);
    };
    const fail = (error: DeliveryError): void => {
      isDecided = true;
      settle();
      reject(error);
      sent.destroy();
    };
    const abandon = (): void => fail(new DeliveryError("down", "abandoned"));
    delivery?.signal.addEventListener("abort", abandon);
    sent.on("error", (error: Error & { code?: string }) => {
      if (isDecided) return;
      // The receiver may just have closed an idle connection, so the request is repeated at once.
      if (sent.reusedSocket) resolve(request(outgoing, delivery));
      fail(new DeliveryError("down", error.message || `${error.code}`));
    });
    sent.on("socket", (socket) => {
      socket.unref();
      if (!socket.connecting) return enter(STEP.write);
      socket.once("lookup", () => enter(STEP.connect));
      socket.once("connect", () => enter(isTls ? STEP.handshake : STEP.write));
      socket.once("secureConnect", () => enter(STEP.write));
    });
    sent.on("finish", () => enter(STEP.answer));
    sent.on("response", async (response) => {
      isDecided = true;
      const answer = await readAnswer(response);
      settle();
      resolve(answer);
      // A receiver may refuse a request before it has read all of it.
      if (!sent.writableEnded || !response.complete) sent.destroy();
    });
    writeBody(sent, body, () => enter(STEP.write));
  });
}

function readAnswer(response: http.IncomingMessage): Promise<Answer> {
  return new Promise((resolve) => {
    const chunks: Buffer[] = [];
    let size = 0;
    const finish = (): void =>
      resolve({
        status: response.statusCode ?? 0,
        fromViewer: response.headers[VIEWER_HEADER] === "1",
        retryAfterMs: retryAfterMs(response.headers),
        body: Buffer.concat(chunks),
      });
    response.on("error", finish).on("end", finish).on("data", (chunk: Buffer) => {
      if ((size += chunk.length) <= MAX_ANSWER_BYTES) chunks.push(chunk);
      else finish();
    });
  });
}

/** `Retry-After` holds seconds or a date. The date is by the receiver's clock, not by ours. */
function retryAfterMs({ "retry-after": value = "", date = "" }: http.IncomingHttpHeaders): number {
  const ms = isNaN(Number(value))
    ? Date.parse(value) - (Date.parse(date) || Date.now())
    : Number(value) * 1000;
  return ms > 0 ? ms : 0;
}

/** Writes in pieces, so that a slow link can be told from a receiver that has stopped reading. */
function writeBody(
  sent: http.ClientRequest,
  body: Uint8Array | undefined,
  moved: () => void,
): void {
  if (body) sent.setHeader("content-length", body.length);
  const write = (offset: number): void => {
    if (sent.destroyed) return;
    if (offset > 0) moved();
    const end = offset + PIECE_BYTES;
    if (!body || end >= body.length) sent.end(body?.subarray(offset));
    else sent.write(body.subarray(offset, end), () => write(end));
  };
  write(0);
}

/** Throws unless the answer is a success. */
export function expectSuccess({ status, retryAfterMs, body }: Answer): void {
  if (status >= 200 && status < 300) return;
  // An OTLP error in protobuf is a few bytes of framing and then its text.
  const said = new TextDecoder().decode(body.subarray(0, 300)).replace(
    /^.{0,2}[\p{Cc}\ufffd]./su,
    "",
  );
  const kind = BUSY_STATUSES.has(status) ? "busy" : status === 413 ? "tooLarge" : "refused";
  throw new DeliveryError(kind, `status ${status} ${said}`.trim(), { status, retryAfterMs });
}
