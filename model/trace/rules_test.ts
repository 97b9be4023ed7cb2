import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readdirSync } from "node:fs";
import { recordOf } from "../../tests/support/model_spans.ts";
import { readSample, SAMPLES } from "../../tests/support/samples.ts";
import { RULES_VERSION } from "./read_trace.ts";

Deno.test("what the rules say of the sample traces changes only with their version", () => {
  const hash = createHash("sha256");
  for (const folder of ["nodestep", "scenario", "sdk", "shapes"]) {
    for (const file of readdirSync(new URL(folder, SAMPLES)).sort()) {
      if (!/\.(pb|gz|jsonl?)$/.test(file) || file === "expected.json") continue;
      const traces = Map.groupBy(readSample(`${folder}/${file}`), ({ traceId }) => traceId);
      for (const spans of traces.values()) hash.update(JSON.stringify(recordOf(spans)));
    }
  }
  assert.deepEqual(
    [RULES_VERSION, hash.digest("hex").slice(0, 16)],
    [6, "6ee9e579936e42b8"],
    "Raise RULES_VERSION, so that stored summaries are made again. A new sample needs only the digest.",
  );
});
