import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { gzipSync } from "node:zlib";
import * as fc from "fast-check";
import { jsonSpan, toProtobuf, toRequest } from "../../tests/support/spans.ts";
import { decodeRequest } from "../otlp/decode.ts";
import type { EncodedSpan } from "../otlp/encoded_span.ts";
import { objectToProtobuf } from "../otlp/from_json.ts";
import { spansToJson } from "../otlp/to_json.ts";
import { readFile } from "./read_file.ts";
import { MAX_PIECE_BYTES } from "./splitter.ts";

const AWKWARD = 'é 返金 😀 \ufeff "}{" ]\\ {"resourceSpans": \\\\';
const request = (span: number) => toRequest([jsonSpan(1, span, { values: { text: AWKWARD } })]);
const [A, B, C] = [1, 2, 3].map((span) => JSON.stringify(request(span)));
const pretty = (span: number, indent: number | string = 2) =>
  JSON.stringify(request(span), null, indent);
const proto = (span: number) => toProtobuf([jsonSpan(1, span)]);

async function read(content: string | Uint8Array, chunkSize = 65536) {
  const bytes = Buffer.from(content);
  function* chunks() {
    for (let at = 0; at < bytes.length; at += chunkSize) yield bytes.subarray(at, at + chunkSize);
  }
  const records = await Array.fromAsync(readFile(ReadableStream.from(chunks())));
  const spans = records.flatMap((it) => it.kind === "spans" ? decodeRequest(it.request).spans : []);
  return {
    spans,
    ids: spans.map(({ spanId }) => parseInt(spanId, 16)),
    problems: records.flatMap((it) => it.kind === "problem" ? `${it.line}: ${it.message}` : []),
  };
}

const LAYOUTS = {
  "one a line": `${A}\n${B}\n${C}\n`,
  "no last line feed": `${A}\n${B}\n${C}`,
  "CRLF": `${A}\r\n${B}\r\n${C}\r\n`,
  "CR": `${A}\r${B}\r${C}\r`,
  "a byte-order mark on each joined file": `\ufeff${A}\n\ufeff${B}\n\ufeff${C}\n`,
  "blank and padded lines": `\n\n  ${A} \n \t\n\t${B}\n\n${C}\n\n`,
  "back to back": A + B + C,
  "pretty-printed": [pretty(1), pretty(2, "\t"), pretty(3, 4)].join("\n"),
  "pretty-printed after a blank line": `\n${pretty(1)}${pretty(2)}\n${C}`,
  "pretty-printed without indentation": `${pretty(1).replace(/^ +/gm, "")}\n${B}\n${C}`,
  "an array": `[${A},${B},${C}]`,
  "a pretty-printed array": JSON.stringify([1, 2, 3].map(request), null, 2),
  "among metrics and logs": `{"resourceMetrics":[]}\n${A}\n{"resourceLogs":[{}]}\n${B}\n${C}`,
  "gzip": gzipSync(`\ufeff${A}\n${B}\n${C}`),
  "gzip members": Buffer.concat([A, B, C].map((line) => gzipSync(`${line}\n`))),
};

Deno.test("the layout of a file, and where its chunks end, change nothing", async () => {
  for (const [name, content] of Object.entries(LAYOUTS)) {
    for (const chunkSize of [1, 7, 600, 65536]) {
      const { spans, ids, problems } = await read(content, chunkSize);
      assert.deepEqual({ ids, problems }, { ids: [1, 2, 3], problems: [] }, name);
      assert.equal(spans[2].attributes.get("text"), AWKWARD, name);
    }
  }
});

Deno.test("a line that is cut at any place is reported, and costs no other line", async () => {
  for (let length = 1; length < B.length; length++) {
    const cut = B.slice(0, length);
    for (
      const [ending, ids] of [[`\n${C}\n`, [1, 3]], [`\r\n\r\n${C}`, [1, 3]], ["", [1]]] as const
    ) {
      const found = await read(`${A}\n${cut}${ending}`);
      assert.deepEqual(found.ids, ids, cut);
      assert.deepEqual(found.problems, ["2: the JSON that starts here is cut short"], cut);
    }
  }
});

