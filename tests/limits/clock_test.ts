// Time limits, tested against a fake clock.
import assert from "node:assert/strict";
import { retryWhileBusy } from "../../model/files/import_upload.ts";
import { Access } from "../../server/http/access.ts";
import { Store } from "../../server/store/store.ts";
import { replaceMethod } from "../support/clock.ts";

Deno.test("a sign-in lasts 30 days", async () => {
  const store = await Store.open(":memory:");
  let now = Date.now();
  using _clock = replaceMethod(Date, "now", () => now);
  const access = new Access({ token: "secret" });
  const headers = await access.signIn(new Request("http://localhost/"), store, "all");
  const [cookie] = headers.get("set-cookie").split(";");
  const request = new Request("http://localhost/", { headers: { cookie } });
  now += 30 * 86_400_000 - 1;
  assert.equal(await access.rightOf(request, store), "all");
  now++;
  assert.equal(await access.rightOf(request, store), "none");
  await store.close();
});

Deno.test("an import tries a busy server for 30 s", async () => {
  let now = 0;
  using _clock = replaceMethod(globalThis, "setTimeout", (run, ms) => run(now += ms));
  const busyFor = (ms) => {
    now = 0;
    return retryWhileBusy(() => now < ms ? Promise.reject({ status: 503 }) : Promise.resolve("in"));
  };
  assert.equal(await busyFor(30_000), "in");
  await assert.rejects(busyFor(30_001), { status: 503 });
});
