// These tests spell out each limit instead of importing it, because docs/limits.md promises the number.
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import protobuf from "protobufjs/minimal.js";
import { cliArgs, serveArgs, spawnListener } from "../support/process.ts";
import { JSON_TYPE, PROTOBUF, startServer, tempFolder } from "../support/server.ts";
import { spanId, traceId } from "../support/spans.ts";

export const MIB = 2 ** 20;
const HEAP_MIB = 384;
const HANG_MS = 180_000;

/** Adds `ask`, which gets a path, or posts a body: bytes as protobuf, and anything else as JSON. */
function withAsk<Server extends { url: string }>(server: Server) {
  async function ask(path: string, body?: unknown, headers = {}) {
    const isBytes = body instanceof Uint8Array || body instanceof ReadableStream;
    const response = await fetch(server.url + path, {
      method: body === undefined ? "GET" : "POST",
      headers: { ...isBytes ? PROTOBUF : JSON_TYPE, ...headers },
      body: isBytes || typeof body === "string" ? body as BodyInit : JSON.stringify(body),
      redirect: "manual",
    });
    return { status: response.status, text: await response.text() };
  }
  return { ...server, ask };
}

/** A server in this process, for limits that are too small to strain memory. Use `await using`. */
export async function localServer(options = {}) {
  return withAsk(await startServer(options));
}

/** A server process that dies if its heap outgrows the cap, or if the test hangs. Use `await using`. */
export async function cappedServer() {
  const folder = tempFolder();
  const database = `${folder.path}/test.db`;
  const args = cliArgs(serveArgs(database), [`--v8-flags=--max-old-space-size=${HEAP_MIB}`]);
  const server = await spawnListener(Deno.execPath(), { args });
  const watchdog = setTimeout(() => server.kill(), HANG_MS);
  return {
    ...withAsk(server),
    database,
    async [Symbol.asyncDispose]() {
      clearTimeout(watchdog);
      await server.kill();
      folder[Symbol.dispose]();
    },
  };
}

type Answer = { status: number; text: string };

/** Expects success at the limit, and a refusal with this status and message at one more. */
export async function assertLimit(
  limit: number,
  attempt: (size: number) => Promise<Answer>,
  status: number,
  message: RegExp,
) {
  const within = await attempt(limit);
  assert.ok(within.status < 400, `${within.status} at ${limit}: ${within.text.slice(0, 200)}`);
  const past = await attempt(limit + 1);
  assert.equal(past.status, status, `past ${limit}: ${past.text.slice(0, 200)}`);
  assert.match(past.text, message);
}

/** A protobuf field that holds these parts. */
export function field(number: number, ...parts: (Uint8Array | string)[]) {
  const content = Buffer.concat(parts.map((part) => Buffer.from(part)));
  return new protobuf.Writer().uint32(number << 3 | 2).bytes(content).finish();
}

/** A span with numbered ids and these encoded fields, as a field of its scope. */
export function rawSpan(trace: number, span: number, ...fields: Uint8Array[]) {
  const [ofTrace, own] = [traceId(trace), spanId(span)].map((id) => Buffer.from(id, "hex"));
  return field(2, field(1, ofTrace), field(2, own), ...fields);
}

/** A protobuf export request with one resource and one scope, which hold these encoded spans. */
export const rawRequest = (spans: Uint8Array) => field(1, field(2, spans));

export const repeated = (bytes: Uint8Array, times: number) =>
  Buffer.alloc(bytes.length * Math.floor(times), bytes);

/** The results of `make` for the numbers from 1 to `length`. */
export const numbered = <T>(length: number, make: (number: number) => T) =>
  Array.from({ length }, (_, at) => make(at + 1));
