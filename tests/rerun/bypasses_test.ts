import assert from "node:assert/strict";
import { rerun } from "../../testing.ts";
import { withSpan } from "../../mod.ts";
import { receiver, ROOT, runDeno } from "../library/support.ts";
import { checkBypasses } from "./bypasses.ts";
import { recordingFolder, rejection } from "./support.ts";

Deno.test("a client that bypasses the recording stops the rerun before it sends", () =>
  checkBypasses((options) => runDeno(`${ROOT}tests/library/programs/bypasses.mjs`, options)));

Deno.test("a provider's API that no recording answers stops the rerun, and other services are asked", async () => {
  using recordings = recordingFolder();
  await using service = receiver();
  const step = () => withSpan("tool_execution.step", recordings.options, () => 1);
  const { file } = await recordings.record(step);
  const { fetch: original } = globalThis;
  // Whatever address the code names, only the mock is asked.
  globalThis.fetch = (_url, init) => original(service.url, init);
  const post = (url) => async () => {
    const body = JSON.stringify({ model: "m", prompt: "A cat" });
    await (await fetch(url, { method: "POST", body })).text();
    return step();
  };
  try {
    assert.match(
      await rejection(
        rerun(file, post("https://api.openai.com/v1/images/generations")),
        "RerunError",
      ),
      /cannot answer a request to api\.openai\.com\/v1\/images\/generations/,
    );
    assert.equal(service.requests.length, 0);
    assert.equal(await rerun(file, post("https://shop.example.com/search")), 1);
    assert.equal(service.requests.length, 1);
  } finally {
    globalThis.fetch = original;
  }
});
