import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { replaceMethod, turnClock } from "../../tests/support/clock.ts";
import { jsonLog, toLogsRequest } from "../../tests/support/logs.ts";
import { jsonSpan, toRequest } from "../../tests/support/spans.ts";
import { jsonToProtobuf } from "../otlp/from_json.ts";
import { LOGS_REQUEST, REQUEST } from "../otlp/schema.ts";
import { convertJson } from "./json_request.ts";

const TEXT = 'é 返金 "spans":[ ]}, \\ '.repeat(500);
const spans = (first, length) =>
  Array.from({ length }, (_, at) => jsonSpan(1, first + at, { values: { text: TEXT, at } }));
const group = (service, list) => toRequest(list, { "service.name": service }).resourceSpans[0];
const LARGE = { resourceSpans: [group("a", spans(1, 200)), {}, group("b", spans(201, 100))] };
const JSON_TEXT = JSON.stringify(LARGE);
const OTHER = JSON.stringify(spans(999, 1));
const withGroup = (json) => JSON_TEXT.replace(",{},", `,${json},`);
const withResourceValue = (json) => JSON_TEXT.replace('{"stringValue":"a"}', json);

/** Checks that a text converts as it does whole, and returns the longest text that was parsed. */
async function assertAsWhole(text, schema = REQUEST) {
  const whole = jsonToProtobuf(text.replace("\ufeff", ""), { schema });
  const { parse } = JSON;
  let longest = 0;
  using _parse = replaceMethod(JSON, "parse", (text) => {
    longest = Math.max(longest, text.length);
    return parse(text);
  });
  assert.equal(Buffer.compare(await convertJson(Buffer.from(text), schema), whole), 0);
  return longest;
}

Deno.test("a large request is parsed in parts, and becomes the same bytes", async () => {
  const texts = [
    JSON_TEXT,
    `\ufeff${JSON.stringify(LARGE, null, 2).replaceAll("\n", "\r\n")}`,
    JSON_TEXT.replaceAll(/"(\d{19})"/g, "$1"),
    JSON_TEXT.replaceAll("scopeSpans", "scope_spans"),
    withGroup(String.raw`{"scopeSpans":[{"sp\u0061ns":${OTHER}},{"spans":[]}]}`),
    ...["1e999", "-0.0", "NaN"].map((number) => withResourceValue(`{"doubleValue":${number}}`)),
    withResourceValue('{"intValue":9007199254740993}'),
  ];
  for (const text of texts) assert.ok(await assertAsWhole(text) < 300_000);
  // Equal records in separate groups would be taken for a repeated request.
  const logs = toLogsRequest(Array(300).fill(jsonLog(1, 1, TEXT)));
  assert.ok(await assertAsWhole(JSON.stringify(logs), LOGS_REQUEST) < 300_000);
});

Deno.test("lists that OTLP or JSON ignores are ignored in a large request too", async () => {
  await assertAsWhole(JSON_TEXT.replace('"spans":[', `"spans":${OTHER},$&`));
  await assertAsWhole(JSON_TEXT.replace("{", `{"unknown":{"spans":${OTHER}},`));
  await assertAsWhole(JSON_TEXT.replace("{", '{"unknown":{"spans":[1,2]},'));
});

Deno.test("other work goes on while a large request is converted", async () => {
  using clock = turnClock();
  const { parse } = JSON;
  using _slow = replaceMethod(JSON, "parse", (...args) => {
    clock.spend(50);
    return parse(...args);
  });
  await convertJson(Buffer.from(JSON_TEXT), REQUEST);
  assert.ok(clock.turns >= 4, `It took ${clock.turns} turns.`);
});

Deno.test("a large request is refused as a small one is, with the place of the fault", async () => {
  const oneSpan = JSON.stringify(jsonSpan(1, 1, { values: { text: TEXT.repeat(40) } }));
  const withSpans = (json) => withGroup(`{"scopeSpans":[{"spans":[${json}]}]}`);
  const faults = [
    [JSON_TEXT.replace('"span 290"', "290"), /^resourceSpans\[2\]\S+\.spans\[89\]\.name must be/],
    [JSON_TEXT.replace('"span 290"', '"" 1'), `position ${JSON_TEXT.indexOf('"span 290"') + 3}\\b`],
    [withGroup('{"scopeSpans":[{"Spans":[{}]}]}'), /^resourceSpans\[1\]\S+ must have "spans"/],
    [withGroup(`{"spans":${OTHER}}`), /^resourceSpans\[1\] must have "scopeSpans"/],
    [withResourceValue('{"stringValue":12345678901234567}'), /must be a string/],
    [withSpans(`${oneSpan},`), /^not JSON/],
    [withSpans(`${"{},".repeat(2.1e6)}{}`), /4,000,000 values/],
    [JSON_TEXT.slice(0, -20_000), /^not JSON/],
  ];
  for (const [text, message] of faults) {
    await assert.rejects(convertJson(Buffer.from(text), REQUEST), { message: RegExp(message) });
  }
});
