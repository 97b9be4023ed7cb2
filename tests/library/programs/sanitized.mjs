// A user's test, under Deno's checks for leaks.
import { enableTracing, exporters, flushTraces, withSpan } from "nodeartifact";

Deno.test("traced work", { sanitizeOps: true, sanitizeResources: true }, async () => {
  enableTracing({ exporters: [exporters.console()] });
  withSpan("the work", () => "done");
  await flushTraces();
});