Deno.test("a line that a restarted writer appended to a half-written one is imported", async () => {
  const [first, cut, next, last] = [1, 2, 3, 4].map((span) =>
    JSON.stringify(toRequest([jsonSpan(1, span, { values: { json: { a: [{ b: 1 }] } } })]))
  );
  for (let length = 1; length < cut.length; length++) {
    const { ids, problems } = await read(`${first}\n${cut.slice(0, length)}${next}\n${last}\n`);
    assert.deepEqual(ids, [1, 3, 4], cut.slice(0, length));
    assert.ok(problems.length > 0 && problems.every((problem) => problem.startsWith("2: ")));
  }
});

Deno.test("a pretty-printed document that is cut at any place costs no other", async () => {
  const middle = pretty(2);
  const line = pretty(1).split("\n").length + 1;
  for (let length = 1; length < middle.length; length++) {
    const found = await read(`${pretty(1)}\n${middle.slice(0, length)}\n${pretty(3)}\n`);
    assert.deepEqual(found.ids, [1, 3]);
    assert.deepEqual(found.problems, [`${line}: the JSON that starts here is cut short`]);
  }
});

Deno.test("each kind of bad line is named with its number", async () => {
  const latin1 = Buffer.from(JSON.stringify(toRequest([jsonSpan(1, 9, { name: "é" })])), "latin1");
  const lines = [
    "Server started",
    '{"span_id":"1","name":"old"}',
    '{"resourceSpans":[{"scopeSpans":[{"spans":[{"traceId":"xyz"}]}]}]}',
    '{"resourceSpans":[{"spans":[{}]}]}',
    '{\n  "resourceSpans": [],\n  oops\n}',
    A,
  ];
  const { ids, problems } = await read(
    Buffer.concat([Buffer.from(`${lines.join("\n")}\n`), latin1]),
  );
  assert.deepEqual(ids, [1]);
  const expected = [
    /^1: not a JSON object$/,
    /^2: not OTLP: expected "resourceSpans", but found "span_id", "name"$/,
    /^3: resourceSpans\[0\].scopeSpans\[0\].spans\[0\].traceId must be hex/,
    /^4: resourceSpans\[0\] must have "scopeSpans", but has "spans"$/,
    /^7: not JSON/,
    /^10: not UTF-8/,
  ];
  assert.equal(problems.length, expected.length, problems.join("\n"));
  expected.forEach((pattern, at) => assert.match(problems[at], pattern));
});

Deno.test("long integers and Python's NaN are read exactly", async () => {
  const line = A.replace(/"startTimeUnixNano":"\d+"/, '"startTimeUnixNano":1790000000000000123');
  const { spans } = await read(
    `${line}\n${line.replace(/"stringValue":"é.*?\\\\\\\\"/, '"doubleValue":NaN')}`,
  );
  assert.deepEqual(spans.map(({ start }) => start), [1790000000000000123n, 1790000000000000123n]);
  assert.equal(spans[1].attributes.get("text"), NaN);
});

Deno.test("protobuf is told from JSON even when it starts with a line feed and a brace", async () => {
  const bodies = Array.from(
    { length: 100 },
    (_, length) => toProtobuf([{ ...jsonSpan(1, 1), name: "n".repeat(length) }]),
  );
  const lookalike = bodies.find((body) => body[1] === "{".charCodeAt(0))!;
  assert.deepEqual((await read(lookalike)).ids, [1]);
  const joined = Buffer.concat([1, 2, 3].map(proto));
  for (const content of [joined, gzipSync(joined)]) {
    for (const chunkSize of [1, 65536]) {
      assert.deepEqual((await read(content, chunkSize)).ids, [1, 2, 3]);
    }
  }
  const cut = await read(joined.subarray(0, -5));
  assert.deepEqual([cut.ids, cut.problems], [[1, 2], ["null: the protobuf data is cut short"]]);
});

