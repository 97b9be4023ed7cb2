import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { randomBytes } from "node:crypto";
import * as fc from "fast-check";
import { Conversations } from "../../bench/conversations.ts";
import { ALL_DIALECTS } from "../../bench/dialects.ts";
import { Prose } from "../../bench/prose.ts";
import { toAttributes } from "../../bench/traffic.ts";
import { decoded, jsonSpan, traceId } from "../support/spans.ts";
import {
  assertKept,
  EMPTY_STORE,
  getTrace,
  keyKinds,
  openStores,
  storedBytes,
  storedText,
} from "../support/store.ts";
import { decodeRequest } from "../../server/otlp/decode.ts";
import { objectToProtobuf } from "../../server/otlp/from_json.ts";
import { findTraces } from "../../server/search/find_traces.ts";

const found = async (store, text) =>
  (await findTraces(store, { q: `text:"${text}"`, limit: 1000 })).traces.map((row) => row.traceId)
    .sort();

for (const dialect of ALL_DIALECTS) {
  Deno.test(`${dialect} conversations that come in pieces take little room, and read back as sent`, async () => {
    await using stores = await openStores(2);
    const conversations = new Conversations(1, dialect, { conversations: 16 });
    const sent = [];
    while (sent.length < 1500) {
      const { spans } = decodeRequest(objectToProtobuf(conversations.next().request).slice());
      await stores[0].appendSpans(spans);
      sent.push(...spans);
    }
    const bytes = sent.reduce((sum, span) => sum + span.byteLength, 0);
    // So few spans have had little time to repeat themselves. The benchmark's share is smaller.
    assert.ok(await storedBytes(stores[1]) < bytes * 0.1);
    await assertKept(stores[1], sent);
  });
}

Deno.test("an image that 20 calls repeat is stored once, even with 8 such runs at a time", async () => {
  await using stores = await openStores();
  const [store] = stores;
  const images = Array.from({ length: 8 }, () => randomBytes(4_000_000).toString("base64"));
  const call = (run, turn) =>
    decoded([jsonSpan(run + 1, turn + 1, {
      values: {
        messages: [`It is ${turn} o'clock.`.repeat(turn), {
          url: `data:image/png;base64,${images[run]}`,
        }, turn],
      },
    })]);
  for (let turn = 0; turn < 20; turn++) {
    for (let run = 0; run < 8; run++) await store.appendSpans(call(run, turn));
  }
  assert.ok(await storedBytes(store) < 8 * 4_000_000 * 1.05);
  const spans = await store.readSpans((await store.getRecords([traceId(3)]))[0]);
  assert.ok(Buffer.from((await store.readWhole(spans[17])).bytes).equals(call(2, 17)[0].bytes));
});

Deno.test("an image is stored once as bytes too, and after text without spaces", async () => {
  await using stores = await openStores();
  const [store] = stores;
  const images = Array.from({ length: 12 }, () => randomBytes(3_000_000).toString("base64"));
  const sent = [0, 1, 2].flatMap((turn) =>
    decoded(images.map((image, run) =>
      jsonSpan(run + 1, turn + 1, {
        attributes: [{
          key: "image",
          value: run > 0 ? { bytesValue: image } : { stringValue: "请看".repeat(turn) + image },
        }],
      })
    ))
  );
  for (const span of sent) await store.appendSpans([span]);
  assert.ok(await storedBytes(store) < 12 * 3_000_000 * 1.02);
  await assertKept(store, sent);
});

Deno.test("a long text without spaces is stored once, wherever it stands", async () => {
  await using stores = await openStores();
  const [store] = stores;
  const prose = new Prose(1);
  const chinese = (length) =>
    Array.from({ length }, () => String.fromCharCode(prose.int(0x4e00, 0x5a00))).join("");
  const document = chinese(80_000);
  const sent = decoded(Array.from(
    { length: 10 },
    (_, turn) => jsonSpan(1, turn + 1, { values: { prompt: chinese(turn) + document } }),
  ));
  await store.appendSpans([sent[0]]);
  const once = await storedBytes(store);
  for (const span of sent.slice(1)) await store.appendSpans([span]);
  assert.ok(await storedBytes(store) < once * 1.05);
  await assertKept(store, sent);
});

/** Stores more new text than a process keeps in memory. */
async function pushOutRecentText(store, trace) {
  for (let span = 1; span <= 9; span++) {
    const value = { bytesValue: randomBytes(4_000_000).toString("base64") };
    await store.appendSpans(
      decoded([jsonSpan(trace, span, { attributes: [{ key: "a", value }] })]),
    );
  }
  await store.deleteTraces([traceId(trace)]);
}

