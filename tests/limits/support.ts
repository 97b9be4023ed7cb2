// The limits in these tests are written out, and not imported, because docs/limits.md promises them.
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import protobuf from "protobufjs/minimal.js";
import { MAIN, spawnListener } from "../support/process.ts";
import { JSON_TYPE, PROTOBUF, tempFolder } from "../support/server.ts";
import { spanId, traceId } from "../support/spans.ts";

export const MIB = 2 ** 20;
const HEAP_MIB = 384;
const HANG_MS = 180_000;

/** A server process that dies if its heap outgrows the cap, or if the test hangs. Use `await using`. */
export async function cappedServer({ env = {}, denoFlags = [] as string[] } = {}) {
  const folder = tempFolder();
  const database = `${folder.path}/test.db`;
  const run = ["run", "-A", "-q", `--v8-flags=--max-old-space-size=${HEAP_MIB}`, ...denoFlags];
  const server = await spawnListener(Deno.execPath(), {
    args: [...run, MAIN, "serve", "--port=0", `--database=${database}`],
    env,
  });
  const hang = setTimeout(() => server.kill(), HANG_MS);

  /** With a body it posts: bytes as protobuf, and text or an object as JSON. */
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

  return {
    ...server,
    database,
    ask,
    async [Symbol.asyncDispose]() {
      clearTimeout(hang);
      await server.kill();
      folder[Symbol.dispose]();
    },
  };
}

type Answer = { status: number; text: string };

/** Expects success at the limit, and one past it a refusal with this status and message. */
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

export function rawSpan(trace: number, span: number, ...fields: Uint8Array[]) {
  const [ofTrace, own] = [traceId(trace), spanId(span)].map((id) => Buffer.from(id, "hex"));
  return field(2, field(1, ofTrace), field(2, own), ...fields);
}

export const rawRequest = (spans: Uint8Array) => field(1, field(2, spans));

export const repeated = (bytes: Uint8Array, times: number) =>
  Buffer.alloc(bytes.length * Math.floor(times), bytes);

export const numbered = <T>(length: number, make: (number: number) => T) =>
  Array.from({ length }, (_, at) => make(at + 1));