Deno.test("damaged gzip gives what came before the damage, and says so", async () => {
  const whole = gzipSync(`${A}\n${B}\n${C}\n`);
  const wrongSum = Buffer.concat([whole.subarray(0, -8), Buffer.alloc(8)]);
  const cut = await read(whole.subarray(0, -8));
  assert.deepEqual(cut.ids, [1, 2, 3]);
  for (const { problems } of [cut, await read(wrongSum), await read(whole.subarray(0, 40))]) {
    assert.match(problems.at(-1)!, /the gzip data is broken/);
  }
});

Deno.test("plain lines that follow gzip data are not lost in silence", async () => {
  for (const chunkSize of [100, 65536]) {
    const { problems } = await read(Buffer.concat([gzipSync(`${A}\n`), Buffer.from(B)]), chunkSize);
    assert.match(problems.at(-1)!, /the gzip data is broken/);
  }
});

Deno.test("a document over the size limit is refused, and the next is read", async () => {
  const huge = `{"resourceSpans":[],"x":"${"a".repeat(MAX_PIECE_BYTES + 2 ** 21)}"}`;
  const { ids, problems } = await read(`${A}\n${huge}\n${C}\n`, 2 ** 20);
  assert.deepEqual(ids, [1, 3]);
  assert.deepEqual(problems.length, 1);
  assert.match(problems[0], /^2: .* over the limit of 64 MiB/);
});

function largeRequest() {
  const values = { text: AWKWARD.repeat(100), spans: { spans: [1] } };
  const scope = (name: string, first: number, length: number) => ({
    spans: Array.from({ length }, (_, at) => jsonSpan(1, first + at, { values })),
    scope: { name, attributes: [{ key: "spans", value: { intValue: "1" } }] },
    schemaUrl: `scope ${name}`,
  });
  const group = (name: string, scopeSpans: object[]) => ({
    scopeSpans,
    resource: { attributes: [{ key: "service.name", value: { stringValue: name } }] },
    schemaUrl: `resource ${name}`,
  });
  return {
    resourceSpans: [
      group("a", [scope("b", 1, 150), scope("empty", 0, 0), { scope: {} }]),
      group("c", [scope("d", 151, 1), scope("e", 152, 200)]),
    ],
  };
}

Deno.test("a large document is read in parts that mean the same", async () => {
  const each = (spans: EncodedSpan[]) => spans.map((span) => spansToJson([span]));
  const expected = each(decodeRequest(objectToProtobuf(largeRequest())).spans);
  for (const indent of [0, 2]) {
    const { spans, problems } = await read(JSON.stringify(largeRequest(), null, indent));
    assert.deepEqual(problems, []);
    assert.deepEqual(each(spans), expected);
    assert.ok(new Set(spans.map((span) => span.resource)).size > 5, "it was cut");
  }
});

Deno.test("a fault in a large document is named by its place there, and costs one part", async () => {
  const text = JSON.stringify(largeRequest(), null, 2);
  const field = await read(text.replace('"span 340"', "340"));
  assert.match(field.problems[0], /resourceSpans\[1\].scopeSpans\[1\].spans\[188\].name must/);
  const syntax = await read(text.replace('"span 340"', '"span 340" 1'));
  const line = text.split("\n").findIndex((line) => line.includes('"span 340"')) + 1;
  assert.match(syntax.problems[0], new RegExp(`^${line}: not JSON`));
  for (const { ids, problems } of [field, syntax]) {
    assert.ok(ids.length > 280 && !ids.includes(340) && problems.length === 1);
  }
});

Deno.test("spans under a wrong name are a problem in a large document too", async () => {
  const text = JSON.stringify(largeRequest()).replace('{"scope":{}}', '{"Spans":[{}]}');
  const { ids, problems } = await read(text);
  assert.equal(ids.length, 351);
  assert.match(problems.join(), /^1: resourceSpans\[0\].scopeSpans\[2\] must have "spans"/);
});

