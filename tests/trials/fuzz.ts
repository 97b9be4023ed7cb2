import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { gzipSync } from "node:zlib";
import { Prose } from "../../bench/prose.ts";
import { type JsonSpan, toRequest } from "../../bench/traffic.ts";
import { Conversations } from "../../bench/conversations.ts";
import { ALL_DIALECTS } from "../../bench/dialects.ts";
import { UPLOAD_HEADERS } from "../../model/files/import_upload.ts";
import { objectToProtobuf } from "../../server/otlp/from_json.ts";
import { type JsonObject, spansToJson } from "../../server/otlp/to_json.ts";
import { readSample, SAMPLES } from "../support/samples.ts";
import { JSON_TYPE, PROTOBUF, startServer } from "../support/server.ts";

const HANG_MS = 30_000;
const FRAGMENTS = [
  ...'"\\{}[],:-\0\n\ufeff<',
  ...[
    "null",
    "true",
    "NaN",
    "1e999",
    "-1",
    "18446744073709551616",
    "\\ud800",
    "__proto__",
    "[[[[[[[[",
  ],
];
const ODD_VALUES = [
  null,
  true,
  -1,
  1e300,
  "",
  "x",
  "__proto__",
  "constructor",
  [],
  [null],
  [[]],
  {},
  { type: 1 },
];
const SEARCHES = [
  'refund "order A-1001" -status:failed text:"has shipped" tool:get_order_status',
  "duration:>1.5s tokens:<=4k cost:>0.01 after:2026-01-15 before:2h model:gpt -text:注文 https://a.test/b",
];

function mutateBytes(original: Uint8Array, prose: Prose) {
  let bytes = Buffer.from(original);
  for (let edits = prose.int(1, 3); edits > 0; edits--) {
    const at = prose.int(0, bytes.length);
    const from = prose.int(0, bytes.length);
    const [inserted, removed] = prose.pick<[Uint8Array, number]>([
      [Buffer.of(prose.int(0, 255)), 1],
      [Buffer.of(prose.int(0, 255)), 1],
      [Buffer.from(prose.pick(FRAGMENTS)), prose.int(0, 8)],
      [bytes.subarray(from, from + prose.int(1, 200)), 0],
      [Buffer.of(), prose.pick([1, 30, Infinity])],
    ]);
    bytes = Buffer.concat([bytes.subarray(0, at), inserted, bytes.subarray(at + removed)]);
  }
  return bytes;
}

/** Replaces a part of a JSON value, so that it stays JSON and reaches the code behind the parser. */
function mutateJson(value: unknown, prose: Prose): unknown {
  if (typeof value !== "object" || value === null || prose.random() < 0.15) {
    return prose.pick(ODD_VALUES);
  }
  const key = prose.pick(Object.keys(value));
  return key === undefined
    ? value
    : Object.assign(value, { [key]: mutateJson(Reflect.get(value, key), prose) });
}

/** A valid request in which attributes hold what no SDK would put there. */
function oddRequest(json: Buffer, prose: Prose) {
  const request = JSON.parse(json.toString());
  const spans = request.resourceSpans.flatMap((group: { scopeSpans: [] }) => group.scopeSpans)
    .flatMap((scope: { spans: [] }) => scope.spans);
  const traceId = prose.hex(16);
  for (const span of spans) {
    span.traceId = traceId;
    if (prose.random() < 0.05) span.parentSpanId = prose.pick<JsonSpan>(spans).spanId;
    if (prose.random() < 0.05) span.endTimeUnixNano = prose.pick(["0", String(2n ** 63n - 1n)]);
    for (const attribute of span.attributes ?? []) {
      const text = attribute.value?.stringValue ?? "";
      if (prose.random() > 0.2) continue;
      attribute.value = /^[[{].*[\]}]$/s.test(text) && prose.random() < 0.8
        ? { stringValue: JSON.stringify(mutateJson(tryJson(text), prose)) }
        : prose.pick([
          {},
          { intValue: "-9223372036854775808" },
          { doubleValue: "NaN" },
          { bytesValue: "AA==" },
          {
            arrayValue: {},
          },
          { kvlistValue: {} },
          { stringValue: mutateBytes(Buffer.from(text), prose).toString() },
        ]);
    }
  }
  return { traceId, spanId: prose.pick<JsonSpan>(spans).spanId, body: objectToProtobuf(request) };
}

