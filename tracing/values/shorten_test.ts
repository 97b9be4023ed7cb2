import { AIMessage, HumanMessage, SystemMessage } from "@langchain/core/messages";
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import * as fc from "fast-check";
import { genAiMessage } from "../calls/messages.ts";
import { DEFAULT_CAPTURE } from "./capture.ts";
import { encodeJson, encodeText } from "./encode.ts";
import { LeftOut } from "./marks.ts";
import { MappedList } from "./plain.ts";

const LIMIT = 16_384;
const capture = (maxValueBytes) => ({ ...DEFAULT_CAPTURE, maxValueBytes });
const range = (length, make = (i) => i) => Array.from({ length }, (_, i) => make(i));
const prose = (label, length) =>
  `${label} starts. `.padEnd(length, "and so on ") + ` ${label} ends.`;

const itemsLeftOut = (item) =>
  Number(/^…\[(\d+) items left out\]…$/.exec(typeof item === "string" ? item : "")?.[1]) ||
  undefined;

function shortened(value, limit = LIMIT) {
  const { text, partial } = encodeJson(value, "key", capture(limit));
  assert.ok(partial && Buffer.byteLength(text) <= limit, `${Buffer.byteLength(text)} bytes`);
  return JSON.parse(text);
}

/** Asserts that `short` is `whole` but for its marks, and that their counts are right. */
function assertAccountsFor(short, whole) {
  if (short === "…") return;
  if (typeof whole === "string") {
    const [head, count = 0, tail = ""] = short.split(/…\[(\d+) characters left out\]…/);
    assert.ok(whole.startsWith(head) && whole.endsWith(tail) && short.isWellFormed());
    assert.equal(head.length + Number(count) + tail.length, whole.length);
  } else if (Array.isArray(whole)) {
    assert.ok(short.filter(itemsLeftOut).length <= 1);
    let index = 0;
    for (const item of short) {
      if (!itemsLeftOut(item)) assertAccountsFor(item, whole[index]);
      index += itemsLeftOut(item) ?? 1;
    }
    assert.equal(index, whole.length);
  } else if (typeof whole === "object") {
    const { "…": mark, ...kept } = short;
    for (const key of Object.keys(kept)) assertAccountsFor(kept[key], whole[key]);
    const count = mark ? Number(/^…\[(\d+) keys left out\]…$/.exec(mark)[1]) : 0;
    assert.equal(Object.keys(kept).length + count, Object.keys(whole).length);
  } else assert.equal(short, whole);
}

Deno.test("any value is whole if it fits, and else its marks account for all that went", () => {
  const unit = fc.constantFrom("a", "é", "会", "😀", '"', "\n", "\x01");
  const text = fc.oneof(fc.string({ unit }), fc.string({ unit, maxLength: 900, size: "max" }));
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3, depthSize: "large" },
      fc.oneof(text, fc.integer(), fc.array(fc.nat(), { maxLength: 400, size: "max" })),
      fc.array(tie("value"), { maxLength: 8 }),
      fc.dictionary(fc.string(), tie("value"), { maxKeys: 8 }),
      fc.dictionary(fc.string(), fc.nat(), { maxKeys: 150, size: "max" }).filter((object) =>
        Object.keys(object).every((key) => key.length < 30)
      ),
    ),
  }));
  fc.assert(
    fc.property(value, fc.integer({ min: 256, max: 6000 }), (value, limit) => {
      const { text, partial } = encodeJson(value, "", { ...capture(limit), maskSecrets: false });
      assert.ok(Buffer.byteLength(text) <= limit);
      assert.equal(partial, Buffer.byteLength(JSON.stringify(value)) > limit);
      if (partial) assertAccountsFor(JSON.parse(text), value);
      else assert.equal(text, JSON.stringify(value));
    }),
    { seed: 1, numRuns: 400 },
  );
});

Deno.test("the longest strings lose their middles before any item goes", () => {
  const value = { rows: range(300), note: prose("note", 2000), page: prose("page", 900_000) };
  const short = shortened(value);
  assertAccountsFor(short, value);
  assert.deepEqual([short.rows, short.note], [value.rows, value.note]);
  assert.match(short.page, /^page starts\.[^…]{6000,}….*…[^…]{6000,}page ends\.$/);

  const pages = range(80, (i) => prose(`page ${i}`, 50_000));
  assert.equal(shortened(pages).filter((page, i) => page.endsWith(`page ${i} ends.`)).length, 80);
});

