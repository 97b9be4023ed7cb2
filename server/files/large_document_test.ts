import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { cutIntoParts } from "./large_document.ts";

function documentOf(count, { spanBytes, resourceBytes }) {
  const scopeSpans = Array(count).fill({ spans: [{ name: "a".repeat(spanBytes) }] });
  const resource = { note: "b".repeat(resourceBytes) };
  return Buffer.from(JSON.stringify({ resourceSpans: [{ resource, scopeSpans }] }));
}

Deno.test("a document is read whole if its parts would be more work than it is", () => {
  const parts = cutIntoParts(documentOf(2000, { spanBytes: 1000, resourceBytes: 100 }));
  assert.equal([...parts].length, 2001);
  assert.equal(cutIntoParts(documentOf(2000, { spanBytes: 1000, resourceBytes: 100_000 })), null);
  assert.equal(cutIntoParts(documentOf(20_000, { spanBytes: 200, resourceBytes: 0 })), null);
});
