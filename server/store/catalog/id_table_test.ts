import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { IdTable } from "./id_table.ts";

Deno.test("the table finds every page of every id as it grows, and seldom another", () => {
  const idOf = (number: number) => createHash("md5").update(String(number)).digest("hex");
  const ids = Array.from({ length: 20_000 }, (_, number) => idOf(number));
  const table = new IdTable();
  ids.forEach((id, number) => table.add(id, number >> 8));
  table.addAll(Uint8Array.fromHex(ids.slice(0, 256).join("")), 0);
  table.addAll(Uint8Array.fromHex(ids.slice(0, 256).join("")), 1000);

  ids.forEach((id, number) => {
    assert.deepEqual(table.pagesOf(id).sort(), number < 256 ? [0, 1000] : [number >> 8]);
    assert.deepEqual(table.pagesOf(idOf(-1 - number)), []);
  });
});