Deno.test("the longest list keeps its first and latest items, at their indexes", () => {
  for (const length of [5000, 1_000_000]) {
    const value = { update: { long: range(length) }, short: [1, 2, 3], note: "n".repeat(100) };
    const short = shortened(value);
    assertAccountsFor(short, value);
    assert.deepEqual([short.short, short.note], [value.short, value.note]);
    assert.deepEqual([short.update.long[0], short.update.long.at(-1)], [0, length - 1]);
    assert.ok(short.update.long.length > 2000);
  }
});

Deno.test("a long conversation keeps its system prompt and its latest messages whole", () => {
  const prompts = [prose("rules", 1500), prose("style", 500)];
  const question = prose("question", 2500);
  const messages = [
    ...prompts.map((prompt) => new SystemMessage(prompt)),
    ...range(2000, (i) => new (i % 2 ? AIMessage : HumanMessage)(prose(`turn ${i}`, 1000))),
    new HumanMessage(question),
  ];
  const inState = shortened({ messages }).messages.map((item) => item.content ?? item);
  const inCall = shortened(new MappedList(messages, genAiMessage))
    .map((item) => item.parts?.[0].content ?? item);
  for (const texts of [inState, inCall]) {
    assert.deepEqual([texts[0], texts[1], texts.at(-1)], [...prompts, question]);
    assert.equal(texts.length - 1 + itemsLeftOut(texts[2]), messages.length);
    assert.match(texts[3], new RegExp(`^turn ${itemsLeftOut(texts[2])} starts`));
    assert.ok(texts.length > 20);
  }
});

Deno.test("a prompt or a tool result past the limit costs no other message", () => {
  const roles = ["system", "user", "assistant", "tool"];
  for (const long of roles) {
    const messages = roles.map((role) => ({
      role,
      content: prose(role, role === long ? 2e4 : 500),
    }));
    const short = shortened(messages);
    assertAccountsFor(short, messages);
    assert.deepEqual(
      short.map(({ content }) => content.includes("…")),
      roles.map((r) => r === long),
    );
  }
});

Deno.test("an encoded file keeps only its type, and leaves its room to the text", () => {
  const value = { image: `data:image/png;base64,${"A".repeat(1e5)}`, text: prose("text", 15_000) };
  const image = "data:image/png;base64,…[100000 characters left out]…";
  assert.deepEqual(shortened(value), { image, text: value.text });
});

Deno.test("a list that had lost items before has one mark for all of them", () => {
  for (const length of [10, 5000, 100_000]) {
    const short = shortened([0, new LeftOut(699), ...range(length, (i) => 700 + i)]);
    assertAccountsFor(short, range(700 + length));
  }
});

Deno.test("deep, wide and heavily shared values are cut short", () => {
  let deep = {};
  let shared = {};
  for (let i = 0; i < 100_000; i++) deep = { deep };
  for (let i = 0; i < 60; i++) shared = { left: shared, right: shared };
  const wide = Object.fromEntries(range(100_000, (i) => [`k${i}`, i]));
  for (const value of [deep, shared, wide]) assertAccountsFor(shortened(value), value);
  assertAccountsFor(shortened(new Map(Object.entries(wide))), wide);
  const sparse = shortened(new Array(1e9));
  assert.equal(sparse.length - 1 + itemsLeftOut(sparse[1]), 1e9);
  assert.equal(shortened({ ["k".repeat(1e6)]: 1, next: 2 }).next, 2);
});

Deno.test("huge fields leave room for the small ones after them", () => {
  const value = {
    ...Object.fromEntries(range(8, (i) => [`f${i}`, range(400_000)])),
    last: { a: [1] },
  };
  const short = shortened(value);
  assertAccountsFor(short, value);
  assert.deepEqual(short.last, value.last);
});

Deno.test("plain text is cut in the middle, within its size in bytes", () => {
  for (const whole of [prose("text", 20_000), "😀".repeat(5000), "会".repeat(1e6)]) {
    const { text, partial } = encodeText(whole, "", capture(LIMIT));
    assertAccountsFor(text, whole);
    assert.ok(partial && Buffer.byteLength(text) <= LIMIT && Buffer.byteLength(text) > 16_000);
  }
});

Deno.test("no part of a secret is left at either side of a cut", () => {
  const key = `-----BEGIN PRIVATE KEY-----\n${
    `${"Zq7".repeat(21)}\n`.repeat(50)
  }-----END PRIVATE KEY-----`;
  for (const secret of [`sk-${"Zq7".repeat(14)}`, key, "password=Zq7Zq7Zq7"]) {
    for (let at = 0; at < 600; at += 7) {
      const [near, far] = [".".repeat(at), ".".repeat(100_000)];
      for (const text of [`${near} ${secret} ${far}`, `${far} ${secret} ${near}`]) {
        assert.doesNotMatch(
          shortened(text, 1000) + encodeText(text, "", capture(1000)).text,
          /[Zq]/,
        );
      }
    }
  }
});
