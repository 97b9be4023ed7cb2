import assert from "node:assert/strict";
import { Budget } from "./budget.ts";

Deno.test("a request waits while the budget is spent, and goes on when another ends", async () => {
  const budget = new Budget({ bytes: 100, waiters: 4, waitMs: 60_000 });
  const [large, small] = [budget.claim(), budget.claim()];
  assert.equal(large.add(150), undefined, "the largest holder is never held back");
  const waiting = small.add(10);
  assert.ok(waiting instanceof Promise);
  large[Symbol.dispose]();
  await waiting;
  assert.equal(small.add(10), undefined);
});

Deno.test("too long a wait, or too many waiting, is a 503 with Retry-After", async () => {
  const budget = new Budget({ bytes: 100, waiters: 1, waitMs: 20 });
  budget.claim().add(150);
  const refusal = { status: 503, headers: { "retry-after": "1" } };
  const first = budget.claim().add(1);
  await assert.rejects(budget.claim().add(1), refusal);
  await assert.rejects(first, refusal);
});
