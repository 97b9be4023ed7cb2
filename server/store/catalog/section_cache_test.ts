import assert from "node:assert/strict";
import { SectionCache } from "./section_cache.ts";

const page = (number, versionstamp = "a") => ({ number, versionstamp });
const bytes = new Uint8Array(10_000);
const NUMBERS = [1, 2, 3, 4, 5, 6];

Deno.test("a full cache keeps the newest pages, in whichever order they are read", () => {
  for (const order of [NUMBERS, NUMBERS.toReversed(), [4, 1, 6, 2, 5, 3]]) {
    const cache = new SectionCache(35_000);
    for (const number of order) cache.offer(page(number), bytes);
    assert.deepEqual(NUMBERS.filter((number) => cache.get(page(number))), [4, 5, 6]);
    assert.equal(cache.offer(page(1), bytes), false);
  }
});

Deno.test("a rewritten page replaces its older version, and takes no more room", () => {
  const cache = new SectionCache(25_000);
  for (const version of "abc") cache.offer(page(2, version), bytes);
  assert.equal(cache.get(page(2, "b")), undefined);
  assert.equal(cache.get(page(2, "c")), bytes);
  assert.equal(cache.offer(page(1), bytes), true);
});
