// Short runs of the trials that `deno task bench crash fuzz soak` runs in full.
import assert from "node:assert/strict";
import { Traffic } from "../bench/traffic.ts";
import { beginPost } from "./support/http.ts";
import { LINUX_ONLY, serveOnSmallDisk, spawnListener } from "./support/process.ts";
import { JSON_TYPE, PROTOBUF, startServer, tempFolder } from "./support/server.ts";
import { jsonSpan, toProtobuf } from "./support/spans.ts";
import { crashTrial } from "./trials/crash.ts";
import { fuzzTrial } from "./trials/fuzz.ts";
import { soakTrial } from "./trials/soak.ts";

Deno.test("kill -9 under load loses no acknowledged span, and retries complete the rest", async () => {
  const { acknowledged, retried } = await crashTrial(6, 1);
  assert.ok(acknowledged > 0 && retried > 0);
});

Deno.test("mutated requests, files and searches are accepted or refused, and never get a 5xx", async () => {
  const answers = await fuzzTrial(2000, 1);
  assert.ok(answers.get(200) > 500 && answers.get(400) > 500, Deno.inspect(answers));
});

Deno.test("64 senders with 100 live pages lose nothing", LINUX_ONLY, async () => {
  const { sent, events } = await soakTrial(3, 1);
  assert.ok(sent > 64 && events >= 50);
});

Deno.test(
  "a full disk gives 503, and the server recovers when there is room",
  LINUX_ONLY,
  async () => {
    using folder = tempFolder();
    const args = serveOnSmallDisk(`${folder.path}/a.db`, 4000);
    await using server = await spawnListener("bash", { args });
    const traffic = new Traffic(1);
    let acknowledged = 0;
    let spans, response;
    for (let request = 0; request < 500 && response?.status !== 503; request++) {
      spans = traffic.spans(500);
      response = await fetch(`${server.url}/v1/traces`, {
        method: "POST",
        headers: PROTOBUF,
        body: toProtobuf(spans),
      });
      await response.body?.cancel();
      if (response.ok) acknowledged += spans.length;
    }
    assert.deepEqual([response.status, response.headers.get("retry-after")], [503, "1"]);
    assert.equal((await server.json("/api/v1/traces?limit=1")).traces.length, 1);

    await new Deno.Command("prlimit", { args: [`--pid=${server.pid}`, "--fsize=unlimited"] })
      .output();
    await server.send(toProtobuf(spans));
    assert.equal(await server.countSpans(), acknowledged + spans.length);
  },
);

Deno.test("senders that stall or vanish in mid-request hold up nobody", async () => {
  await using server = await startServer();
  {
    using stalled = new DisposableStack();
    for (let count = 0; count < 100; count++) {
      const headers = { ...JSON_TYPE, "content-length": 30_000_000 };
      await stalled.use(await beginPost(server, "/v1/traces", headers)).write("{");
    }
    await server.send(toProtobuf([jsonSpan(1, 1)]));
  }
  await server.send(toProtobuf([jsonSpan(2, 1)]));
  assert.equal((await server.json("/api/v1/traces")).traces.length, 2);
});
