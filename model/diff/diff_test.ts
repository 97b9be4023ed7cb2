import assert from "node:assert/strict";
import * as fc from "fast-check";
import { type Change, diffJson } from "./diff.ts";
import { partialText } from "./wording.ts";
import { formatPath } from "../text/path.ts";

const brief = (changes: Change[]) => changes.map(({ kind, path }) => `${kind} ${formatPath(path)}`);
const message = (n: number) => ({ id: `m-${n}`, type: "human", content: `Question ${n}` });
const messages = (from: number, to: number) =>
  Array.from({ length: to - from + 1 }, (_, index) => message(from + index));

Deno.test("a diff names each added, removed and changed field by its path", () => {
  const { changes } = diffJson(
    { keep: 1, gone: true, user: { "first name": "Ada", id: 9007199254740993n } },
    { keep: 1, user: { "first name": "Grace", id: 9007199254740993n }, fresh: null },
  );
  assert.deepEqual(changes, [
    { kind: "changed", path: ["user", "first name"], before: "Ada", after: "Grace" },
    { kind: "added", path: ["fresh"], after: null },
    { kind: "removed", path: ["gone"], before: true },
  ]);
  assert.equal(brief(changes)[0], 'changed user["first name"]');
});

Deno.test("an item put into the middle of a list is one change", () => {
  assert.deepEqual(brief(diffJson([1, 2, 3], [1, 9, 2, 3]).changes), ["added [1]"]);
});

Deno.test("items with ids are matched by them, so an edit is not a removal", () => {
  const after = [message(2), { ...message(3), content: "Edited" }, message(4)];
  assert.deepEqual(brief(diffJson(messages(1, 3), after).changes), [
    "removed [0]",
    "changed [1].content",
    "added [2]",
  ]);
});

Deno.test("messages that shortening dropped are neither removed nor added", () => {
  const slid = diffJson({ messages: messages(1, 5) }, { messages: messages(3, 6) }, {
    afterShortened: true,
  });
  assert.deepEqual(brief(slid.changes), ["added messages[-1]"]);
  assert.deepEqual(slid.gaps, [{ path: ["messages"], of: "items" }]);

  const both = { beforeShortened: true, afterShortened: true };
  assert.deepEqual(brief(diffJson(messages(3, 5), messages(1, 6), both).changes), ["added [-1]"]);
  assert.deepEqual(brief(diffJson(messages(3, 5), messages(6, 6), both).changes), ["added [-1]"]);
});

Deno.test("a shortened state still shows what the program removed", () => {
  const { changes } = diffJson(
    { messages: messages(1, 50), queue: ["a", "b"], calls: [{ id: "c" }] },
    { messages: [...messages(5, 20), ...messages(22, 50)], queue: ["b"], calls: [] },
    { afterShortened: true },
  );
  assert.deepEqual(brief(changes), [
    "removed messages[20]",
    "removed queue[0]",
    "removed calls[0]",
  ]);
});

Deno.test("a text or an object that shortening cut has not changed", () => {
  const before = { page: "A long page", table: { a: 1, b: 2 }, title: "Old" };
  const after = { page: "A lo…", table: { a: 1, "…": "…" }, title: "Ne…" };
  const diff = diffJson(before, after, { afterShortened: true });
  assert.deepEqual(brief(diff.changes), ["changed title"]);
  assert.deepEqual(diff.gaps.map(({ path }) => path), [["page"], ["table"]]);
  assert.equal(diffJson(before, after).changes.length, 4);
});

Deno.test("keys that objects inherit are ordinary keys", () => {
  const { changes } = diffJson({}, JSON.parse('{"__proto__": 1, "constructor": 2}'));
  assert.deepEqual(brief(changes), ["added __proto__", "added constructor"]);
});

Deno.test("deep nesting and long unlike lists are compared to their ends", () => {
  const nest = (leaf: number) => JSON.parse(`${'{"a":'.repeat(1000)}${leaf}${"}".repeat(1000)}`);
  assert.equal(diffJson(nest(1), nest(2)).changes.length, 1);
  assert.equal(diffJson(nest(1), nest(1)).changes.length, 0);
  const list = (sign: number) => Array.from({ length: 20_000 }, (_, i) => i % 2 ? sign * i : i);
  assert.equal(diffJson(list(1), list(-1)).changes.length, 10_000);
});

