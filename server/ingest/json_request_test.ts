import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { jsonLog, toLogsRequest } from "../../tests/support/logs.ts";
import { jsonSpan, toRequest } from "../../tests/support/spans.ts";
import { decodeRequest } from "../otlp/decode.ts";
import { encodeRequest } from "../otlp/encode.ts";
import { jsonToProtobuf } from "../otlp/from_json.ts";
import { readLogRecords } from "../otlp/log_record.ts";
import { LOGS_REQUEST, REQUEST } from "../otlp/schema.ts";
import { convertJson } from "./json_request.ts";

const TEXT = 'é 返金 "spans":[ ]}, \\ '.repeat(300);
const spans = (first, length) =>
  Array.from({ length }, (_, at) => jsonSpan(1, first + at, { values: { text: TEXT, at } }));
const group = (service, list) => toRequest(list, { "service.name": service }).resourceSpans[0];
const LARGE = { resourceSpans: [group("a", spans(1, 200)), {}, group("b", spans(201, 100))] };
const JSON_TEXT = JSON.stringify(LARGE);

const convert = (text) => convertJson(Buffer.from(text), REQUEST, "spans");
const eachSpan = (request) =>
  decodeRequest(request).spans.map((span) => encodeRequest([span]).toBase64());
const countGroups = (members) => new Set(members.map(({ resource }) => resource)).size;

Deno.test("a large request is converted in parts, to the same spans", async () => {
  const texts = [
    JSON_TEXT,
    `\ufeff${JSON.stringify(LARGE, null, 2).replaceAll("\n", "\r\n")}`,
    JSON_TEXT.replaceAll(/"(\d{19})"/g, "$1"),
    JSON_TEXT.replaceAll("scopeSpans", "scope_spans"),
  ];
  const expected = eachSpan(jsonToProtobuf(JSON_TEXT));
  assert.equal(expected.length, 300);
  for (const text of texts) {
    const request = await convert(text);
    assert.deepEqual(eachSpan(request), expected);
    assert.ok(countGroups(decodeRequest(request).spans) > 8);
  }
});

Deno.test("a large request of logs is converted in parts, to the same records", async () => {
  const text = JSON.stringify(
    toLogsRequest(Array.from({ length: 300 }, (_, at) => jsonLog(1, 1, TEXT, { at }))),
  );
  const [whole, inParts] = [
    jsonToProtobuf(text, undefined, LOGS_REQUEST),
    await convertJson(Buffer.from(text), LOGS_REQUEST, "logRecords"),
  ].map((request) => [...readLogRecords(request)]);
  const each = (records) => records.map(({ bytes }) => bytes.toBase64());
  assert.deepEqual(each(inParts), each(whole));
  assert.ok(whole.length === 300 && countGroups(inParts) > 8);
});

Deno.test("keys that are repeated or escaped mean in a large request what they do in JSON", async () => {
  const other = JSON.stringify(spans(999, 1));
  const texts = [
    JSON_TEXT.replace('"spans":[', `"spans":${other},$&`),
    JSON_TEXT.replace('"spans":[', String.raw`"sp\u0061ns":[`),
    JSON_TEXT.replace(",{},", String.raw`,{"scopeSpans":[{"sp\u0061ns":${other}}]},`),
    JSON_TEXT.replace("{", `{"unknown":{"spans":${other}},`),
  ];
  for (const text of texts) {
    assert.deepEqual(eachSpan(await convert(text)), eachSpan(jsonToProtobuf(text)));
  }
});

Deno.test("a fault in a large request is named by its place in the whole", async () => {
  const faults = [
    ['"span 290"', "290", /^resourceSpans\[2\]\.scopeSpans\[0\]\.spans\[89\]\.name must be/],
    ['"span 290"', '"" 1', new RegExp(`position ${JSON_TEXT.indexOf('"span 290"') + 3}\\b`)],
    [",{},", ',{"scopeSpans":[{"Spans":[{}]}]},', /^resourceSpans\[1\]\.scopeSpans\[0\] must have/],
  ];
  for (const [from, to, message] of faults) {
    await assert.rejects(convert(JSON_TEXT.replace(from, to)), { message });
  }
});
