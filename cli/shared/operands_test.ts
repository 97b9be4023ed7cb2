import assert from "node:assert/strict";
import { tempFolder } from "../../tests/support/temp_folder.ts";
import { asOperands, joinTerms, splitIds, splitTerms } from "./operands.ts";

Deno.test("a search gets back the quotes that the shell took", () => {
  for (
    const typed of [
      'text:"out of stock"',
      'text:"see https://example.com"',
      'text:"got error: timeout"',
      'service:"my app"',
      '-thread:="trip 1"',
      'after:"2026-01-15 09:30"',
      '-"by store"',
    ]
  ) {
    assert.equal(joinTerms([typed.replaceAll('"', "")]), typed);
  }
  assert.equal(joinTerms(["by store", "-service:my app"]), '"by store" -service:"my app"');
  for (
    const whole of [
      "status:failed refund",
      "after:2h lamp",
      "tokens>5 a:b",
      "text:lamp -status:failed",
      'text:"a b"',
      "by store",
    ]
  ) {
    assert.equal(joinTerms([whole]), whole);
  }
});

Deno.test("the command for the next page repeats the same search", () => {
  for (const query of ["text:lamp refund", "-paused a b", 'tool:x "by store"', "a run.jsonl"]) {
    assert.equal(joinTerms(splitTerms(asOperands(query)).terms), query);
  }
});

Deno.test("paths are told from terms and ids", () => {
  using folder = tempFolder();
  assert.deepEqual(splitTerms(["tests", "a/b", "https://x.io/a.pb", folder.path, "gone.jsonl"]), {
    terms: ["tests", "a/b", "https://x.io/a.pb"],
    paths: [folder.path, "gone.jsonl"],
  });
  assert.deepEqual(splitTerms(["run.jsonl"]), { terms: ["run.jsonl"], paths: [] });
  assert.deepEqual(splitIds([folder.path, "7E59"], 1), { ids: ["7E59"], paths: [folder.path] });
  assert.throws(() => splitIds(["gone.jsonl"], 1), /neither a trace id nor a file/);
  assert.throws(() => splitIds(["7e", "59"], 1), /Too many ids/);
});
