import { ROOT_CONTEXT, trace } from "@opentelemetry/api";
import { exporters } from "nodeartifact";
import assert from "node:assert/strict";
import { ExportProcessor } from "../../tracing/export/processor.ts";
import { HEARTBEAT_MS } from "../../tracing/export/queue/announcer.ts";
import { createProvider } from "../../tracing/provider.ts";
import { receiver, until } from "./support.ts";

const HEARTBEAT = "nodeartifact.heartbeat_ms";

/** A provider whose heartbeat is quick. */
function tracing(url, scheduleDelayMillis = 1) {
  const processor = new ExportProcessor({ defaultSession: false, heartbeatMs: 20 });
  processor.update({ exporters: [exporters.localOtlp(url)], scheduleDelayMillis });
  const provider = createProvider(processor);
  const start = (name, parent?) =>
    provider.getTracer("app").startSpan(
      name,
      { attributes: { question: "Why?" } },
      parent ? trace.setSpan(ROOT_CONTEXT, parent) : ROOT_CONTEXT,
    );
  return { start, [Symbol.asyncDispose]: () => provider.shutdown() };
}

const announced = (viewer, name) =>
  viewer.spans("/v1/traces/open").filter((span) => span.name === name);

/** Waits for more announcements of a span. */
function beats(viewer, name, count = 3) {
  const goal = announced(viewer, name).length + count;
  return until(() => announced(viewer, name).length >= goal);
}

Deno.test("each trace's outermost open span is announced again, until none is open", async () => {
  assert.ok(HEARTBEAT_MS <= 10_000);
  await using viewer = receiver(undefined, { viewer: true });
  await using app = tracing(viewer.url);
  const [outer, other] = [app.start("outer"), app.start("other")];
  const inner = app.start("inner", outer);
  await beats(viewer, "outer");
  assert.equal(announced(viewer, "inner").length, 1);
  const [first, repeat] = announced(viewer, "outer").map(({ attributes }) => attributes);
  assert.deepEqual([first, repeat], [{ question: "Why?", [HEARTBEAT]: 20 }, { [HEARTBEAT]: 20 }]);
  assert.equal(announced(viewer, "inner")[0].attributes[HEARTBEAT], 20);

  outer.end();
  await beats(viewer, "inner");
  inner.end();
  await beats(viewer, "other");
  const counts = () => ["outer", "inner"].map((name) => announced(viewer, name).length);
  const before = counts();
  await beats(viewer, "other");
  assert.deepEqual(counts(), before);

  other.end();
  await until(() => viewer.spans().length === 3);
  assert.deepEqual(viewer.spans().filter(({ attributes }) => HEARTBEAT in attributes), []);
});

Deno.test("heartbeats go on after an outage, and do not wait for a long export delay", async () => {
  let failures = 2;
  await using viewer = receiver(
    ({ path }) =>
      path === "/v1/traces/open" && failures-- > 0 ? new Response("", { status: 503 }) : undefined,
    { viewer: true },
  );
  await using app = tracing(viewer.url, 3_600_000);
  const span = app.start("work");
  await beats(viewer, "work", 4);
  assert.equal(announced(viewer, "work")[2].attributes.question, "Why?");
  failures = 2;
  await beats(viewer, "work", 4);
  span.end();
});