function tryJson(text: string) {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** Sends seeded mutations of real inputs. Throws on a 5xx or a hang, and counts the statuses. */
export async function fuzzTrial(inputs: number, seed: number) {
  await using server = await startServer();
  const prose = new Prose(seed);
  const requests = ["nodestep", "sdk"].flatMap((folder) =>
    [...Deno.readDirSync(new URL(folder, SAMPLES))].map(({ name }) => name).sort()
      .filter((name) => !/^(expected|README|logs)/.test(name))
      .map((name) => spansToJson(readSample(`${folder}/${name}`)))
  );
  // Mutated conversations repeat most of what is stored already, so they exercise deduplication.
  for (const dialect of ALL_DIALECTS) {
    const thread = new Conversations(seed, dialect, { runs: () => 1, turns: () => 3 }).thread();
    requests.push(toRequest(thread) as JsonObject);
  }
  const protobufs = requests.map((request) => objectToProtobuf(request));
  const jsons = requests.map((request) => Buffer.from(`${JSON.stringify(request)}\n`));
  const answers = new Map<number, number>();
  let input = 0;

  async function ask(path: string, init: RequestInit = {}) {
    const response = await fetch(server.url + path, {
      ...init,
      signal: AbortSignal.timeout(HANG_MS),
    });
    const text = await response.text();
    assert.ok(
      // A 415 would mean that the input never reached a decoder.
      response.status < 500 && response.status !== 415,
      `input ${input} of seed ${seed}, ${path}: ${response.status} ${text.slice(0, 200)}`,
    );
    answers.set(response.status, (answers.get(response.status) ?? 0) + 1);
  }
  const post = (path: string, headers: HeadersInit, body: Uint8Array) =>
    ask(path, { method: "POST", headers, body: body as BodyInit });
  const mutated = (originals: Uint8Array[]) => mutateBytes(prose.pick(originals), prose);

  const kinds = [
    () => post("/v1/traces", PROTOBUF, mutated(protobufs)),
    () => post("/v1/traces", JSON_TYPE, mutated(jsons)),
    () =>
      post(
        "/v1/traces",
        { ...PROTOBUF, "content-encoding": "gzip" },
        mutated([gzipSync(prose.pick(protobufs))]),
      ),
    () =>
      post(
        "/api/v1/import",
        UPLOAD_HEADERS,
        mutated(prose.pick([jsons, protobufs, [gzipSync(prose.pick(jsons))]])),
      ),
    () =>
      ask(
        `/api/v1/traces?limit=1&${new URLSearchParams({
          q: `${mutated(SEARCHES.map((q) => Buffer.from(q)))}`,
        })}`,
      ),
  ];
  async function readOddTrace() {
    const { traceId, spanId, body } = oddRequest(prose.pick(jsons), prose);
    await post("/v1/traces", PROTOBUF, body);
    const { thread } = (await server.json(`/api/v1/traces/${traceId}`)).trace;
    const trace = `/traces/${traceId}`;
    const other = (await server.json("/api/v1/traces?limit=1")).traces[0].traceId;
    const span = `${trace}/spans/${spanId}`;
    for (const path of [`${trace}?graph`, `${trace}/timeline`, span, `/api/v1${span}`]) {
      await ask(path);
    }
    await ask(`/compare?a=${traceId}&b=${other}`);
    if (thread) await ask(`/threads/${encodeURIComponent(thread)}`);
    await ask(`/api/v1${trace}`, { method: "DELETE" });
  }

  for (; input < inputs; input++) await (input % 16 === 0 ? readOddTrace() : prose.pick(kinds)());
  for (const path of ["/", "/experiments", "/api/v1/export"]) await ask(path);
  return answers;
}
