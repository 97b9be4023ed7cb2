import assert from "node:assert/strict";
import * as fc from "fast-check";
import { diffText } from "./words.ts";

const marked = (before: string, after: string) =>
  diffText(before, after, 20).map(({ kind, text }) =>
    ({ same: text, skipped: "…", removed: `[${text}]`, added: `{${text}}` })[kind]
  ).join("");

Deno.test("neighbouring words change as one, in any script", () => {
  assert.equal(
    marked("Ship it by air mail now", "Ship it by slow boat now"),
    "Ship it by [air mail]{slow boat} now",
  );
  assert.equal(marked("订单已发货", "订单未发货"), "订单[已]{未}发货");
  assert.equal(
    marked("Заказ уже отправлен", "Заказ уже доставлен"),
    "Заказ уже [отправлен]{доставлен}",
  );
});

Deno.test("one word in a long prompt is found, and the rest is skipped", () => {
  const rules = Array.from({ length: 5000 }, (_, at) => `Rule ${at}: be kind.`).join("\n");
  assert.equal(
    marked(rules, rules.replace("2500: be kind", "2500: be brief")),
    "…Rule 2500: be [kind]{brief}.\nRule 2501: be…",
  );
});

Deno.test("the pieces always spell both texts", async () => {
  const text = fc.string({
    unit: fc.constantFrom("a", "bb", " ", "\n", ".", "😀", "x".repeat(300)),
    size: "large",
  });
  await fc.assert(fc.property(text, text, (before, after) => {
    const pieces = diffText(before, after, 20);
    const without = (kind: string) =>
      pieces.filter((piece) => piece.kind !== kind).map(({ text }) => text).join("");
    assert.deepEqual([without("added"), without("removed")], [before, after]);
    assert.ok(pieces.every(({ text }) => text.isWellFormed()));
  }));
});
