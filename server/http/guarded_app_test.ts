import assert from "node:assert/strict";
import { Access } from "./access.ts";
import { createGuardedApp } from "./guarded_app.ts";

Deno.test("the policy admits an inline script only by the nonce that its renderer names", async () => {
  const state = { access: new Access({}) };
  const options = { host: "127.0.0.1", allowedHosts: [], basePath: "", manifest: {}, state };
  const { app } = createGuardedApp(options, []);
  app.get("/plain", () => new Response()).get("/inline", (hono) => {
    hono.set("scriptNonce", "abc");
    return new Response();
  });
  async function scriptSources(path) {
    const { headers } = await app.request(path);
    return /script-src ([^;]+)/.exec(headers.get("content-security-policy"))[1];
  }
  assert.equal(await scriptSources("/inline"), "'nonce-abc' 'self'");
  assert.equal(await scriptSources("/plain"), "'self'");
});