Deno.test("applying a list's changes to the old list gives the new one", () => {
  const list = fc.array(fc.integer({ min: 0, max: 5 }));
  fc.assert(fc.property(list, list, (before, after) => {
    const { changes } = diffJson(before, after);
    const removed = new Set(changes.flatMap(({ kind, path }) => kind === "removed" ? path : []));
    const result: unknown[] = before.filter((_, index) => !removed.has(index));
    for (const change of changes) {
      if (change.kind === "removed") continue;
      result.splice(change.path[0] as number, Number(change.kind === "changed"), change.after);
    }
    assert.deepEqual(result, after);
  }));
});

Deno.test("JSON inside a text is compared by its fields, and else as text", () => {
  const changed = (before: string, after: string) =>
    diffJson({ result: before }, { result: after }).changes;
  assert.deepEqual(changed('{"sku":"a","kg":4.5}', '{"sku":"a","kg":4500}'), [
    { kind: "changed", path: ["result", "kg"], before: 4.5, after: 4500 },
  ]);
  assert.deepEqual(brief(changed('{"kg":1}', '{ "kg": 1 }')), ["changed result"]);
  assert.deepEqual(brief(changed('{"kg":1}', '{"kg":')), ["changed result"]);
});

const BOTH = { beforeShortened: true, afterShortened: true };
const range = (from: number, to: number) => Array.from({ length: to - from }, (_, at) => from + at);

Deno.test("shortened values that read the same are not said to be the same", () => {
  for (
    const value of [{ orders: range(1894, 2000) }, '{"page": "A lo', "a…[5 characters left out]…z"]
  ) {
    const diff = diffJson(value, structuredClone(value), BOTH);
    assert.deepEqual([diff.changes, diff.partial], [[], true]);
    assert.match(partialText(diff), /may differ/);
  }
  assert.equal(partialText(diffJson([1], [1])), "");
});

Deno.test("an item of a list that lost its oldest is counted from the end", () => {
  const orders = range(1894, 2000).map((id) => ({ id, paid: false }));
  const diff = diffJson({ orders }, { orders: orders.with(96, { id: 1990, paid: true }) }, BOTH);
  assert.deepEqual(brief(diff.changes), ["changed orders[-10].paid"]);
  assert.match(partialText(diff), /count from the end/);
});

Deno.test("a marked text is a change only where what is left of it shows one", () => {
  const changed = (before: string, after: string) =>
    diffJson([before], [after], { afterShortened: true }).changes.length;
  const cut = "Once…[6 characters left out]…time";
  assert.equal(changed("Once upon time", cut), 0);
  assert.deepEqual(
    ["Ones upon time", "Once upon tide", "Once upon a time"].map((text) => changed(text, cut)),
    [1, 1, 1],
  );
  assert.equal(diffJson([cut], [cut.replace("6", "7")], BOTH).changes.length, 1);
  assert.equal(diffJson(["Once upon time"], [cut]).changes.length, 1);
});

Deno.test("keys that a marked object lost are not removed, and JSON that was cut off has not changed", () => {
  const cut = { afterShortened: true };
  const { changes, gaps } = diffJson(
    { a: 1, b: 2, c: 3 },
    { a: 5, "…": "…[2 keys left out]…" },
    cut,
  );
  assert.deepEqual([brief(changes), gaps], [["changed a"], [{ path: [], of: "keys" }]]);
  assert.deepEqual(diffJson({ page: "A long page" }, '{"page": "A lo', cut).changes, []);
  assert.deepEqual(diffJson("A long page", "A lo", cut).changes, []);
  assert.equal(diffJson("A long page", "No su", cut).changes.length, 1);
});

Deno.test("every change between marked lists is true of the whole ones", () => {
  const sides = fc.tuple(fc.array(fc.nat(2), { minLength: 3 }), fc.nat(), fc.nat()).map(
    ([whole, x, y]) => {
      const at = x % whole.length;
      const count = 1 + y % (whole.length - at);
      return {
        whole,
        cut: (whole as unknown[]).toSpliced(at, count, `…[${count} items left out]…`),
      };
    },
  );
  fc.assert(fc.property(sides, sides, (before, after) => {
    const { changes } = diffJson(before.cut, after.cut, BOTH);
    if (before.whole.length !== after.whole.length) assert.ok(changes.length > 0);
    for (const change of changes) {
      const [old, next] = [before, after].map(({ whole }) => whole[change.path[0] as number]);
      const { before: from, after: to } = { before: undefined, after: undefined, ...change };
      for (const [told, real] of [[from, old], [to, next]]) {
        if (typeof told === "string") assert.notEqual(real, undefined);
        else assert.equal(told, real);
      }
    }
  }));
});
