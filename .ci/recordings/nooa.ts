// Sends recordings of NOOA's own client, and OpenTelemetry's example requests, over HTTP.
import assert from "node:assert/strict";
import * as fc from "fast-check";
import { sendNooa } from "../../bench/journal_traffic.ts";
import { startServer } from "../../tests/support/server.ts";
import { observe, read } from "./support.ts";

/** The requests for a line, which is a recorded request or a line of NOOA's own trace file. */
function toRequests(line) {
  const { method, path, headers, body, nooaJournal } = JSON.parse(line);
  if (method) return method === "POST" ? [{ path, session: headers["X-Session-Id"], body }] : [];
  if (!nooaJournal) return [{ path: "/v1/traces", body: line }];
  const { type, session_id, blocks, call } = nooaJournal;
  if (type === "blocks") return [{ path: "/v1/journal/blocks", session: session_id, body: blocks }];
  return type === "call" ? [{ path: "/v1/journal/calls", body: call }] : [];
}

for (const [file, traces] of Object.entries(JSON.parse(read("nooa/expected.json")))) {
  Deno.test(`${file} reads as expected in any order of arrival`, async () => {
    const requests = read(`nooa/${file}`).trim().split("\n").flatMap(toRequests);
    const shuffles = await fc.sample(
      fc.shuffledSubarray(requests, { minLength: requests.length }),
      {
        numRuns: 6,
        seed: 1,
      },
    );
    for (const [at, order] of [requests, requests.toReversed(), ...shuffles].entries()) {
      await using server = await startServer();
      await sendNooa(server.url, order, at < 5 ? 1 : 16);
      for (const [traceId, expected] of Object.entries(traces)) {
        assert.deepEqual(await observe(server, traceId), expected);
      }
    }
  });
}

for (const file of ["otlp-example.json", "otlp-example-numeric-times.json"]) {
  Deno.test(`${file} reads as expected`, async () => {
    await using server = await startServer();
    await sendNooa(server.url, [{ path: "/v1/traces", body: read(`sdk/${file}`) }]);
    const { traces } = JSON.parse(read("sdk/expected.json"))[file];
    const listed = (await server.json("/api/v1/traces")).traces.map((trace) => [trace.traceId, {
      spanCount: trace.spanCount,
      input: trace.input,
      thread: trace.thread,
      failed: trace.status === "failed",
      inputTokens: trace.inputTokens ?? 0,
      outputTokens: trace.outputTokens ?? 0,
      modelCalls: trace.modelCalls,
      toolCalls: trace.tools,
    }]);
    assert.deepEqual(Object.fromEntries(listed), traces);
  });
}
