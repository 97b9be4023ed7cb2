import assert from "node:assert/strict";
import { Budget } from "./budget.ts";

const LIMITS = { bytes: 1600, waiters: 64, waitMs: 60_000 };

/** A budget that one request has filled and another has gone past. */
function spent(limits = LIMITS) {
  const budget = new Budget(limits);
  const [filling, exempt] = [budget.reserve(), budget.reserve()];
  assert.equal(filling.add(limits.bytes), undefined);
  assert.equal(exempt.add(5000), undefined, "a sender that stalls with it all holds up nobody");
  return { budget, filling, exempt };
}

Deno.test("a request waits while the budget is spent, and goes on when another ends", async () => {
  for (const ending of ["filling", "exempt"]) {
    const { budget, ...claims } = spent();
    const reservation = budget.reserve();
    const waiting = reservation.add(101);
    assert.ok(waiting instanceof Promise);
    claims[ending][Symbol.dispose]();
    await waiting;
    assert.equal(reservation.add(101), undefined);
  }
});

Deno.test("a small request does not wait for large ones", () => {
  assert.equal(spent().budget.reserve().add(100), undefined);
});

Deno.test("requests that grow in step do not all go past the budget", async () => {
  const budget = new Budget(LIMITS);
  let held = 0, most = 0;
  await Promise.all(Array.from({ length: 40 }, async () => {
    using reservation = budget.reserve();
    for (let chunk = 0; chunk < 100; chunk++) {
      most = Math.max(most, held += 10);
      await reservation.add(10);
    }
    held -= 1000;
  }));
  assert.ok(most <= 2 * LIMITS.bytes + 1000, `${most} bytes were held at once`);
});

Deno.test("too long a wait, or too many waiting, is a 503 with Retry-After", async () => {
  const { budget } = spent({ ...LIMITS, waiters: 1, waitMs: 20 });
  const refusal = { status: 503, headers: { "retry-after": "1" } };
  const first = budget.reserve().add(101);
  await assert.rejects(budget.reserve().add(101), refusal);
  await assert.rejects(first, refusal);
});
