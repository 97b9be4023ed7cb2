import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { cutIntoParts } from "./large_document.ts";

function documentOf(count, { spanBytes, resourceBytes }) {
  const scopeSpans = Array(count).fill({ spans: [{ name: "a".repeat(spanBytes) }] });
  const resource = { note: "b".repeat(resourceBytes) };
  return Buffer.from(JSON.stringify({ resourceSpans: [{ resource, scopeSpans }] }));
}

Deno.test("a group is read whole if its parts would be more work than it is", async () => {
  const largestPart = async (count, sizes) => {
    const document = documentOf(count, sizes);
    const parts = await Array.fromAsync(cutIntoParts(document));
    return Math.max(...parts.map(({ items }) => items.length)) /
      document.length;
  };
  assert.ok(await largestPart(2000, { spanBytes: 1000, resourceBytes: 100 }) < 0.1);
  assert.ok(await largestPart(2000, { spanBytes: 1000, resourceBytes: 100_000 }) > 0.9);
  assert.ok(await largestPart(20_000, { spanBytes: 200, resourceBytes: 0 }) > 0.9);
});