Deno.test("conversations that together outgrow the memory are still stored once", async () => {
  await using stores = await openStores();
  const [store] = stores;
  const prose = new Prose(1);
  const pool = prose.text(100_000);
  // Numbers between the words make each message unlike any other.
  const message = () => ({
    content: Array.from({ length: 40 }, () => {
      const at = prose.int(0, pool.length);
      return pool.slice(at, at + 100) + at;
    }).join(" "),
  });
  const histories = Array.from({ length: 200 }, () => Array.from({ length: 48 }, message));
  const turn = (span) =>
    decoded(histories.map((history, at) => {
      history.push(message());
      return jsonSpan(at + 1, span, { values: { messages: [`It is ${span ** 5}.`, ...history] } });
    }));
  const turns = [1, 2, 3, 4].map(turn);
  for (const span of turns[0]) await store.appendSpans([span]);
  const once = await storedBytes(store);
  for (const spans of turns.slice(1)) await store.appendSpans(spans);
  assert.ok(await storedBytes(store) < once * 1.2);
  await assertKept(store, turns.flat());
});

Deno.test("a message is stored once though it leaves the memory before the next call", async () => {
  await using stores = await openStores();
  const [store] = stores;
  const prose = new Prose(1);
  const messages = [prose.text(500)];
  for (let turn = 1; turn <= 3; turn++) {
    messages.push(`${prose.text(40)} zq${turn} ${prose.text(40)}`);
    await store.appendSpans(decoded([jsonSpan(1, turn, { values: { messages } })]));
    await pushOutRecentText(store, 900 + turn);
  }
  assert.deepEqual((await storedText(store)).match(/zq\d/g), ["zq1", "zq2", "zq3"]);
});

Deno.test("deleting the trace that first had a prompt stores no other history again", async () => {
  await using stores = await openStores(2);
  const prose = new Prose(1);
  const system = prose.text(500);
  const histories = [1, 2, 3].map((trace) => `${prose.text(500)} zq${trace} ${prose.text(500)}`);
  const call = (trace, turn) =>
    decoded([
      jsonSpan(trace, turn, { values: { messages: [system, histories[trace - 1], turn] } }),
    ]);
  const sent = [call(1, 1), call(2, 1), call(3, 1), call(2, 2), call(3, 2)];
  for (const spans of sent.slice(0, 3)) await stores[0].appendSpans(spans);
  await stores[1].deleteTraces([traceId(1)]);
  for (const spans of sent.slice(3)) await stores[0].appendSpans(spans);
  assert.deepEqual((await storedText(stores[1])).match(/zq\d/g), ["zq2", "zq3"]);
  await assertKept(stores[1], sent.slice(1).flat());
});

Deno.test("text that is known only by its digests is told from text that differs anywhere", async () => {
  await using stores = await openStores();
  const [store] = stores;
  const prose = new Prose(1);
  const texts = Array.from({ length: 60 }, () => prose.text(prose.int(100, 5000)));
  const call = (trace, prompt) => jsonSpan(trace, 1, { values: { prompt } });
  await store.appendSpans(decoded(texts.map((text, at) => call(at + 1, text))));
  for (const [at, text] of texts.entries()) {
    await store.appendSpans(decoded([call(at + 101, text)]));
  }
  await pushOutRecentText(store, 900);
  const edits = [
    (text, at) => `${text.slice(0, at)}#${text.slice(at + 1)}`,
    (text, at) => `${text.slice(0, at)}#${text.slice(at)}`,
    (text, at) => text.slice(0, at),
    (text, at) => text.slice(at),
    (text) => `#${text}#`,
  ];
  const sent = decoded(
    texts.map((text, at) => call(at + 201, edits[at % 5](text, prose.int(0, text.length)))),
  );
  const before = (await storedText(store)).length;
  for (const span of sent) await store.appendSpans([span]);
  const bytes = sent.reduce((sum, { byteLength }) => sum + byteLength, 0);
  assert.ok((await storedText(store)).length - before < bytes / 3);
  await store.deleteTraces(texts.flatMap((_, at) => [traceId(at + 1), traceId(at + 101)]));
  await assertKept(store, sent);
});

Deno.test("a history whose start keeps changing, or that slides, is still stored once", async () => {
  await using stores = await openStores();
  const [store] = stores;
  const prose = new Prose(1);
  const turns = Array.from({ length: 80 }, () => prose.text(500));
  const sent = turns.flatMap((_, turn) =>
    decoded([jsonSpan(1, turn + 1, {
      values: {
        prompt: [`The time is ${turn ** 3}.`, ...turns.slice(Math.max(0, turn - 30), turn + 1)]
          .join("\n"),
      },
    })])
  );
  for (const span of sent) await store.appendSpans([span]);
  assert.ok(await storedBytes(store) < turns.join().length * 0.75);
  await assertKept(store, sent);
});

