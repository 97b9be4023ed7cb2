import * as fc from "fast-check";
import assert from "node:assert/strict";
import { RecentMap } from "./recent_map.ts";

Deno.test("a full map forgets the entry that was written longest ago", () => {
  const steps = fc.array(fc.tuple(fc.nat(7), fc.nat(4)), { maxLength: 200, size: "max" });
  fc.assert(fc.property(steps, (steps) => {
    const map = new RecentMap(3);
    let expected = [];
    for (const [key, action] of steps) {
      expected = expected.filter((other) => other !== key);
      if (action === 0) map.delete(key);
      else {
        map.set(key, true);
        expected = [...expected, key].slice(-3);
      }
      assert.deepEqual([...map.keys()], expected);
    }
  }));
});
