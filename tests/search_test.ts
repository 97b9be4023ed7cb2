import assert from "node:assert/strict";
import { parseJournalBlocks, parseJournalCall } from "../model/journal/journal.ts";
import { findTraces, matchingRecords } from "../server/search/find_traces.ts";
import { putJournalBlocks, putJournalCall } from "../server/store/attachments/journal.ts";
import { Store } from "../server/store/store.ts";
import { runsRequest, VERDICT_OFFSET } from "./support/experiments.ts";
import { SAMPLES } from "./support/samples.ts";
import { JSON_TYPE, startServer, type TestServer } from "./support/server.ts";
import { decoded, jsonSpan, spanId, toRequest, traceId } from "./support/spans.ts";

const address = (q: string, more = "") => `/api/v1/traces?q=${encodeURIComponent(q)}${more}`;
const numbers = (traces: { traceId: string }[]) =>
  traces.map((trace) => parseInt(trace.traceId, 16));

async function assertFinds(server: TestServer, expected: Record<string, number[]>) {
  const found: typeof expected = {};
  for (const q of Object.keys(expected)) found[q] = numbers((await server.json(address(q))).traces);
  assert.deepEqual(found, expected);
}

async function sendSdkSamples(server: TestServer) {
  for (const { name } of Deno.readDirSync(new URL("sdk/", SAMPLES))) {
    if (/(?<!expected)\.(pb|json)$/.test(name)) await server.sendSample(`sdk/${name}`);
  }
}

/** A graph run. Traces with higher numbers start later. */
function run(trace: number, input: string, values = {}) {
  return jsonSpan(trace, 1, {
    name: "nodestep.graph agent",
    start: trace,
    values: { "nodestep.input": input, "nodestep.status": "completed", ...values },
  });
}

/** A store with the traces 1 to `count`, each in a block of its own. */
async function storeOf(count: number, said: (trace: number) => string) {
  const store = await Store.open(":memory:");
  for (let trace = 1; trace <= count; trace++) {
    await store.appendSpans(decoded([run(trace, `Question ${trace}`, { said: said(trace) })]));
  }
  return Object.assign(store, { [Symbol.asyncDispose]: () => store.close() });
}

Deno.test("plain words match the input, name, id, thread, service and status in any case", async () => {
  await using server = await startServer();
  await server.send(toRequest([
    run(1, "Refund the STRASSE order", {
      "nodestep.status": "failed",
      "nodestep.thread_id": "th-c04e",
    }),
    run(2, '"Sales  by\\nstore, \\u9000\\u6b3e \\u039f\\u0394\\u039f\\u03a3"', { said: "refund" }),
    run(3, `${"long ".repeat(100)}tail https://example.com/a`, { "nodestep.status": "cancelled" }),
  ]));
  await server.send(
    toRequest([jsonSpan(0xabc, 9, { name: "GET /orders" })], { "service.name": "Shop" }),
  );
  await assertFinds(server, {
    "": [0xabc, 3, 2, 1],
    '""': [0xabc, 3, 2, 1],
    "refund FAILED": [1],
    "refund completed": [],
    "straße": [1],
    '"sales by store"': [2],
    '"store by"': [],
    '"order nodestep"': [],
    "退款 οδος": [2],
    "TH-C04E": [1],
    "000ABC": [0xabc],
    "shop /orders": [0xabc],
    "stopped tail https://example.com/a": [3],
    "cancelled": [],
    '-refund -"by store"': [0xabc, 3],
  });
});

