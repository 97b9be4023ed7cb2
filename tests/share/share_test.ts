import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { readdirSync, readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { manifest } from "../../build/manifest.ts";
import { importFile } from "../../server/files/import_file.ts";
import { share } from "../../server/share/share.ts";
import { Store } from "../../server/store/store.ts";
import { agentRun, pages } from "../support/agent_runs.ts";
import { contentsOf, imported, lines } from "../support/files.ts";
import { jsonLog, toLogsRequest } from "../support/logs.ts";
import { runCli } from "../support/process.ts";
import { SAMPLES } from "../support/samples.ts";
import { JSON_TYPE, startServer, tempFolder } from "../support/server.ts";
import { textOfFile } from "../support/shared_files.ts";
import { jsonSpan, spanId, toRequest, traceId } from "../support/spans.ts";
import { allRecords } from "../support/store.ts";

const { assets } = manifest;
const sample = (path) => readFileSync(new URL(path, SAMPLES));
const base64 = (bytes) => Buffer.from(bytes).toString("base64");

async function storeOf(...files) {
  const store = await Store.open(":memory:");
  for (const file of files) {
    const { problems } = await importFile(store, "file", ReadableStream.from([Buffer.from(file)]));
    assert.deepEqual(problems, []);
  }
  return Object.assign(store, { [Symbol.asyncDispose]: () => store.close() });
}

const SECRET = "Zoë Quixley";
const ENCODED = [base64(`to ${SECRET}!`), base64(gzipSync(`Dear ${SECRET}`))];

/** A run that has the secret, or else `other`, in every place that can hold a text. */
function runWith(said = SECRET) {
  const attributes = [{ key: "about", value: { stringValue: said } }];
  const run = jsonSpan(1, 1, {
    name: `help ${said}`,
    traceState: `who=${encodeURIComponent(said)}`,
    status: { code: 2, message: `No order of ${said}` },
    events: [{ name: `met ${said}`, timeUnixNano: "1790000000001000000", attributes }],
    links: [{ traceId: traceId(9), spanId: spanId(9), attributes }],
    values: {
      "gen_ai.operation.name": "invoke_agent",
      "gen_ai.conversation.id": `chat with ${said}`,
      "gen_ai.input.messages": [{ role: "user", content: `I am ${said.toUpperCase()}` }],
      "user.id": said,
      "metadata": { [said]: JSON.stringify({ deep: JSON.stringify([said]) }) },
      [`key of ${said}`]: `https://shop.example/?${new URLSearchParams({ q: said })}`,
      "long": `${"Some words. ".repeat(2000)}${said}${" More words.".repeat(2000)}`,
      "encoded": ENCODED,
      "account": 4711471147,
    },
  });
  run.attributes.push({ key: "bytes", value: { bytesValue: base64(said) } });
  const request = toRequest([run], { "host.name": `laptop of ${said}` });
  request.resourceSpans[0].scopeSpans[0].scope.attributes = attributes;
  const note = { session_id: "s", trace_id: traceId(1), score: 1, comment: `Ask ${said}` };
  return lines(
    request,
    {
      resourceSpans: [],
      openResourceSpans: toRequest([jsonSpan(1, 2, { parent: 1, attributes })]).resourceSpans,
    },
    toLogsRequest([jsonLog(1, 1, { who: [said] }, { values: { said } })]),
    { annotations: [{ ...note, author_id: said, tags: [said], metadata: { [said]: 4711471147 } }] },
  );
}

Deno.test("a masked text is nowhere in the file, and the rest is", async () => {
  await using store = await storeOf(runWith());
  const thread = `chat with ${SECRET}`;
  const telltales = [/quixley/i, /4711471147/, ...[...ENCODED, base64(SECRET)]];
  const tells = (file) => {
    const text = JSON.stringify([file.name, file.contents]) + textOfFile(file.html);
    return telltales.map((tell) => tell.test?.(text) ?? text.includes(tell));
  };
  const whole = await share({ store, assets }, { thread });
  assert.deepEqual(tells(whole), telltales.map(() => true));

  const file = await share({ store, assets }, { thread, masks: [SECRET, "4711471147", "unseen"] });
  assert.deepEqual(tells(file), telltales.map(() => false));
  const { titles, people, spans, logs, notes, found } = file.contents;
  assert.deepEqual([titles, people, spans, logs, notes], [
    ["I am MASKED_1"],
    ["MASKED_1"],
    2,
    1,
    1,
  ]);
  assert.deepEqual(found.slice(1), [2, 0]);
  await using again = await storeOf(file.html);
  const [{ summary, notes: [note] }] = await contentsOf(again);
  assert.deepEqual([summary.thread, note.comment], ["chat with MASKED_1", "Ask MASKED_1"]);
  assert.ok(textOfFile(file.html).includes("Some words. MASKED_1 More words."));
});

Deno.test("each part that is left out is nowhere in the file, and the others stay", async () => {
  const image = `iVBORw0KGgo${"Picture1".repeat(40)}`;
  const parts = {
    logs: "a logged line",
    notes: "a reviewer",
    resource: "a laptop",
    files: image,
    content: "a question",
  };
  const values = { "gen_ai.input.messages": [{ role: "user", content: parts.content }], image };
  await using store = await storeOf(lines(
    toRequest([jsonSpan(1, 1, { values })], { "host.name": parts.resource }),
    toLogsRequest([jsonLog(1, 1, parts.logs)]),
    { annotations: [{ session_id: "s", trace_id: traceId(1), score: 1, author_id: parts.notes }] },
  ));
  for (const part of Object.keys(parts)) {
    const { html } = await share({ store, assets }, { traces: [traceId(1)], leaveOut: [part] });
    assert.deepEqual(
      Object.keys(parts).filter((other) => textOfFile(html).includes(parts[other])),
      part === "content" ? ["notes"] : Object.keys(parts).filter((other) => other !== part),
    );
  }
});

Deno.test("without content, only names, the thread id and a score's labels keep a text", async () => {
  await using store = await storeOf(runWith());
  const { html } = await share({ store, assets }, { traces: [traceId(1)], leaveOut: ["content"] });
  const kept = textOfFile(html).match(/[^"]*Quixley|4711471147/gi);
  assert.deepEqual([...new Set(kept)].sort(), [SECRET, `chat with ${SECRET}`, `help ${SECRET}`]);
});

Deno.test("every sender's run has the same figures without its content, and no question or answer", async () => {
  const files = ["nodestep", "sdk", "senders"].flatMap((folder) =>
    readdirSync(new URL(folder, SAMPLES)).filter((name) => /\.(?:pb|gz|jsonl)$/.test(name))
      .map((name) => sample(`${folder}/${name}`))
  );
  await using store = await storeOf(...files);
  const figures = (record) => {
    const { traceId, name, status, spanCount, modelCalls, inputTokens, outputTokens } = record;
    const { models, tools, thread, errorCount, tokensPartial, costPartial } = record;
    return {
      ...{ traceId, name, status, spanCount, modelCalls, inputTokens, outputTokens, models, tools },
      ...{ thread, errorCount, tokensPartial, costPartial, cost: record.cost?.toFixed(10) },
    };
  };
  const records = await allRecords(store);
  assert.ok(records.length > 60, `${records.length} runs`);
  const pages = [];
  for (const { traceId, input, answer } of records) {
    const { html } = await share({ store, assets }, { traces: [traceId], leaveOut: ["content"] });
    const text = textOfFile(html);
    for (const said of [input, answer]) {
      assert.ok(!(said?.length > 20 && text.includes(said)), said);
    }
    pages.push(html);
  }
  await using bare = await storeOf(...pages);
  assert.deepEqual((await allRecords(bare)).map(figures), records.map(figures));
});

Deno.test("import reads a file back whole, however it was saved again", async () => {
  await using store = await storeOf(runWith());
  const { html } = await share({ store, assets }, { traces: [traceId(1)] });
  const saves = [
    html,
    `\ufeff${html.replaceAll("\n", "\r\n")}`,
    gzipSync(html),
    html.replace(/.{990}/g, "$&\n"),
    html.replace(/<script.*?<\/script>|<head>.*<\/head>/gs, ""),
    `<pre>${html.replaceAll("<", "&lt;")}</pre>`,
    `From: <Saved by Blink>\r\n\r\n${html.replaceAll("=", "=3D").replace(/.{75}/g, "$&=\r\n")}`,
  ];
  for (const saved of saves) {
    await using again = await storeOf(saved);
    assert.deepEqual(await contentsOf(again), await contentsOf(store));
  }

  await using server = await startServer();
  const at = html.indexOf("nodeartifact-data:") + 200;
  for (
    const [broken, message] of [
      [html.slice(0, at), /cut short/],
      [html.slice(0, at) + html.slice(at + 40), /damaged/],
      [html.replace("-data:1:", "-data:2:"), /newer version/],
      ["<!doctype html><p>Hello", /not a trace file.*a web page/],
    ]
  ) assert.match((await imported(server.url, broken)).problems[0].message, message);
});

Deno.test("60 turns with a 20 KB prompt make a file of under 1 MB", async () => {
  const words = (count) => Array.from({ length: count }, () => crypto.randomUUID().slice(29));
  const turns = pages(60, () => words(100).join(" "));
  const run = agentRun(1, { system: words(2500).join(" "), turns, history: 200 });
  await using store = await storeOf(lines(toRequest(run)));
  const { html } = await share({ store, assets }, { traces: [traceId(1)] });
  assert.ok(html.length < 1_000_000, `${html.length} bytes`);
  await using again = await storeOf(html);
  assert.deepEqual(await contentsOf(again), await contentsOf(store));
});

Deno.test("spans of any size are shared whole, and masked", async () => {
  const spans = [60_000, 130_000, 400_000, 4_000_000].map((bytes, at) =>
    jsonSpan(1, at + 1, { values: { said: `${"Grüße ".repeat(bytes / 8)}${SECRET}` } })
  );
  await using store = await storeOf(lines(toRequest(spans)));
  const traces = [traceId(1)];
  await using again = await storeOf((await share({ store, assets }, { traces })).html);
  assert.deepEqual(await contentsOf(again), await contentsOf(store));
  const { html } = await share({ store, assets }, { traces, masks: [SECRET] });
  assert.doesNotMatch(await textOfFile(html), /Quixley/);
});

Deno.test("what is not understood is refused, and the read token may share", async () => {
  const [token, readToken] = ["the-full-token", "the-reading-token"];
  await using server = await startServer({ token, readToken });
  await server.send(toRequest([jsonSpan(0xabcdef12, 1)]));
  const traces = [traceId(0xabcdef12)];
  const ask = async (body, bearer = readToken) => {
    const headers = { ...JSON_TYPE, authorization: `Bearer ${bearer}` };
    const init = { method: "POST", headers, body: JSON.stringify(body) };
    const response = await fetch(`${server.url}/api/v1/share`, init);
    return `${response.status} ${(await response.json()).message}`;
  };
  assert.match(await ask({ traces }), /^200/);
  assert.match(await ask({ traces }, "another"), /^401/);
  assert.match(await ask({ traces, mask: ["Ann"] }), /^400 There is no field "mask"/);
  assert.match(await ask({ traces, masks: "Ann" }), /^400 masks must be a list/);
  assert.match(await ask({ traces, masks: [""] }), /^400 "" is too short/);
  assert.match(await ask({ traces, masks: ["ABCDEF12"] }), /^400 Cannot mask.*in an id/);
  assert.match(await ask({ traces, leaveOut: ["note"] }), /^400 Cannot leave out "note"/);
  assert.match(await ask({}), /^400 Name one trace/);
  assert.match(await ask({ thread: "none" }), /^404/);
});

Deno.test("export --html takes a server, a database or a file, and says what it wrote", async () => {
  using folder = tempFolder();
  await using server = await startServer({ basePath: "/tools/traces" });
  const [source, masks, output] = ["run.jsonl", "masks.txt", "run.html"]
    .map((name) => `${folder.path}/${name}`);
  Deno.writeTextFileSync(source, runWith());
  Deno.writeTextFileSync(masks, `\ufeff${SECRET}\r\n\r\nunseen\r\n`);
  await imported(server.url, runWith());
  const id = traceId(1);
  const [served, stored, filed, dry] = await Promise.all([
    ["--html", id, "--server", server.url, "--mask", SECRET],
    ["--html", id, "--database", server.database, "--mask", SECRET, "--leave-out", "notes,logs"],
    [source, "--mask-file", masks, "-o", output],
    ["--html", source, "--dry-run"],
  ].map((args) => runCli(["export", ...args])));
  for (const html of [served.stdout, stored.stdout, Deno.readTextFileSync(output)]) {
    assert.match(textOfFile(html), /help MASKED_1/);
    assert.doesNotMatch(textOfFile(html), /quixley/i);
  }
  assert.match(stored.stderr, /Left out +logs, notes/);
  assert.match(
    filed.stderr,
    /"Zoë Quixley" is MASKED_1, in \d+ places\n.*"unseen" was found nowhere/,
  );
  assert.match(dry.stdout, /^Run +I am ZOË QUIXLEY\n/);

  const [shown, unmasked, named] = await Promise.all([
    runCli(["show", output]),
    runCli(["export", id, "--server", server.url, "--mask", SECRET]),
    runCli(["export", source, "--mask", "Ann Lee", "-o", `${folder.path}/ann-lee.html`]),
  ]);
  assert.match(shown.stdout, /No order of MASKED_1/);
  assert.deepEqual([unmasked.code, unmasked.stdout], [1, ""]);
  assert.match(named.stderr, /The file's name has "Ann Lee" in it/);
});
