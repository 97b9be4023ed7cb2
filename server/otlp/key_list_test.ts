import assert from "node:assert/strict";
import { succeed } from "../../tests/support/process.ts";
import { decoded, jsonSpan } from "../../tests/support/spans.ts";

const numbered = (count, prefix = "key.") => Array.from({ length: count }, (_, at) => prefix + at);

/** Decoded attributes with these keys. Each value is its key's index. */
function attributesOf(keys) {
  const attributes = keys.map((key, at) => ({ key, value: { doubleValue: at } }));
  return decoded([jsonSpan(1, 1, { attributes })])[0].attributes;
}

/** Asserts that the attributes answer as a map of the same pairs does. */
function assertLikeMap(attributes, keys) {
  const map = new Map(keys.map((key, at) => [key, at]));
  assert.deepEqual([attributes.size, [...attributes.keys()]], [map.size, [...map.keys()]]);
  for (const key of [...keys, "", "key.x", "key.", "k".repeat(37)]) {
    assert.deepEqual([attributes.has(key), attributes.get(key)], [map.has(key), map.get(key)], key);
  }
  for (const prefix of ["key.", "key.3", "none"]) {
    const expected = [...map.keys()].filter((key) => key.startsWith(prefix));
    assert.deepEqual([...attributes.keys(prefix)], expected);
  }
}

Deno.test("a repeated key keeps its first place and its last value, in a list of any length", () => {
  for (const count of [1, 2, 31, 32, 33, 34, 3000]) {
    const keys = numbered(count);
    for (const repeats of [[], [keys[0]], [keys.at(-1), "", keys[count >> 1], ""]]) {
      assertLikeMap(attributesOf([...keys, ...repeats]), [...keys, ...repeats]);
    }
  }
});

Deno.test("only the same keys in the same order have the same layout", () => {
  const { layout } = attributesOf(["a", "b"]);
  assert.ok(layout);
  assert.equal(attributesOf(["a", "b", "a"]).layout, layout);
  for (const keys of [[], ["a"], ["b", "a"], ["a", "c"], ["a", "b", "c"]]) {
    assert.notEqual(attributesOf(keys).layout, layout);
  }
});

Deno.test("over 32 keys, or a key over 96 characters, make a list that no other span changes", () => {
  for (
    const [shared, own] of [[numbered(32), numbered(33)], [["k".repeat(96)], ["k".repeat(97)]]]
  ) {
    const lists = [shared, own, [...own, "key.3a"], [...own, "key.3b", own[0]]];
    const all = lists.map(attributesOf);
    assert.deepEqual(all.map(({ layout }) => layout !== undefined), [true, false, false, false]);
    all.forEach((attributes, at) => assertLikeMap(attributes, lists[at]));
  }
});

Deno.test("sharing begins anew after 4096 lists, also in the middle of a span", () => {
  const keys = numbered(5);
  const early = attributesOf(keys);
  for (let span = 0; span < 1000; span++) {
    const others = [...numbered(7, `${span}.`), `${span}.0`];
    assertLikeMap(attributesOf(others), others);
  }
  const [late, later] = [attributesOf(keys), attributesOf(keys)];
  assert.notEqual(late.layout, early.layout);
  assert.equal(later.layout, late.layout);
  for (const attributes of [early, late]) assertLikeMap(attributes, keys);
});

Deno.test("spans with ever new keys and long scope names leave little in memory", async () => {
  const from = (path) => JSON.stringify(import.meta.resolve(path));
  const program = `
    import { rulesOf } from ${from("../../model/conventions/registry.ts")};
    import { decoded, jsonSpan } from ${from("../../tests/support/spans.ts")};
    const spanWith = (keys) =>
      decoded([jsonSpan(1, 1, { attributes: keys.map((key) => ({ key })) })])[0];
    const heap = () => (gc(), Deno.memoryUsage().heapUsed);
    const before = heap();
    for (let round = 0; round < 100; round++) {
      rulesOf(spanWith(["common"]));
      const scope = { name: Array(100_000).fill("scope").join() };
      rulesOf(Object.assign(spanWith(["own" + round]), { scope }));
      for (let span = 0; span < 140; span++) {
        spanWith(["common", ...Array.from({ length: 30 }, (_, at) => [round, span, at].join())]);
      }
    }
    console.log((heap() - before) / 1e6);`;
  const megabytes = await succeed([Deno.execPath(), "eval", "--v8-flags=--expose-gc", program], {
    env: { NO_COLOR: "1" },
  });
  assert.ok(Number(megabytes) < 20, megabytes);
});
