// The official exporters keep a process alive while they wait and retry, for many seconds when
// the receiver is down. These requests let go of the process as soon as their body is written.
import { Buffer } from "node:buffer";
import { readFileSync } from "node:fs";
import * as http from "node:http";
import * as https from "node:https";
import { clearTimeout, setTimeout } from "node:timers";
import { readOtlpEnv, readPositiveEnv } from "../env.ts";
import { DeliveryError } from "./exporter.ts";

/** A request: a POST if it has a body. */
export interface Outgoing {
  url: URL;
  headers?: Record<string, string>;
  body?: Uint8Array;
  signal?: AbortSignal;
  timeoutMs?: number;
}

/** An answer, whatever its status. */
export interface Answer {
  status: number;
  /** Whether the server says that it is the nodeartifact viewer. */
  fromViewer: boolean;
  retryAfterMs?: number;
  body: Uint8Array;
}

/** The header by which the viewer identifies itself. */
export const VIEWER_HEADER = "x-nodeartifact";

/** A pending connect or write holds the process, so it may stand still only this long. */
const STALL_MS = 1300;
const PIECE_BYTES = 65_536;
const MAX_ANSWER_BYTES = 65_536;
const BUSY_STATUSES = new Set([429, 502, 503, 504]);

const agents: { http?: http.Agent; https?: https.Agent } = {};

/** How long an answer may take. */
export function answerTimeoutMs(): number {
  return Math.min(
    readPositiveEnv("OTEL_EXPORTER_OTLP_TRACES_TIMEOUT", "OTEL_EXPORTER_OTLP_TIMEOUT") ?? 10_000,
    readPositiveEnv("OTEL_BSP_EXPORT_TIMEOUT") ?? Infinity,
  );
}

/** The authority to trust and the client's certificate, as OpenTelemetry's variables name them. */
export function tlsOptions(): Partial<Record<"ca" | "cert" | "key", string>> {
  const read = (name: string): string | undefined => {
    const path = readOtlpEnv(name);
    return path && readFileSync(path, "utf8");
  };
  return { ca: read("CERTIFICATE"), cert: read("CLIENT_CERTIFICATE"), key: read("CLIENT_KEY") };
}

/** Sends a request. Rejects only when no answer comes. Redirects are not followed. */
export function request(outgoing: Outgoing): Promise<Answer> {
  const { url, headers, body, signal, timeoutMs = answerTimeoutMs() } = outgoing;
  const [client, agent] = url.protocol === "https:"
    ? [https, agents.https ??= new https.Agent({ keepAlive: true, ...tlsOptions() })]
    : [http, agents.http ??= new http.Agent({ keepAlive: true })];
  return new Promise((resolve, reject) => {
    const sent = client.request(url, { method: body ? "POST" : "GET", headers, agent });
    let timer: ReturnType<typeof setTimeout> | undefined;
    let settled = false;
    const settle = (): void => {
      settled = true;
      clearTimeout(timer);
      signal?.removeEventListener("abort", abandon);
    };
    const fail = (reason: string): void => {
      if (settled) return;
      settle();
      reject(new DeliveryError("down", reason));
      sent.destroy();
    };
    const abandon = (): void => fail("no answer");
    const allow = (ms: number): void => {
      clearTimeout(timer);
      if (!settled) (timer = setTimeout(fail, ms, `no answer within ${ms} ms`)).unref();
    };
    signal?.addEventListener("abort", abandon);
    sent.on("error", (error: Error & { code?: string }) => fail(error.message || `${error.code}`));
    sent.on("finish", () => {
      sent.socket?.unref();
      allow(timeoutMs);
    });
    sent.on("response", (response) => {
      const chunks: Buffer[] = [];
      let size = 0;
      const finish = (): void => {
        settle();
        resolve({
          status: response.statusCode ?? 0,
          fromViewer: response.headers[VIEWER_HEADER] === "1",
          retryAfterMs: Number(response.headers["retry-after"]) * 1000 || undefined,
          body: Buffer.concat(chunks),
        });
      };
      response.on("error", finish).on("end", finish).on("data", (chunk: Buffer) => {
        if ((size += chunk.length) <= MAX_ANSWER_BYTES) return void chunks.push(chunk);
        finish();
        sent.destroy();
      });
    });
    const moved = (): void => {
      if (!sent.writableFinished) allow(Math.min(STALL_MS, timeoutMs));
    };
    sent.on("socket", (socket) => {
      if (socket.connecting) socket.once("lookup", moved).once("connect", moved);
    });
    writeBody(sent, body, moved);
  });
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
    moved();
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
  const kind = BUSY_STATUSES.has(status) ? "busy" : "refused";
  throw new DeliveryError(kind, `status ${status} ${said}`.trim(), { status, retryAfterMs });
}