Deno.test("filters compare names, amounts and times, and an unknown amount passes no comparison", async () => {
  await using server = await startServer();
  await server.send(runsRequest([
    { id: 1, experiment: "trial-1", ms: 1100, tokens: 990, score: 0.9 },
    {
      id: 2,
      experiment: "trial-10",
      ms: 5000,
      tokens: 1e6,
      error: "Timeout after 5 s",
      score: 0.2,
    },
    { id: 3, experiment: 'Trial-1 "b"*', ms: 20, model: "home-made" },
  ]));
  const tool = { "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "run_sql" };
  await server.send(
    toRequest([jsonSpan(4, 1, { values: tool })], { batch_id: "B1", "service.name": "db" }),
  );
  const [passed, failed] = [VERDICT_OFFSET + 1, VERDICT_OFFSET + 2];
  await assertFinds(server, {
    "status:failed": [2],
    "status:paused,FAILED": [2],
    "-status:failed is:run": [3, 1, 4],
    "experiment:TRIAL-1": [passed, 1],
    "experiment:=TRIAL-1": [],
    "experiment:trial-1* is:run": [3, 2, 1],
    'experiment:="Trial-1 ""b""*"': [3],
    "experiment:trial-1*1": [],
    "-experiment:*": [4],
    "thread:session-2": [failed, 2],
    "thread:session": [],
    "service:db batch:b1 tool:run_sql": [4],
    "tool:run": [],
    "model:4O-mini": [2, 1],
    "error:timeout*s": [2],
    "duration:>1.1s": [2],
    "duration>=1.1s": [2, 1],
    "duration:10ms..2s": [3, 1],
    "tokens:1k": [1],
    "tokens:<1,000": [3],
    "cost:>$0.1": [2],
    "cost:<0.1": [1],
    "-cost:>=0 is:run": [3, 4],
    "after:2026-09-21T14:15:20 before:2026-09-21T16:16:00+02:00": [2],
    "before:2026-09-21": [],
    "since:2026-09-21 is:verdict": [failed, passed],
    "eval:failed": [failed],
    "score:>0.5": [passed],
  });
});

Deno.test("an age counts back from now", async () => {
  await using server = await startServer();
  const start = Date.now() - 1_790_000_000_000;
  await server.send(
    toRequest([1, 3].map((hours) => jsonSpan(hours, 1, { start: start - hours * 36e5 }))),
  );
  await assertFinds(server, { "after:2h": [1], "before:2h": [3] });
});

Deno.test("pause: tells a run that waits from one that was answered", async () => {
  await using server = await startServer();
  const turn = (trace: number, thread: string, values = {}) =>
    run(trace, "Pay Bob", { "nodestep.thread_id": thread, ...values });
  const paused = { "nodestep.status": "paused" };
  const resumed = { "nodestep.resuming": true, "nodestep.resume": '"yes"' };
  await server.send(toRequest([
    turn(1, "a", paused),
    turn(2, "b", paused),
    turn(3, "c", paused),
    run(4, "Has no thread to tell", paused),
    turn(5, "a", { ...resumed, ...paused }),
    turn(6, "c"),
  ]));
  await assertFinds(server, {
    "pause:waiting": [5, 2],
    "pause:answered": [1],
    "-pause:waiting": [6, 4, 3, 1],
    "status:paused -pause:waiting,answered": [4, 3],
  });
  await server.send(toRequest([turn(7, "b", resumed)]));
  await assertFinds(server, { "pause:waiting": [5], "pause:answered text:bob": [2, 1] });
});

Deno.test("a trace in which no span has a time is dated by its arrival", async () => {
  await using server = await startServer();
  await server.send(toRequest([jsonSpan(1, 1, { startTimeUnixNano: "0", endTimeUnixNano: "0" })]));
  await assertFinds(server, { "after:1h": [1], "before:1h": [] });
});

Deno.test("a bad filter is a 400 that names it, and deletes nothing", async () => {
  await using server = await startServer();
  await server.send(toRequest([run(1, "Refund")]));
  for (const method of ["GET", "DELETE"]) {
    const response = await fetch(server.url + address("refund cost:>lots"), { method });
    assert.equal(response.status, 400);
    assert.match((await response.json()).message, /^cost: takes .*, not ">lots"/);
  }
  await assertFinds(server, { refund: [1] });
});

Deno.test("text: finds what was said, and not the syntax that it was recorded in", async () => {
  await using server = await startServer();
  const messages = [{ role: "user", parts: [{ type: "text", content: 'Say "hi"\nto C:\\new' }] }];
  const inner = JSON.stringify('{"city": "M\\u00fcnchen", "order": 1042, "type": "parcel"}');
  const exception = [{ key: "exception.message", value: { stringValue: "Disk full" } }];
  const structured = {
    kvlistValue: { values: [{ key: "label", value: { stringValue: "מחיר" } }] },
  };
  await server.send(toRequest([
    jsonSpan(1, 1, {
      values: { "gen_ai.input.messages": messages, "gen_ai.request.model": "gpt-5" },
    }),
    jsonSpan(2, 2, { values: { "gen_ai.tool.call.result": `{"content": ${inner}}` } }),
    jsonSpan(3, 3, {
      status: { code: 2, message: "Connection reset" },
      events: [{ name: "exception", attributes: exception }],
    }),
    jsonSpan(4, 4, {
      values: { "nodestep.state.after": '{"notes": ["\\ud83d\\ude00 \\u9000\\u6b3e cut sho' },
    }),
    jsonSpan(5, 5, { attributes: [{ key: "output.value", value: structured }] }),
  ]));
  await assertFinds(server, {
    'text:"say ""HI"" to c:\\new"': [1],
    "text:MÜNCHEN text:1042 text:parcel": [2],
    'text:"connection reset" text:"disk full"': [3],
    "text:😀 text:退 text:sho": [4],
    "text:מחיר": [5],
    "text:münchen text:disk": [],
    "-text:münchen -text:disk": [5, 4, 1],
    ...Object.fromEntries(
      ["role", "user", "content", "city", "label", "u00fc", "nto", "gpt-5", "gen_ai"]
        .map((word) => [`text:${word}`, []]),
    ),
  });
});

Deno.test("text: can be limited to prompts, answers or tool results", async () => {
  await using server = await startServer();
  const says = (role: string, content: string) => ({ role, parts: [{ type: "text", content }] });
  const result = (response: string) => ({
    role: "tool",
    parts: [{ type: "tool_call_response", response }],
  });
  const chat = (trace: number, input: object[], answer: string) =>
    jsonSpan(trace, 2, {
      values: {
        "gen_ai.operation.name": "chat",
        "gen_ai.input.messages": [says("system", "Be brief. ".repeat(2000)), ...input],
        "gen_ai.output.messages": [says("assistant", answer)],
      },
    });
  const tool = (trace: number, given: string, returned: string) =>
    jsonSpan(trace, 1, {
      values: {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.call.arguments": { given },
        "gen_ai.tool.call.result": { returned },
      },
    });
  await server.send(toRequest([
    chat(1, [says("user", "Was it denied?")], "No."),
    chat(2, [says("user", "And?")], "It was denied."),
    tool(3, "card", "Payment denied"),
    chat(3, [result("Payment denied")], "Sorry, denied again."),
    chat(4, [says("user", "Hello"), result('{"state": "Denied"}')], "Sorry."),
    tool(5, "denied", "ok"),
    chat(6, [says("assistant", "Earlier it was denied."), says("user", "Hello")], "Hi."),
  ]));
  const found = async (q: string) => numbers((await server.json(address(q))).traces).sort();
  assert.deepEqual(await found("text.prompt:denied"), [1]);
  assert.deepEqual(await found("text.answer:denied"), [2, 3]);
  assert.deepEqual(await found("text.result:denied"), [3, 4]);
  assert.deepEqual(await found("text:denied -text.result:denied"), [1, 2, 5, 6]);
  assert.deepEqual(await found("text.prompt:brief text.answer:sorry"), [3, 4]);
  assert.deepEqual(await found("text.result:state"), []);
  const { traces: [{ hit }] } = await server.json(address("text.answer:denied text:payment"));
  assert.deepEqual([hit.key, hit.snippet], ["gen_ai.output.messages", "Sorry, denied again."]);
});

Deno.test("accents match however they are composed, in words, names and text", async () => {
  await using server = await startServer();
  const words = "Crème brûlée in İstanbul, 한국어";
  for (const [at, form] of ["NFC", "NFD"].entries()) {
    const said = words.normalize(form);
    const spans = [run(at + 1, said, { said: `${"Filler. ".repeat(500)}${said}` })];
    await server.send(toRequest(spans, { "service.name": "Café".normalize(form) }));
  }
  for (const form of ["NFC", "NFD"]) {
    const terms = ['"CRÈME BRÛLÉE"', "istanbul", "İSTANBUL", "한국어"].map((term) =>
      term.normalize(form)
    );
    const searches = [
      ...terms,
      ...terms.map((term) => `text:${term}`),
      "service:café".normalize(form),
    ];
    await assertFinds(server, Object.fromEntries(searches.map((q) => [q, [2, 1]])));
  }
  await assertFinds(server, { "creme": [], "text:creme": [], "text:cre": [], "text:하": [] });
});

Deno.test("escaped and decomposed text is found where it diverges from an earlier value", async () => {
  await using server = await startServer();
  const escape = (unit: string) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  const filler = (tag: string) =>
    Array.from({ length: 400 }, (_, at) => `${tag} ${at * 7919}`).join(" ");
  const words = ["İ".repeat(28), "ı".repeat(28), "ệ".repeat(12), "닭볶음탕".repeat(3)];
  for (const [at, word] of words.entries()) {
    const said = word.normalize("NFD");
    for (const [span, text] of [said.slice(0, said.length / 2), said].entries()) {
      const value = JSON.stringify({
        said: `${filler(`a${at}`)} q${at}${text} ${filler(`b${span}`)}`,
      });
      const values = { said: value.replace(/[^ -~]/g, escape) };
      await server.send(toRequest([jsonSpan(at + 1, span + 1, { values })]));
    }
    await assertFinds(server, { [`text:q${at}${word}`]: [at + 1] });
  }
});

Deno.test("a hit marks its words in the span where they first appeared", async () => {
  await using server = await startServer();
  const result = `${"Maß für Maß. ".repeat(20)}The lamp is OUT  of\nstock. ${"More. ".repeat(40)}`;
  await server.send(
    toRequest([jsonSpan(1, 9, { values: { "nodestep.state.after": { result } } })]),
  );
  await server.send(toRequest([
    jsonSpan(1, 3, {
      parent: 9,
      values: { "gen_ai.input.messages": [{ role: "tool", content: result }] },
    }),
    jsonSpan(1, 2, {
      parent: 9,
      values: { "gen_ai.tool.call.result": { result }, more: "elsewhere" },
    }),
  ]));
  const { traces: [{ hit }] } = await server.json(address('text:"out of stock"'));
  assert.equal(hit.spanId, spanId(2));
  assert.equal(hit.key, "gen_ai.tool.call.result");
  assert.equal(hit.snippet.slice(...hit.range), "OUT of stock");
  assert.match(hit.snippet, /^….{20,40}OUT of stock\. More\..{90,120}…$/);
  assert.equal((await server.json(address("span"))).traces[0].hit, undefined);
});

Deno.test("text: finds the answer in the trace of every SDK", async () => {
  await using server = await startServer();
  await sendSdkSamples(server);
  let checked = 0;
  for (const { traceId } of (await server.json(address("tokens:>0"))).traces) {
    for (const { spanId } of (await server.json(`/api/v1/traces/${traceId}`)).spans) {
      const { messages } = await server.json(`/api/v1/traces/${traceId}/spans/${spanId}`);
      for (const { parts } of [...messages.input, ...messages.output]) {
        for (const { text } of parts.filter(({ text = "" }) => /^\w[^"]+$/.test(text))) {
          const { traces } = await server.json(address(`${traceId} text:"${text.slice(0, 60)}"`));
          assert.equal(traces.length, 1, text);
          checked++;
        }
      }
    }
  }
  assert.ok(checked > 30, `${checked} messages`);
});

Deno.test("each part of the conversation is found as that part, in the trace of every SDK", async () => {
  await using server = await startServer();
  await sendSdkSamples(server);
  const searches = new Set<string>();
  for (const { traceId } of (await server.json(address("tokens:>0"))).traces) {
    for (const { spanId, type } of (await server.json(`/api/v1/traces/${traceId}`)).spans) {
      if (type !== "model") continue;
      const { messages } = await server.json(`/api/v1/traces/${traceId}/spans/${spanId}`);
      const add = (part: string, text = "") =>
        /^\w[^"]+$/.test(text) && searches.add(`${traceId} text.${part}:"${text.slice(0, 60)}"`);
      for (const { role, parts } of messages.input) {
        for (const { type, text, result } of parts) {
          if (type === "tool_result") {
            add("result", /(?<=: ?")\w[^"\\]+/.exec(result)?.[0] ?? result);
          } else if (type === "text" && role !== "assistant") add("prompt", text);
        }
      }
      for (const { parts } of messages.output) {
        for (const { type, text } of parts) if (type === "text") add("answer", text);
      }
    }
  }
  for (const q of searches) assert.equal((await server.json(address(q))).traces.length, 1, q);
  assert.ok(searches.size > 15, `${searches.size} searches`);
});

Deno.test("text: reads NOOA's journal, also when it comes after an earlier search", async () => {
  await using store = await storeOf(20, () => "other");
  const values = { "openinference.span.kind": "LLM", "session.id": "s1" };
  await store.appendSpans(
    decoded([jsonSpan(50, 1, { start: 0, values: { ...values, said: "parcel" } })]),
  );
  const find = async (q: string) => (await findTraces(store, { q, limit: 100 })).traces;
  assert.deepEqual(await find("text:zanzibar"), []);

  await putJournalBlocks(
    store,
    "s1",
    parseJournalBlocks([{ hash: "h1", content: "Sent to Zanzibar" }]),
  );
  const input_skeleton = [{ role: "user", parts: [{ block_hash: "h1" }] }];
  const call = {
    call_id: "c1",
    session_id: "s1",
    span_id: spanId(1),
    input_skeleton,
    output_messages: [],
  };
  await putJournalCall(store, "s1", parseJournalCall(call));
  const [{ hit }] = await find('text:"to zanzibar" text:parcel');
  assert.deepEqual([hit!.spanId, hit!.snippet], [spanId(1), "Sent to Zanzibar"]);
  assert.equal((await find("-text:zanzibar")).length, 20);
});

Deno.test("notes are found by note:, label: and score:, and not by plain words", async () => {
  await using server = await startServer();
  await server.send(toRequest([run(1, "First"), run(2, "Second"), run(3, "Third")]));
  await assertFinds(server, { "note:*": [] });
  const notes = [{ comment: "Invented a POLICY", score: 0 }, {
    label: "Good",
    tags: ["keep"],
    score: 5,
  }];
  for (const [at, note] of notes.entries()) {
    const url = `${server.url}/api/v1/traces/${traceId(at + 1)}/notes`;
    const response = await fetch(url, {
      method: "POST",
      headers: JSON_TYPE,
      body: JSON.stringify(note),
    });
    assert.ok(response.ok, await response.text());
  }
  await assertFinds(server, {
    'note:"a policy"': [1],
    "note:*": [2, 1],
    "-note:*": [3],
    "label:good label:keep": [2],
    "score:<1": [1],
    "policy": [],
  });
});

Deno.test("a search follows arrivals and deletions, in blocks that it has searched before", async () => {
  await using store = await storeOf(30, (trace) => trace === 1 ? "quokka" : "other");
  const find = async (q: string) => numbers((await findTraces(store, { q, limit: 100 })).traces);
  assert.deepEqual(await find("text:quokkas"), []);
  assert.deepEqual(await find("text:quokka"), [1]);
  await store.appendSpans(decoded([jsonSpan(7, 20, { parent: 1, values: { said: "Quokkas" } })]));
  assert.deepEqual([await find("text:quokka"), await find("text:quokkas")], [[7, 1], [7]]);
  await store.deleteTraces([traceId(1)]);
  assert.deepEqual(await find("text:quokka"), [7]);
});

Deno.test("text is found in any block of a long trace", async () => {
  await using store = await storeOf(1, () => "earliest");
  for (let span = 2; span < 80; span++) {
    await store.appendSpans(
      decoded([jsonSpan(1, span, { parent: 1, values: { said: `step-${span}` } })]),
    );
  }
  const count = async (q: string) => (await findTraces(store, { q, limit: 9 })).traces.length;
  assert.deepEqual([await count("text:earliest text:step-79"), await count("-text:earliest")], [
    1,
    0,
  ]);
});

Deno.test("pages, parts of a search with a budget, and matching records all give the same traces", async () => {
  await using store = await storeOf(90, (trace) => trace % 7 === 1 ? "ox zebra" : "other");
  const all = Array.from({ length: 90 }, (_, at) => 90 - at);
  const [marked, others] = [true, false].map((has) =>
    all.filter((trace) => (trace % 7 === 1) === has)
  );
  const searches = {
    "text:ox": marked,
    "text:zebra": marked,
    "-text:ebr": others,
    "question": all,
  };
  for (const [q, expected] of Object.entries(searches)) {
    for (const budgetMs of [0, undefined]) {
      const found = [];
      let [cursor, incomplete] = [null as string | null, 0];
      do {
        const page = await findTraces(store, { q, limit: 5, cursor, budgetMs });
        found.push(...numbers(page.traces));
        if (page.incomplete) incomplete++;
        else assert.ok(page.traces.length === 5 || page.cursor === null);
        cursor = page.cursor;
      } while (cursor);
      assert.deepEqual(found, expected, q);
      assert.equal(incomplete > 0, budgetMs === 0 && q.includes("text:"), q);
    }
    assert.deepEqual(numbers(await Array.fromAsync(matchingRecords(store, q))), expected);
  }
});

Deno.test("a cancelled search stops", async () => {
  await using store = await storeOf(60, () => "ox");
  const cancel = new AbortController();
  let seen = 0;
  await assert.rejects(async () => {
    for await (const _ of matchingRecords(store, "text:ox", cancel.signal)) {
      seen++;
      cancel.abort();
    }
  }, { name: "AbortError" });
  assert.ok(seen < 60);
});

Deno.test("a search that runs out of time gives a cursor, from which it finds the rest", async () => {
  await using store = await storeOf(0, String);
  await store.appendSpans(
    decoded(Array.from({ length: 2000 }, (_, at) => run(at + 1, `Number ${at + 1}.`))),
  );
  const found = [];
  let pages = 0;
  let cursor = "";
  do {
    pages++;
    const page = await findTraces(store, { q: "500.", limit: 100, budgetMs: 0, cursor });
    assert.equal(page.incomplete !== undefined, page.cursor !== null);
    found.push(...numbers(page.traces));
    cursor = page.cursor;
  } while (cursor);
  assert.deepEqual(found, [1500, 500]);
  assert.ok(pages > 2);
});
