import assert from "node:assert/strict";
import { Prose } from "../../bench/prose.ts";
import { findText } from "../../model/search/hit.ts";
import { foldContent } from "../../model/search/span_text.ts";
import { decoded, jsonSpan, traceId } from "../../tests/support/spans.ts";
import { Store } from "../store/store.ts";
import { findTraces } from "./find_traces.ts";

const TURNS = 60;
const prose = new Prose(1);
/** Text that looks like the start of an item, in JSON and in protobuf. */
const LOOKALIKES = ', "role": "x", {"key": 1}, \\ J\x7f\n\x0achat.1.bad';
const MESSAGES = Array.from({ length: TURNS }, (_, turn) => ({
  role: turn % 2 === 0 ? "user" : "tool",
  [`field${turn}x`]: turn * 1_000_003,
  content: `first${turn}x ${prose.text(turn === 30 ? 30_000 : 150)} ${LOOKALIKES} ` +
    `Grüße "quoted${turn}x"\nline ${prose.text(100)} last${turn}x`,
}));

const ascii = (json) =>
  json.replace(/[^\0-\x7f]/g, (letter) => `\\u00${letter.charCodeAt(0).toString(16)}`);
const IN_ITEMS = {
  "compact JSON": (messages) => ({ chat: JSON.stringify(messages) }),
  "indented and escaped JSON": (messages) => ({
    chat: ascii(JSON.stringify({ messages }, null, 2)),
  }),
  "JSON with a stray quote": (messages) => ({
    chat: JSON.stringify(messages).replace("first0x", '5" first0x'),
  }),
  "a flattened list": (messages) =>
    Object.fromEntries(
      messages.flatMap((message, at) =>
        Object.entries(message).map(([key, value]) => [`chat.${at}.${key}`, value])
      ),
    ),
};
const IN_ONE_PIECE = {
  "plain text that goes on as JSON": (messages) => ({ chat: `Said: ${JSON.stringify(messages)}` }),
  "JSON in a JSON string": (messages) => ({
    chat: JSON.stringify({ all: JSON.stringify(messages) }),
  }),
};

/** Each turn is a trace that repeats the history, so the last has an extent in every block. */
async function storeThread(valuesOf) {
  const store = await Store.open(":memory:");
  let last;
  for (let turn = 1; turn <= TURNS; turn++) {
    const values = { asked: "What is last17x?", ...valuesOf(MESSAGES.slice(0, turn)) };
    const status = { code: 2, message: "No first29x" };
    [last] = decoded([jsonSpan(turn, 2, { parent: 1, start: turn, values, status })]);
    await store.appendSpans([last]);
  }
  const search = async (text) => {
    const q = `${traceId(TURNS)} text:"${text}"`;
    return (await findTraces(store, { q, limit: 1 })).traces[0]?.hit;
  };
  return { store, last, search, [Symbol.asyncDispose]: () => store.close() };
}

for (const [name, valuesOf] of Object.entries({ ...IN_ITEMS, ...IN_ONE_PIECE })) {
  Deno.test(`in a long history as ${name}, a search has the hit that the whole span gives`, async () => {
    await using thread = await storeThread(valuesOf);
    const texts = [0, 1, 17, 29, 30, 31, 58, 59].flatMap((turn) => [
      ...["first", "last", "quoted", "field"].map((word) => `${word}${turn}x`),
      `${turn * 1_000_003}`,
      MESSAGES[turn].content.slice(-200),
      `last${turn}x first${turn + 1}x`,
    ]);
    const outcomes = new Set();
    for (const text of [...texts, "user", "content", "grüße", "chat.1.bad"]) {
      const expected = findText([thread.last], foldContent(text))?.hit;
      assert.deepEqual(await thread.search(text), expected, text);
      outcomes.add(expected !== undefined);
    }
    assert.equal(outcomes.size, 2);
  });
}

for (const [name, valuesOf] of Object.entries(IN_ITEMS)) {
  Deno.test(`a hit in a long history as ${name} reads only the text around it`, async () => {
    await using thread = await storeThread(valuesOf);
    const { blocks } = thread.store;
    const [readTexts, read] = [blocks.readTexts.bind(blocks), new Set()];
    blocks.readTexts = (refs) => {
      for (const ref of refs) read.add(ref);
      return readTexts(refs);
    };
    assert.match((await thread.search("quoted45x")).snippet, /"quoted45x" line/);
    assert.ok(read.size <= 12, `${read.size} of ${TURNS} pieces`);
  });
}