Deno.test("a history of events is stored once, though each call gives them new times", async () => {
  await using stores = await openStores();
  const [store] = stores;
  const prose = new Prose(1);
  const messages = Array.from({ length: 200 }, () => prose.text(prose.int(10, 50)));
  let time = 1_790_000_000_000_000_000n;
  const sent = decoded(Array.from({ length: 100 }, (_, turn) =>
    jsonSpan(1, turn + 1, {
      events: messages.slice(0, 2 * turn + 1).map((content) => ({
        name: "gen_ai.user.message",
        timeUnixNano: String(time += BigInt(prose.int(9000, 30_000))),
        attributes: toAttributes({ content }),
      })),
    })));
  for (const span of sent) await store.appendSpans([span]);
  const bytes = sent.reduce((sum, { byteLength }) => sum + byteLength, 0);
  assert.ok(await storedBytes(store) < bytes * 0.08);
  await assertKept(store, sent);
  assert.deepEqual(await found(store, messages[150]), [traceId(1)]);
});

Deno.test("a phrase is found across any white space where old text meets new", async () => {
  await using stores = await openStores();
  const [store] = stores;
  const prose = new Prose(1);
  const spaces = Array.from({ length: 0x10000 }, (_, code) => String.fromCharCode(code))
    .filter((character) => /\s/.test(character));
  const escape = (space) => `\\u${space.charCodeAt(0).toString(16).padStart(4, "0")}`;
  const gaps = spaces.flatMap((space) => [JSON.stringify(space).slice(1, -1), escape(space)])
    .map((space) => space.repeat(1300));
  for (const [at, gap] of gaps.entries()) {
    const start = `["${prose.text(200)} zq${at}${gap}`;
    await store.appendSpans(decoded([jsonSpan(at + 1, 1, { values: { a: `${start}old"]` } })]));
    const a = `${start}new ${prose.text(200)}"]`;
    await store.appendSpans(decoded([jsonSpan(at + 101, 1, { values: { a } })]));
  }
  for (const at of gaps.keys()) {
    assert.deepEqual(await found(store, `zq${at} new`), [traceId(at + 101)], gaps[at].slice(0, 6));
  }
});

