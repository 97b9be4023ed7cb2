import assert from "node:assert/strict";
import { messageAttributes } from "./journal_messages.ts";

const flat = (message, blocks = {}) =>
  Object.fromEntries(
    messageAttributes({ input: [message], output: [] }, new Map(Object.entries(blocks))).entries()
      .map(([key, value]) => [key.replace("llm.input_messages.0.message.", ""), value]),
  );

Deno.test("parts join with nothing between them, and an unknown block is named", () => {
  const parts = [{ text: "<a>" }, { block_hash: "h1", key: "k" }, { block_hash: "h2" }, null];
  assert.deepEqual(flat({ role: "user", parts }, { h1: "one" }), {
    role: "user",
    content: "<a>one<missing block: h2>",
  });
});

Deno.test("tool calls take their arguments from a block, or as they are", () => {
  const tool_calls = [
    { id: "a", function: { name: "f", arguments_hash: "h" } },
    { id: "b", function: { name: "g", arguments: "{}" } },
  ];
  assert.deepEqual(flat({ role: "assistant", content: null, tool_calls }, { h: '{"x":1}' }), {
    role: "assistant",
    "tool_calls.0.tool_call.id": "a",
    "tool_calls.0.tool_call.function.name": "f",
    "tool_calls.0.tool_call.function.arguments": '{"x":1}',
    "tool_calls.1.tool_call.id": "b",
    "tool_calls.1.tool_call.function.name": "g",
    "tool_calls.1.tool_call.function.arguments": "{}",
  });
});

Deno.test("an image block is a URL or an image object, and follows the text", () => {
  const blocks = { a: "https://example.com/a.png", b: '{"image_url":{"url":"data:image/png,b"}}' };
  const attributes = flat({ role: "user", content: "Look", image_hashes: ["a", "b"] }, blocks);
  assert.equal(attributes["contents.0.message_content.text"], "Look");
  assert.equal(attributes["contents.1.message_content.image.image.url"], blocks.a);
  assert.equal(attributes["contents.2.message_content.image.image.url"], "data:image/png,b");
});

Deno.test("the Responses API's items become messages", () => {
  assert.deepEqual(flat({ type: "function_call_output", call_id: "c", output: "7" }), {
    role: "tool",
    content: "7",
    tool_call_id: "c",
  });
  const call = flat({ type: "function_call", id: "f", call_id: "c", name: "add", arguments: "{}" });
  assert.equal(call["tool_calls.0.tool_call.id"], "c");
  assert.deepEqual(flat({ type: "reasoning", summary: [{ type: "summary_text", text: "Hm" }] }), {
    role: "assistant",
    "contents.0.message_content.type": "reasoning",
    "contents.0.message_content.text": "Hm",
  });
});

Deno.test("a Responses API answer that Python printed is read back to its text", () => {
  const printed = String
    .raw`[{'annotations': [{'title': "'text': 'no'"}], 'text': 'It\'s "7"\n\\n\xa0é\U000e0001'}, {'refusal': "Won't"}]`;
  const item = { type: "message", role: "assistant", parts: [{ block_hash: "h" }] };
  const attributes = flat(item, { h: printed });
  assert.equal(attributes["contents.0.message_content.text"], `It's "7"\n\\n\u00a0é\u{e0001}`);
  assert.equal(attributes["contents.1.message_content.text"], "Won't");
  assert.equal(flat({ role: "user", content: printed }).content, printed);
});

Deno.test("a call that names a large block many times is cut off, and says so", () => {
  const parts = Array(1000).fill({ block_hash: "h" });
  const { content } = flat({ role: "user", parts }, { h: "x".repeat(30 * 2 ** 20) });
  assert.ok(content.length < 64 * 2 ** 20);
  assert.ok(content.endsWith("<block left out, the call is too large: h>"));
});
