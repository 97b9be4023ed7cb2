// This test has a file to itself, because the receiver starts its one timer with the first body.
import assert from "node:assert/strict";
import { manualTimers } from "../support/clock.ts";
import { beginPost } from "../support/http.ts";
import { JSON_TYPE, startServer } from "../support/server.ts";

/** An OTLP body is checked for progress every 15 s, so its silence is noticed within 30 s. */
const LIMITS = [["/v1/traces", 15_000, 30_000], ["/api/v1/import", 60_000, 60_000]];
const FRAMINGS = [
  [{ "content-length": 2 }, "{}"],
  [{ "transfer-encoding": "chunked" }, "2\r\n{}\r\n0\r\n\r\n"],
];

Deno.test("a body may pause, and one that stays silent gets 408", async () => {
  await using server = await startServer();
  using timers = manualTimers(15_000);
  async function statusAfter(path, framing, pauseMs, body) {
    const headers = { ...JSON_TYPE, ...framing, expect: "100-continue" };
    using post = await beginPost(server, path, headers);
    // This answer means that the server has begun to wait for the body.
    assert.equal(await post.readStatus(), 100);
    timers.advance(pauseMs);
    if (body) await post.write(body);
    return await post.readStatus();
  }
  for (const [path, allowedMs, refusedMs] of LIMITS) {
    for (const [framing, body] of FRAMINGS) {
      assert.equal(await statusAfter(path, framing, allowedMs - 1, body), 200, path);
      assert.equal(await statusAfter(path, framing, refusedMs), 408, path);
    }
  }
});
