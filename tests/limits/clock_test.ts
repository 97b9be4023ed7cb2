// Limits in time, tried against a clock that the test sets.
import assert from "node:assert/strict";
import { retryWhileBusy } from "../../model/files/import_upload.ts";
import { Access } from "../../server/http/access.ts";

function replace(object, name, stand) {
  const real = object[name];
  object[name] = stand;
  return { [Symbol.dispose]: () => object[name] = real };
}

Deno.test("a sign-in lasts 30 days", () => {
  let now = 0;
  using _clock = replace(Date, "now", () => now);
  const access = new Access({ token: "secret" });
  const [cookie] = access.signInCookie(new Request("http://localhost/")).split(";");
  const request = new Request("http://localhost/", { headers: { cookie } });
  now = 30 * 86_400_000 - 1;
  assert.equal(access.rightOf(request), "all");
  now++;
  assert.equal(access.rightOf(request), "none");
});

Deno.test("an import tries a busy server for 30 s", async () => {
  let now = 0;
  using _clock = replace(globalThis, "setTimeout", (run, ms) => run(now += ms));
  const busyFor = (ms) => {
    now = 0;
    return retryWhileBusy(() => now < ms ? Promise.reject({ status: 503 }) : Promise.resolve("in"));
  };
  assert.equal(await busyFor(30_000), "in");
  await assert.rejects(busyFor(30_001), { status: 503 });
});