Deno.test("an empty group is no problem in a large download of Tempo's", async () => {
  const { ids, problems } = await read(
    JSON.stringify({ batches: [...largeRequest().resourceSpans, {}] }),
  );
  assert.deepEqual([ids.length, problems], [351, []]);
});

Deno.test("a resource keeps its odd numbers in a large document", async () => {
  for (const [json, number] of [["-0.0", -0], ["1e999", Infinity]]) {
    const text = JSON.stringify(largeRequest())
      .replace('{"stringValue":"a"}', `{"doubleValue":${json}}`);
    assert.equal((await read(text)).spans[0].resource.attributes.get("service.name"), number);
  }
});

/** As a Collector on Kubernetes writes them: each resource is larger than its few spans. */
function collectedGroups(count: number) {
  const attributes = Array.from({ length: 40 }, (_, at) => ({
    key: `k8s.${at}`,
    value: { intValue: at },
  }));
  return Array.from({ length: count }, (_, at) => ({
    resource: { attributes },
    scopeSpans: [1, 2, 3].map((span) => ({ spans: [jsonSpan(2, 1000 + 3 * at + span)] })),
  }));
}

for (const key of ["resourceSpans", "resource_spans", "batches"]) {
  Deno.test(`${key} of many small groups may have more values than can be parsed at once`, async () => {
    const groups = [...largeRequest().resourceSpans, ...collectedGroups(22_000), {}];
    const { ids, problems } = await read(JSON.stringify({ [key]: groups }));
    assert.deepEqual([new Set(ids).size, ids.length, problems], [66_351, 66_351, []]);
  });

  Deno.test(`a fault in one of many small groups of ${key} costs only that group`, async () => {
    const text = JSON.stringify({ [key]: [...collectedGroups(500), {}] }, null, 2);
    const { ids, problems } = await read(text.replace(/"span (2202|2206|2500)"/g, "1"));
    assert.equal(ids.length, 1500 - 3 * 3);
    assert.deepEqual(problems.map((problem) => /\[(\d+)/.exec(problem)[1]), ["400", "401", "499"]);
  });
}

Deno.test("a second list of groups beside a large one is read once", async () => {
  const document = { resourceSpans: collectedGroups(500), batches: request(1).resourceSpans };
  const { ids } = await read(JSON.stringify(document));
  assert.deepEqual([new Set(ids).size, ids.length], [1501, 1501]);
});

Deno.test("a fault in a late group is named by its place, whatever the group's size", async () => {
  const resourceSpans = [...collectedGroups(500), ...largeRequest().resourceSpans];
  const text = JSON.stringify({ resourceSpans }, null, 2);
  for (
    const [name, place] of [
      ['"span 2202"', "resourceSpans[400].scopeSpans[1].spans[0].name"],
      ['"span 340"', "resourceSpans[501].scopeSpans[1].spans[188].name"],
    ]
  ) {
    const field = await read(text.replace(name, "1"));
    assert.ok(field.problems.join().includes(place), field.problems.join());
    const syntax = await read(text.replace(name, `${name} 1`));
    const line = text.split("\n").findIndex((line) => line.includes(name)) + 1;
    assert.match(syntax.problems.join(), new RegExp(`^${line}: not JSON`));
    for (const { ids } of [field, syntax]) assert.ok(ids.length > 1600, `${ids.length}`);
  }
});

Deno.test("a line of any other text costs only itself", async () => {
  const unit = fc.constantFrom(...'{}[]",:\\ a1');
  const noise = fc.string({ unit, maxLength: 30 });
  await fc.assert(
    fc.asyncProperty(noise, async (text) => {
      assert.deepEqual((await read(`${A}\n${text}\n${B}\n${C}\n`)).ids, [1, 2, 3]);
    }),
    { numRuns: 500 },
  );
});
