import assert from "node:assert/strict";
import { statusText } from "../model/trace/summary.ts";
import { SAMPLES } from "./support/samples.ts";
import { startServer } from "./support/server.ts";
import { jsonSpan, spanId, toProtobuf, traceId } from "./support/spans.ts";

const expected = JSON.parse(Deno.readTextFileSync(new URL("nodestep/expected.json", SAMPLES)));

async function failure(server, path, init) {
  const response = await fetch(server.url + path, init);
  return [response.status, (await response.json()).message];
}

for (const [file, traces] of Object.entries(expected)) {
  Deno.test(`the API gives the expected view of ${file}`, async () => {
    await using server = await startServer();
    await server.sendSample(`nodestep/${file}`);
    const listed = (await server.json("/api/v1/traces")).traces;
    for (const [id, view] of Object.entries(traces)) {
      const { trace, spans, run } = await server.json(`/api/v1/traces/${id}`);
      assert.deepEqual({
        input: trace.input,
        thread: trace.thread,
        status: statusText(trace.status),
        inputTokens: trace.inputTokens,
        outputTokens: trace.outputTokens,
        spanCount: spans.length,
        labels: trace.labels,
        steps: run.steps.map((step) => step.node),
        stepStatuses: run.steps.map((step) => step.status),
        failedTools: run.steps.map((step) => step.failedTools),
        currentNode: run.currentNode,
      }, view);
      assert.deepEqual(listed.find((row) => row.traceId === id).labels, view.labels);
    }
  });
}

Deno.test("the list is paged by cursor, newest first", async () => {
  await using server = await startServer();
  await server.send(toProtobuf([1, 2, 3, 4].map((id) => jsonSpan(id, 1, { start: id }))));
  const first = await server.json("/api/v1/traces?limit=2");
  const second = await server.json(`/api/v1/traces?limit=2&cursor=${first.cursor}`);
  assert.deepEqual(
    [...first.traces, ...second.traces].map((row) => row.traceId),
    [4, 3, 2, 1].map(traceId),
  );
  assert.equal(second.cursor, null);
});

Deno.test("what is unknown or malformed gets a message that names it", async () => {
  await using server = await startServer();
  await server.send(toProtobuf([jsonSpan(1, 1)]));
  const cases = [
    [`/api/v1/traces/${traceId(2)}`, 404, /no trace 0+2/],
    ["/api/v1/traces/NOT-HEX", 404, /no trace NOT-HEX/],
    [`/api/v1/traces/${traceId(1)}/spans/${spanId(9)}`, 404, /no span 0+9/],
    ["/api/v1/traces?limit=0", 400, /limit must be a whole number from 1 to 1000/],
    ["/api/v1/traces?cursor=x", 400, /cursor/],
    ["/api/v1/nothing", 404, /nothing at this address/],
  ];
  for (const [path, status, message] of cases) {
    const answer = await failure(server, path);
    assert.equal(answer[0], status, path);
    assert.match(answer[1], message);
  }
});
