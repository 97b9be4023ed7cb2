import assert from "node:assert/strict";
import { tempFolder } from "../../tests/support/server.ts";
import { joinTerms, splitIds, splitTerms } from "./operands.ts";

Deno.test("a search gets back the quotes that the shell took", () => {
  assert.equal(joinTerms(["text:out of stock"]), 'text:"out of stock"');
  assert.equal(joinTerms(["by store", "-service:my app"]), '"by store" -service:"my app"');
  for (
    const whole of ["status:failed refund", "text:lamp -status:failed", 'text:"a b"', "by store"]
  ) {
    assert.equal(joinTerms([whole]), whole);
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
