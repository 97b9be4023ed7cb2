import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { setImmediate, setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { replaceMethod, shiftableClock } from "../../tests/support/clock.ts";
import { Pacer, restIfDue } from "./pacer.ts";

const PACED_LOOPS = fileURLToPath(new URL("../../tests/support/paced_loops.ts", import.meta.url));

Deno.test("a request gets through within a few turns, however many long loops there are", () => {
  for (const loops of ["1", "2", "3", "8"]) {
    const turns = Number(execFileSync(Deno.execPath(), ["run", "-A", PACED_LOOPS, loops]));
    assert.ok(turns >= 5 && turns < 150, `${loops} loops took ${turns} turns in five requests.`);
  }
});

Deno.test("a loop that is cancelled while it rests does not keep the others waiting", async () => {
  const cancelled = Array.from({ length: 6 }, () => new Pacer(AbortSignal.abort()).rest());
  const results = await Promise.allSettled([...cancelled, new Pacer().rest()]);
  assert.deepEqual(results.map(({ status }) => status), [
    ...Array(6).fill("rejected"),
    "fulfilled",
  ]);
});

Deno.test("a loop that follows long work continues its turn, and a later one has its own", async () => {
  using clock = shiftableClock();
  await new Pacer().rest();
  clock.advance(50);
  assert.ok(new Pacer().isDue(true));
  await setTimeout(0);
  using _stopped = replaceMethod(performance, "now", () => 1e9);
  assert.ok(!new Pacer().isDue(true));
});

Deno.test("a slow step is followed by a rest, although its turn began without one", async () => {
  using clock = shiftableClock();
  await setTimeout(0);
  let hasRested = false;
  await restIfDue();
  const other = setImmediate().then(() => hasRested = true);
  clock.advance(50);
  await restIfDue();
  assert.ok(hasRested);
  await other;
});
