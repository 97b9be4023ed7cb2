import assert from "node:assert/strict";
import { agentRun, pages } from "../../tests/support/agent_runs.ts";
import { lazySpans } from "../../tests/support/lazy_spans.ts";
import { summaryOf } from "../../tests/support/model_spans.ts";
import { readSample, SAMPLES } from "../../tests/support/samples.ts";
import { decoded } from "../../tests/support/spans.ts";
import type { Span } from "../span/span.ts";
import { ValueReader } from "../span/value_reader.ts";
import { readSpans } from "../trace/marks.ts";
import { traceErrors } from "./causes.ts";
import { spanView } from "./span_parts.ts";
import { ExploredTrace } from "./trace_view.ts";

async function explore(whole: Span[], lazy: Span[], reader: ValueReader) {
  const { spans, outcome } = await reader.read(() => readSpans(lazy));
  const trace = { ...summaryOf(...whole), shortId: "1" };
  return await ExploredTrace.open({ trace, spans, outcome }, reader);
}

Deno.test("every sample reads the same when its values have to be loaded", async () => {
  const traces = ["nodestep", "sdk"].flatMap((folder) =>
    [...Deno.readDirSync(new URL(folder, SAMPLES))].map(({ name }) => `${folder}/${name}`)
  ).filter((name) => /\.(jsonl?|pb|gz)$/.test(name) && !name.includes("expected"))
    .flatMap((file) => [...Map.groupBy(readSample(file), (one) => one.traceId).values()]);
  assert.ok(traces.length > 25);
  for (const whole of traces) {
    const replies = async (spans: Span[]) => {
      using reader = new ValueReader();
      const explored = await explore(whole, spans, reader);
      const all: unknown[] = [await explored.view({}, [], false), await traceErrors(explored, {})];
      for (const call of explored.calls) all.push(await spanView(explored, call, {}));
      return all;
    };
    assert.deepEqual(await replies(lazySpans(whole).spans), await replies(whole));
  }
});

Deno.test("a page of calls loads no more values in a longer run", async () => {
  async function loads(turns: number) {
    const whole = decoded(agentRun(1, { turns: pages(turns) }));
    const { spans, usage } = lazySpans(whole);
    using reader = new ValueReader();
    await (await explore(whole, spans, reader)).view({ limit: 10 }, [], false);
    return usage.loads;
  }
  assert.equal(await loads(60), await loads(10));
});