Deno.test("a deleted trace's own text goes at once, and what others share goes with the last of them", async () => {
  await using stores = await openStores();
  const [store] = stores;
  const prose = new Prose(2);
  const [system, first, second, other] = ["system", "first", "second", "other"]
    .map((name) => `${prose.text(300)} zq${name} ${prose.text(300)}`);
  const runs = [[system, first], [system, first, second], [system, other]]
    .map((messages, at) =>
      decoded([jsonSpan(at + 1, 1, { values: { messages, own: `zqown${at}` } })])
    );
  for (const run of runs) await store.appendSpans(run);
  const words = async () =>
    [...new Set((await storedText(store)).match(/zq\w+?(?=[ "\p{Cc}]|\d)\d?/gu))].sort();
  assert.equal((await storedText(store)).split("zqsystem").length, 2);

  await store.deleteTraces([traceId(1)]);
  assert.deepEqual(await words(), [
    "zqfirst",
    "zqother",
    "zqown1",
    "zqown2",
    "zqsecond",
    "zqsystem",
  ]);
  await assertKept(store, [...runs[1], ...runs[2]]);
  assert.deepEqual(await found(store, "zqfirst"), [traceId(2)]);
  await store.deleteTraces([traceId(2)]);
  assert.deepEqual(await words(), ["zqother", "zqown2", "zqsystem"]);
  await assertKept(store, runs[2]);
  await store.deleteTraces([traceId(3)]);
  assert.deepEqual(await keyKinds(store), EMPTY_STORE);
});

Deno.test("a writer never refers to text that another process has deleted", async () => {
  await using stores = await openStores(2);
  const history = new Prose(3).text(3000);
  const run = (trace, span) => decoded([jsonSpan(trace, span, { values: { history } })]);
  for (let round = 0; round < 20; round++) {
    const [old, fresh] = [2 * round + 1, 2 * round + 2];
    await stores[0].appendSpans(run(old, 1));
    await Promise.all([
      stores[1].deleteTraces([traceId(old), traceId(old - 1)]),
      (async () => {
        for (let span = 2; span < 2 + round; span++) {
          await stores[0].appendSpans([...run(old, span), ...run(fresh, span)]);
        }
        await stores[0].appendSpans(run(fresh, 1));
      })(),
    ]);
    for (const trace of [old, fresh]) {
      const { spans = [] } = await getTrace(stores[1], traceId(trace)) ?? {};
      assert.ok(spans.every(({ attributes }) => attributes.get("history") === history));
      if (trace === fresh) assert.equal(spans.length, round + 1);
    }
    await stores[1].deleteTraces([traceId(old)]);
  }
});

Deno.test("any mix of repeats and deletions keeps each span as sent, and search finds just its text", async () => {
  const prose = new Prose(4);
  const passages = [
    ...[3, 20, 60, 200, 900].flatMap((words) => [prose.text(words), prose.text(words)]),
    "ab".repeat(2000),
    " ".repeat(1500),
    "注文は届きません。".repeat(40),
    ...["\u3000", "あ"].map((start) => `${start}${prose.text(100)}`),
    JSON.stringify('a "quoted"\n\n\n\tline é '.repeat(30)).slice(1, -1),
    randomBytes(120_000).toString("base64"),
  ];
  const text = fc.array(fc.tuple(fc.constantFrom(...passages), fc.nat(3)), { maxLength: 12 })
    .map((parts) => "> " + parts.map(([passage, cut]) => passage.slice(cut * 40)).join(" "));
  const step = fc.oneof(
    {
      arbitrary: fc.record({
        trace: fc.nat(4),
        texts: fc.array(text, { minLength: 1, maxLength: 2 }),
      }),
      weight: 6,
    },
    fc.record({ deleted: fc.nat(4) }),
  );
  const property = fc.asyncProperty(
    fc.array(step, { minLength: 8, maxLength: 25 }),
    fc.nat(),
    async (steps, seed) => {
      await using stores = await openStores();
      const [store] = stores;
      let live = [];
      for (const [index, { trace, texts, deleted }] of steps.entries()) {
        if (deleted !== undefined) {
          await store.deleteTraces([traceId(deleted + 1)]);
          live = live.filter((span) => span.traceId !== traceId(deleted + 1));
          continue;
        }
        const spans = decoded([
          jsonSpan(trace + 1, index + 1, { values: { a: texts[0], "list.0.b": texts[1] ?? "" } }),
        ]);
        await store.appendSpans(spans, { restoresDeleted: true });
        live.push(...spans);
      }
      await store.flush();
      await assertKept(store, live);
      const linesOf = ({ attributes }) =>
        ["a", "list.0.b"].map((key) => attributes.get(key).replace(/\s+/g, " ").toLowerCase());
      const lines = live.flatMap(linesOf);
      const pick = new Prose(seed);
      for (let count = 0; count < 12 && lines.length > 0; count++) {
        const line = pick.pick(lines).slice(0, 8000);
        const from = pick.int(0, line.length);
        const phrase = line.slice(from, from + pick.int(4, 90)).split(/["\\]/)[0].trim();
        if (phrase.length < 7 || "span 10".includes(phrase)) continue;
        const having = live.filter((span) => linesOf(span).some((own) => own.includes(phrase)));
        assert.deepEqual(
          await found(store, phrase),
          [...new Set(having.map((span) => span.traceId))].sort(),
          phrase,
        );
      }
      await store.deleteTraces([1, 2, 3, 4, 5].map(traceId));
      assert.ok((await keyKinds(store)).every((kind) => EMPTY_STORE.includes(kind)));
    },
  );
  await fc.assert(property, {
    seed: 11,
    numRuns: Number(Deno.env.get("RUNS") ?? 25),
    endOnFailure: true,
  });
});

for (const atOnce of [1, 20]) {
  Deno.test(`short runs that arrive whole, ${atOnce} at a time, share a prompt of any size`, async () => {
    const prose = new Prose(1);
    for (const words of [150, 500, 2000, 5000]) {
      await using stores = await openStores();
      const [store] = stores;
      const prompt = prose.text(words);
      // Among many, a prompt of under 4 KiB is recognised only by its beginning.
      const promptOf = (trace) =>
        atOnce > 1 && words < 2000 ? `${prompt} Run ${trace}` : `Run ${trace}. ${prompt}`;
      const requests = Array.from({ length: 12 }, (_, request) =>
        decoded(
          Array.from({ length: atOnce }, (_, at) => request * atOnce + at + 1)
            .map((trace) => jsonSpan(trace, 1, { values: { prompt: promptOf(trace) } })),
        ));
      await store.appendSpans(requests[0]);
      const copies = async () => (await storedText(store)).split(prompt.slice(400, 500)).length;
      const before = await copies();
      for (const spans of requests.slice(1)) await store.appendSpans(spans);
      assert.equal(await copies(), before, `${words} words`);
      await assertKept(store, requests.flat());
    }
  });
}
