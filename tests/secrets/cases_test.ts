import assert from "node:assert/strict";
import * as first from "./cases.ts";
import { failedHarmless, failedSecrets } from "./check_cases.ts";
import * as second from "./second_cases.ts";
import * as third from "./third_cases.ts";

for (const { SECRETS, HARMLESS } of [first, second, third]) {
  for (const [group, cases] of Object.entries(SECRETS)) {
    Deno.test(`secrets are masked, and what is beside them stays: ${group}`, () => {
      assert.deepEqual(failedSecrets(cases), []);
      // As a tool's result often is, inside JSON text.
      const quoted = cases.filter(([secret, around]) => typeof around(secret) === "string")
        .map(([secret, around]) => [secret, (s) => JSON.stringify({ output: around(s) })]);
      assert.deepEqual(failedSecrets(quoted), []);
    });
  }
  for (const [group, values] of Object.entries(HARMLESS)) {
    Deno.test(`what holds no secret is left alone: ${group}`, () => {
      assert.deepEqual(failedHarmless(values), []);
      assert.deepEqual(failedHarmless(values.map((value) => JSON.stringify(value))), []);
    });
  }
}
