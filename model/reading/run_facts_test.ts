import assert from "node:assert/strict";
import { resumeText } from "./run_facts.ts";

Deno.test("answers keep their keys, and LangGraph's interrupt ids are shortened", () => {
  const answers = { ["a6fe1025".repeat(4)]: "no", "legal:approve": true };
  assert.equal(resumeText(JSON.stringify(answers)), "a6fe1025: no, legal:approve: true");
});
