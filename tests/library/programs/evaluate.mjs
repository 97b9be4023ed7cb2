// Scores and evaluations, on a runtime that has only what Node 20 has.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { score } from "nodeartifact";
import { evaluate, RegressionError } from "nodeartifact/testing";

writeFileSync(
  "cases.csv",
  Buffer.from(
    "input;expected\r\nthe caf\xe9 isn\x92t open;THE CAF\xc9 ISN\x92T OPEN\r\n",
    "latin1",
  ),
);
const options = {
  name: "upper",
  data: "cases.csv",
  scorers: { exact: ({ output, expected }) => output === expected },
  baseline: "upper.json",
  save: "upper.json",
  quiet: true,
};
const { cases: [{ input, traceId }], scores } = await evaluate({
  ...options,
  task: ({ input }) => input.toUpperCase(),
});
assert.deepEqual([input, scores], ["the café isn’t open", { exact: 1 }]);
await assert.rejects(evaluate({ ...options, task: ({ input }) => input }), RegressionError);
score(traceId, { name: "thumbs", value: true });
console.log("ok");
